package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/coprocess"
	"forge-lsp/lsp"
	"forge-lsp/plugins/external"
)

// pluginSettings is a [[plugin]] of the user's settings. No repository can name one.
type pluginSettings struct {
	Name    string            `toml:"name"`
	Command []string          `toml:"command"`
	Files   []string          `toml:"files"`
	Env     map[string]string `toml:"env"`
	// Timeout is in seconds.
	Timeout float64 `toml:"timeout"`
}

const defaultPluginTimeout, longestPluginTimeout = 10, 3600

func checkPluginSettings(all []pluginSettings) error {
	if len(all) > 0 && !filepath.IsAbs(userSettingsFile()) {
		return errors.New("settings that name plugins need an absolute path, or any repository could bring its own")
	}
	for i, entry := range all {
		taken := slices.ContainsFunc(all[:i], func(other pluginSettings) bool { return other.Name == entry.Name }) ||
			slices.ContainsFunc(plugins, func(builtIn plugin.Plugin) bool { return builtIn.Name() == entry.Name })
		if err := entry.check(); err != nil {
			return fmt.Errorf("[[plugin]] number %d %w", i+1, err)
		} else if taken {
			return fmt.Errorf("another plugin has the name %q", entry.Name)
		}
	}
	return nil
}

func (s pluginSettings) check() error {
	switch {
	case !regexp.MustCompile(`^\w[\w.-]*$`).MatchString(s.Name):
		return errors.New("needs a name of letters, digits and dashes")
	case len(s.Command) == 0 || s.Command[0] == "":
		return errors.New(`needs a command, such as ["python3", "plugin.py"]`)
	case len(s.Files) == 0:
		return errors.New(`needs files, such as ["**/*.py"]`)
	case !(s.Timeout >= 0 && s.Timeout <= longestPluginTimeout):
		return fmt.Errorf("needs a timeout of at most %d seconds", longestPluginTimeout)
	}
	for _, pattern := range s.Files {
		if !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) || strings.HasPrefix(pattern, "./") || strings.HasSuffix(pattern, "/") {
			return fmt.Errorf("has the pattern %q, which is no glob of files from the workspace's root, as **/*.py is", pattern)
		}
	}
	return nil
}

func inHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// program runs in the folder of the settings, and takes no program from the repository around root.
func (s pluginSettings) program(root string) coprocess.Program {
	repository := repositoryOf(root)
	program := coprocess.Program{Folder: filepath.Dir(userSettingsFile()), Environment: s.Env, Distrusts: func(searched string) bool {
		_, within := disk.Relative(repository, searched)
		_, linkedWithin := disk.Relative(disk.Resolved(repository), disk.Resolved(searched))
		return within || linkedWithin
	}}
	for _, word := range s.Command {
		program.Command = append(program.Command, inHome(word))
	}
	return program
}

// repositoryOf returns the outermost checkout that holds root, or else root. A home folder that is one holds the user's own files.
func repositoryOf(root string) string {
	home, _ := os.UserHomeDir() // without one, no folder is spared
	outermost := root
	for folder := root; folder != home && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			outermost = folder
		}
	}
	return outermost
}

func (s pluginSettings) open(root string, warn func(string)) *external.Plugin {
	return external.New(external.Options{
		Name: s.Name, Program: s.program(root), Files: s.Files, BuiltIn: plugins.Claims, Outside: analysis.IsOutside, Warn: warn,
		Timeout: time.Duration(cmp.Or(s.Timeout, defaultPluginTimeout) * float64(time.Second)),
	})
}

// languagesOf adds the user's plugins to those that are built in. Settings that cannot be read add none, and outsideOf reports them.
func languagesOf(root string, warn func(message string)) lsp.Languages {
	settings, _ := readUserSettings()
	var (
		languages lsp.Languages
		opened    []*external.Plugin
	)
	for i, entry := range settings.Plugins {
		opened = append(opened, entry.open(root, warn))
		languages.Plugins, languages.Patterns = append(languages.Plugins, opened[i]), append(languages.Patterns, entry.Files...)
	}
	languages.Plugins = append(languages.Plugins, plugins...)
	languages.Close = func() {
		for _, p := range opened {
			p.Close()
		}
	}
	return languages
}

// slowToAnalyse reports whether the user's plugins would take longer over their files than the store takes to open.
func slowToAnalyse(inputs map[string]*analysis.Input) bool {
	const slower = 16 // than our own parsers
	size := 0
	for path, input := range inputs {
		if !plugins.Claims(path) {
			size += len(input.Text)
		}
	}
	return size*slower >= cacheWorthBytes
}

// atExit holds what a command has to close.
var atExit []func()

func closeAtExit() {
	for _, finish := range atExit {
		finish()
	}
}

// pluginsOf is languagesOf for a command.
func pluginsOf(root string) analysis.Plugins {
	languages := languagesOf(root, func(message string) { fmt.Fprintln(os.Stderr, "forge-lsp:", printable(message)) })
	atExit = append(atExit, languages.Close)
	return languages.Plugins
}
