// Package sql is the plugin for PostgreSQL's SQL.
package sql

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/script"
)

// Plugin reads SQL files, and the files of other tools that say how they are laid out.
type Plugin struct{}

// Name implements plugin.Plugin.
func (Plugin) Name() string { return "sql" }

func isSQL(file string) bool {
	return slices.Contains([]string{".sql", ".pgsql", ".psql", ".ddl"}, strings.ToLower(path.Ext(file)))
}

// Claims implements plugin.Plugin.
func (Plugin) Claims(file string) bool {
	return isSQL(file) || isSqitchPlan(file) || isSQLCSettings(file)
}

// Unreadable implements plugin.Screener. A stray NUL costs only its statement.
func (Plugin) Unreadable(source plugin.Source) string {
	const headBytes, strayNULs = 8 << 10, 4
	if head := source.Text[:min(len(source.Text), headBytes)]; strings.Count(strings.TrimRight(head, "\x00"), "\x00") > strayNULs {
		return "it is binary, or UTF-16 without a byte-order mark"
	}
	return ""
}

// Parse implements plugin.Plugin.
func (Plugin) Parse(source plugin.Source, previous plugin.Unit) plugin.Unit {
	if !isSQL(source.Path) {
		return plugin.Fixed(source, &facts.Facts{Subject: columns.NoSlot}, toolFile(source.Text))
	}
	earlier, _ := previous.(*unit)
	if earlier == nil {
		return compile(source.Path, script.Parse(source.Text, nil), setting{}, nil)
	}
	return compile(source.Path, script.Parse(source.Text, earlier.Script), setting{}, earlier)
}

// Decode implements plugin.Plugin.
func (p Plugin) Decode(source plugin.Source, encoded []byte) (plugin.Unit, error) {
	if !isSQL(source.Path) {
		return p.Parse(source, nil), nil
	}
	parsed, err := script.Decode(source.Text, encoded)
	if err != nil {
		return nil, err
	}
	return compile(source.Path, parsed, setting{}, nil), nil
}

// toolFile is the traits of another tool's file: all of its text.
type toolFile string

// traits are those of an SQL file.
type traits struct {
	defines, alters bool
	evidence
	// flow is how it changes the search path and includes others, as encodeFlow writes it.
	flow string
}

// setting is what Plan finds out about a file from the files around it.
type setting struct {
	undo, repeats, accepted bool
	// fallback is the search path of the workspace's settings, and paths those that includes lead to, as JSON.
	fallback pgsql.SearchPath
	paths    string
	// dialect is set for a file that is not for PostgreSQL. One file of each group
	// has the hint, and excludes lists that group's paths, each ended by a NUL.
	dialect, excludes string
}

type unit struct {
	*pgsql.Unit
	path   string
	traits plugin.Traits
}

func compile(file string, parsed *script.Script, in setting, previous *unit) *unit {
	options := pgsql.Options{Path: file, Undo: in.undo || isUndo(file), Teardown: isTeardown(file), Default: in.fallback}
	options.Repeats = in.repeats || strings.HasPrefix(path.Base(file), "R__")
	if in.accepted {
		options.Ignores = []facts.Code{facts.DynamicSQL}
	}
	if path.Base(file) == config.CatalogName { // a live one is newer than one in a file
		options.Yields = map[bool]uint8{true: 1, false: 2}[path.Dir(file) == config.CatalogFolder]
	}
	options.Start, options.After = decodePaths(in.paths)
	var earlier *pgsql.Unit
	if previous != nil {
		earlier = previous.Unit
	}
	compiled := pgsql.Compile(parsed, options, earlier)
	return &unit{compiled, file, traits{compiled.Defines, compiled.Alters, evidenceIn(parsed), encodeFlow(compiled)}}
}

func (u *unit) Steps() []plugin.Step { return u.Unit.Steps }

func (u *unit) Traits() plugin.Traits { return u.traits }

func (u *unit) Encode(buffer []byte) []byte { return u.Script.Encode(buffer) }

// Sleep implements plugin.Sleeper.
func (u *unit) Sleep() { u.Script.Sleep() }

func (u *unit) In(given plugin.Setting, previous plugin.Unit) plugin.Unit {
	in := given.(setting)
	if in.dialect == "" {
		earlier, _ := previous.(*unit)
		return compile(u.path, u.Script, in, earlier)
	}
	found := &facts.Facts{Subject: columns.NoSlot}
	if excludes := strings.Split(in.excludes, "\x00"); len(excludes) > 1 {
		excludes = excludes[:len(excludes)-1]
		what := excludes[0]
		if len(excludes) > 1 {
			what += fmt.Sprintf(", with %d more,", len(excludes)-1)
		}
		firstLine := strings.IndexAny(u.Script.Text+"\n", "\r\n")
		found.Diagnostics = []facts.Diagnostic{{
			Span: facts.Span{End: int32(firstLine)}, Severity: facts.Hint, Code: facts.OtherDialect, Excludes: excludes,
			Message: fmt.Sprintf("%s looks like SQL for %s, and is not analysed", what, in.dialect),
		}}
	}
	return plugin.Fixed(plugin.Source{Text: u.Script.Text}, found, nil)
}
