package dbt

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

const ignoreFile = ".dbtignore"

// ignoreRules is the text of one.
type ignoreRules string

func (r ignoreRules) matcher(folder string) gitignore.Matcher {
	var domain []string
	if folder != "." {
		domain = strings.Split(folder, "/")
	}
	var patterns []gitignore.Pattern
	for line := range strings.Lines(string(r)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return gitignore.NewMatcher(patterns)
}
