// Package config reads forge-lsp.toml, which overrides what is inferred about a
// workspace. The file comes with the repository, so it names no program to run
// and no host to contact.
package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
)

// FileName is the file's path in a workspace.
const FileName = "forge-lsp.toml"

// CatalogName is the name of a file that holds a database's catalog, and CatalogFolder is where that of a live database appears.
const (
	CatalogName   = "forge-lsp.catalog.sql"
	CatalogFolder = "catalog:"
)

// Config is the content of the file. The zero Config overrides nothing.
type Config struct {
	Include    Patterns            `toml:"include"`
	Exclude    Patterns            `toml:"exclude"`
	SearchPath []string            `toml:"search_path"`
	Order      *Patterns           `toml:"order"`
	Databases  []Database          `toml:"database"`
	Severity   map[string]Severity `toml:"severity"`
	// AcceptDynamicSQL does for files that must not be changed what an ignore comment does.
	AcceptDynamicSQL Patterns `toml:"accept_dynamic_sql"`
}

// Database is a set of files that share names.
type Database struct {
	Name       string   `toml:"name"`
	Files      Patterns `toml:"files"`
	SearchPath []string `toml:"search_path"`
	// Order, if set, lists the files to replay in place of any that are inferred.
	Order *Patterns `toml:"order"`
}

// Pattern is a glob over paths. One that matches a folder matches all that is in it.
type Pattern struct{ glob string }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(written []byte) error {
	p.glob = strings.Trim(strings.TrimPrefix(string(written), "./"), "/")
	if p.glob == "" || !doublestar.ValidatePattern(p.glob) || strings.HasPrefix(p.glob, "..") {
		return fmt.Errorf("%q is not a pattern for paths within the workspace", written)
	}
	return nil
}

func (p Pattern) String() string { return p.glob }

// Match reports whether the pattern covers a path.
func (p Pattern) Match(path string) bool {
	return p.glob == "." || doublestar.MatchUnvalidated(p.glob, path) || doublestar.MatchUnvalidated(p.glob+"/**", path)
}

// Patterns is a list of patterns.
type Patterns []Pattern

// Index returns the first pattern that covers a path, or -1. all may be nil.
func (all *Patterns) Index(path string) int {
	if all == nil {
		return -1
	}
	return slices.IndexFunc(*all, func(p Pattern) bool { return p.Match(path) })
}

// Severity is what a diagnostic code is to be reported as. Zero is off.
type Severity struct{ facts.Severity }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(written []byte) error {
	if level := slices.Index([]string{"off", "error", "warning", "info", "hint"}, string(written)); level >= 0 {
		s.Severity = facts.Severity(level)
		return nil
	}
	return fmt.Errorf("%q is not a severity; use error, warning, info, hint or off", written)
}

// Admits reports whether a file is part of the workspace.
func (c *Config) Admits(path string) bool {
	return path == FileName || (c.Include == nil || c.Include.Index(path) >= 0) && c.Exclude.Index(path) < 0
}

// MayAdmitWithin reports whether any file below a folder could be part of the workspace.
func (c *Config) MayAdmitWithin(folder string) bool {
	return c.Exclude.Index(folder+"/*") < 0 && (c.Include == nil || slices.ContainsFunc(c.Include, func(p Pattern) bool {
		fixed, _ := doublestar.SplitPattern(p.glob + "/**")
		return fixed == "." || strings.HasPrefix(fixed+"/", folder+"/") || strings.HasPrefix(folder+"/", fixed+"/")
	}))
}

// DatabaseOf returns the first database that lists a file, or nil.
func (c *Config) DatabaseOf(path string) *Database {
	for i := range c.Databases {
		if database := &c.Databases[i]; database.Files.Index(path) >= 0 || database.Order.Index(path) >= 0 {
			return database
		}
	}
	return nil
}

// Parse reads the file. With any problem the whole of it is left out, since a
// part of the settings could mislead more than none.
func Parse(content string) (*Config, []facts.Diagnostic) {
	var (
		parsed   Config
		problems []facts.Diagnostic
		lines    = text.New(content)
	)
	report := func(start int32, message string) {
		length := strings.IndexAny(content[start:]+"\n", "\r\n")
		problems = append(problems, facts.Diagnostic{
			Span: facts.Span{Start: start, End: start + int32(length)}, Severity: facts.Error, Code: facts.BadConfig, Message: message,
		})
	}
	place := func(failure *toml.DecodeError) int32 {
		line, column := failure.Position()
		return lines.Offset(text.Position{Line: max(line-1, 0), Column: column - 1}, text.Bytes)
	}
	err := toml.NewDecoder(strings.NewReader(content)).DisallowUnknownFields().Decode(&parsed)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for i := range unknown.Errors {
			report(place(&unknown.Errors[i]), fmt.Sprintf("unknown key %q; the keys are include, exclude, search_path, order, accept_dynamic_sql, [severity], "+
				"and [[database]] with name, files, search_path and order", strings.Join(unknown.Errors[i].Key(), ".")))
		}
	} else if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		report(place(failure), plainly(failure.Error()))
	} else if err != nil {
		report(0, plainly(err.Error()))
	}

	find := func(needle string, skip int) (start int) {
		for ; skip >= 0; skip-- {
			start += strings.Index(content[start:], needle) + 1
		}
		return max(start-1, 0)
	}
	for _, code := range slices.Sorted(maps.Keys(parsed.Severity)) {
		if !slices.Contains(facts.Codes, facts.Code(code)) {
			report(int32(find(code, 0)), fmt.Sprintf("unknown diagnostic code %q", code))
		}
	}
	for i, database := range parsed.Databases {
		switch at := int32(find("[[database]]", i)); {
		case err != nil:
		case database.Name == "" || len(database.Files) == 0 && database.Order == nil:
			report(at, "a database needs a name, and files or an order")
		case slices.ContainsFunc(parsed.Databases[:i], func(other Database) bool { return other.Name == database.Name }):
			report(at, fmt.Sprintf("there is already a database called %q", database.Name))
		}
	}
	if problems != nil {
		return &Config{}, problems
	}
	return &parsed, nil
}

// plainly words the library's message without the names of our Go types.
func plainly(message string) string {
	message = strings.TrimPrefix(message, "toml: ")
	if got, _, mistyped := strings.Cut(strings.TrimPrefix(message, "cannot decode TOML "), " into "); mistyped {
		return "a value of type " + got + " does not fit here"
	}
	return message
}

// Excluding returns where to insert what into the file, so that it excludes some paths as well.
func Excluding(content string, paths []string) (offset int32, insertion string) {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = strconv.Quote(strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(path))
	}
	for line := range strings.Lines(content) {
		if key, value, _ := strings.Cut(line, "="); strings.Trim(key, " \t\"'") == "exclude" && strings.Contains(value, "[") {
			return offset + int32(strings.Index(line, "[")+1), strings.Join(quoted, ", ") + ", "
		}
		offset += int32(len(line))
	}
	return 0, "exclude = [" + strings.Join(quoted, ", ") + "]\n"
}
