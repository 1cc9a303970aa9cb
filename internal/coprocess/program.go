package coprocess

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Program is what to run. No shell reads it.
type Program struct {
	Command []string
	// Folder is its working directory, and what relative paths in Command start from.
	Folder string
	// Environment is added to the few variables that it inherits.
	Environment map[string]string
	// Distrusts tells the folders that are left out of its PATH.
	Distrusts func(folder string) bool
}

// inherited has no variable that makes an interpreter load code, as PYTHONPATH or NODE_OPTIONS do, and none that holds a secret.
var inherited = []string{"HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "SystemRoot", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"}

func (p Program) searchPath() []string {
	if own, set := p.Environment["PATH"]; set {
		return slices.DeleteFunc(filepath.SplitList(own), func(folder string) bool { return !filepath.IsAbs(folder) })
	}
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) || p.Distrusts(folder) })
}

func (p Program) absolute(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(p.Folder, file)
}

// Executable returns the file that would be run.
func (p Program) Executable() (string, error) {
	name := p.Command[0]
	if filepath.Base(name) != name {
		return exec.LookPath(p.absolute(name))
	}
	for _, folder := range p.searchPath() {
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%q is in no folder of PATH outside the repository", name)
}

func (p Program) command() (*exec.Cmd, error) {
	executable, err := p.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(executable, p.Command[1:]...)
	command.Dir, command.Env = p.Folder, []string{"PATH=" + strings.Join(p.searchPath(), string(filepath.ListSeparator))}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	command.Env = append(command.Env, p.variables()...)
	return command, nil
}

func (p Program) variables() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Environment)) {
		list = append(list, name+"="+p.Environment[name])
	}
	return list
}

// Fingerprint changes with the command, its variables, and each file that the command names.
func (p Program) Fingerprint() string {
	executable, _ := p.Executable() // without one it has no results to tell apart
	text := fmt.Sprintf("%q %q", p.Command, p.variables())
	for _, word := range append([]string{executable}, p.Command[1:]...) {
		if info, err := os.Stat(p.absolute(word)); err == nil && info.Mode().IsRegular() {
			text += fmt.Sprintf(" %q %d %d", p.absolute(word), info.Size(), info.ModTime().UnixNano())
		}
	}
	return text
}
