// Package sql is the plugin for PostgreSQL's SQL.
package sql

import (
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/script"
)

// Plugin reads SQL files.
type Plugin struct{}

// Name implements plugin.Plugin.
func (Plugin) Name() string { return "sql" }

// Claims implements plugin.Plugin.
func (Plugin) Claims(file string) bool {
	return slices.Contains([]string{".sql", ".pgsql", ".psql", ".ddl"}, strings.ToLower(path.Ext(file)))
}

// Parse implements plugin.Plugin.
func (Plugin) Parse(source plugin.Source, previous plugin.Unit) plugin.Unit {
	if earlier, ok := previous.(unit); ok {
		return compile(source, script.Parse(source.Text, earlier.Script), earlier.Unit)
	}
	return compile(source, script.Parse(source.Text, nil), nil)
}

// Decode implements plugin.Plugin.
func (Plugin) Decode(source plugin.Source, encoded []byte) (plugin.Unit, error) {
	parsed, err := script.Decode(source.Text, encoded)
	if err != nil {
		return nil, err
	}
	return compile(source, parsed, nil), nil
}

func compile(source plugin.Source, parsed *script.Script, previous *pgsql.Unit) unit {
	options := pgsql.Options{Path: source.Path, Undo: isUndo(source.Path), Teardown: isTeardown(source.Path)}
	return unit{pgsql.Compile(parsed, options, previous)}
}

type unit struct{ *pgsql.Unit }

const (
	defines plugin.Traits = 1 << iota
	alters
)

func (u unit) Steps() []plugin.Step { return u.Unit.Steps }

func (u unit) Encode() []byte { return u.Script.Encode() }

func (u unit) Traits() (traits plugin.Traits) {
	if u.Defines {
		traits |= defines
	}
	if u.Alters {
		traits |= alters
	}
	return traits
}
