package disk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

const ignoreFile = ".gitignore"

// rules are the ignore patterns in force in one folder. Paths are matched from
// the top of the repository, which may lie above the workspace.
type rules struct {
	prefix   []string // the workspace's path within the repository
	patterns []gitignore.Pattern
}

// inheritedRules returns the repository's excludes and the .gitignore files above root.
func inheritedRules(root string) rules {
	top := root
	for {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			break
		}
		if filepath.Dir(top) == top {
			return rules{}
		}
		top = filepath.Dir(top)
	}
	r := rules{}.with(filepath.Join(top, ".git", "info", "exclude"), ".")
	relative, _ := Relative(top, root)
	for _, name := range r.split(relative) {
		r = r.with(filepath.Join(top, filepath.Join(r.prefix...), ignoreFile), ".")
		// A workspace inside an ignored folder was opened on purpose.
		if r.match(name, true) {
			return rules{}
		}
		r.prefix = r.split(name)
	}
	return r
}

func (r rules) split(path string) []string {
	if path == "." {
		return r.prefix
	}
	return append(slices.Clip(r.prefix), strings.Split(path, "/")...)
}

// with adds the patterns of a file that governs folder.
func (r rules) with(file, folder string) rules {
	input := readIfRegular(file)
	if input == nil {
		return r
	}
	r.patterns = slices.Clip(r.patterns)
	for line := range strings.Lines(input.Text) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			// Go spells a negated character class with a caret.
			r.patterns = append(r.patterns, gitignore.ParsePattern(strings.ReplaceAll(line, "[!", "[^"), r.split(folder)))
		}
	}
	return r
}

func (r rules) match(path string, isFolder bool) bool {
	return len(r.patterns) > 0 && gitignore.NewMatcher(r.patterns).Match(r.split(path), isFolder)
}
