// Package external makes a plugin of a program in any language. The program is
// asked about one file at a time, and what it finds is bound as SQL.
package external

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/coprocess"
	"forge-lsp/internal/pgsql"
)

// Options say what to run, and on which files.
type Options struct {
	Name    string
	Program coprocess.Program
	// Files are globs from the workspace's root.
	Files []string
	// Timeout is how long one answer may take.
	Timeout time.Duration
	// BuiltIn tells the files that forge-lsp reads itself, and Outside those that are not the workspace's own.
	BuiltIn, Outside func(path string) bool
	// Warn gets the one message about a plugin that is switched off.
	Warn func(message string)
}

// Plugin implements plugin.Plugin. It starts no process until there is a file to read.
type Plugin struct {
	options Options
	pool    *pool
}

// New returns a plugin, which has to be closed.
func New(options Options) *Plugin {
	return &Plugin{options, newPool(options.Program, options.Timeout, func(cause error) {
		options.Warn(fmt.Sprintf("the plugin %s is switched off, and its files are gaps: %v", options.Name, cause))
	})}
}

// Close ends its processes.
func (p *Plugin) Close() { p.pool.stop(errors.New("it is closed")) }

// Name implements plugin.Plugin.
func (p *Plugin) Name() string { return p.options.Name }

// Version implements plugin.Versioned.
func (p *Plugin) Version() string { return p.pool.firstVersion() }

// Claims implements plugin.Plugin. Only a pattern that spells out the extension takes a file from forge-lsp itself, so src/** leaves it the SQL.
func (p *Plugin) Claims(file string) bool {
	return slices.ContainsFunc(p.options.Files, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, file) && file != config.FileName && !p.options.Outside(file) &&
			(path.Ext(file) != "" && strings.HasSuffix(pattern, path.Ext(file)) || !p.options.BuiltIn(file))
	})
}

// Parse implements plugin.Plugin.
func (p *Plugin) Parse(source plugin.Source, previous plugin.Unit) plugin.Unit {
	found, current, err := p.pool.analyze(source)
	if err != nil {
		return &failedUnit{name: p.options.Name, text: source.Text, cause: failure(err.Error())}
	}
	earlier, _ := previous.(*unit)
	return newUnit(analysed{source, p.options.Name, found, current}, setting{}, earlier)
}

// Decode implements plugin.Plugin.
func (p *Plugin) Decode(source plugin.Source, encoded []byte) (plugin.Unit, error) {
	found, err := readResult(encoded, sendable(source.Text), "bytes")
	if err != nil {
		return nil, err
	}
	return newUnit(analysed{source, p.options.Name, found, true}, setting{}, nil), nil
}

// setting is what Plan finds out about a file.
type setting struct {
	searchPath       pgsql.SearchPath
	accepted, listed bool
	// For a file that the plugin failed on, others counts those that its warning also stands for, and quiet means that it has none.
	others int
	quiet  bool
}

// Plan implements plugin.Plugin. The files have no order.
func (p *Plugin) Plan(files []plugin.Outline) plugin.Plan {
	plan := plugin.Plan{Settings: map[string]plugin.Setting{}}
	var failed []string
	for _, file := range files {
		if _, is := file.Traits.(failure); is {
			failed = append(failed, file.Path)
		} else if in := (setting{searchPath: pgsql.NewSearchPath(file.SearchPath), accepted: file.Accepted, listed: file.Listed}); in != (setting{}) {
			plan.Settings[file.Path] = in
		}
	}
	for i, file := range failed {
		if len(failed) >= maxFailedFiles {
			plan.Settings[file] = setting{others: len(failed) - 1, quiet: i > 0}
		}
	}
	return plan
}
