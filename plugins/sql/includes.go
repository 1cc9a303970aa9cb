package sql

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"path"
	"strings"

	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql"
)

// Traits and settings have to be comparable, so their lists travel as JSON.

// flow is how a script changes the search path and includes other files.
type flow struct {
	Includes []pgsql.Include
	Leaves   *pgsql.SearchPath
}

// paths are the search paths that a script is handed: at its start, and after each include.
type paths struct {
	Start *pgsql.SearchPath
	After map[int]pgsql.SearchPath
}

func encode(value any) string {
	encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // only plain data comes here
	return string(encoded)
}

func decode[T any](encoded string) (value T) {
	if encoded != "" {
		_ = json.Unmarshal([]byte(encoded), &value) // it comes from encode
	}
	return value
}

func encodeFlow(u *pgsql.Unit) string {
	if u.Includes == nil && u.Leaves == nil {
		return ""
	}
	return encode(flow{u.Includes, u.Leaves})
}

func decodePaths(encoded string) (*pgsql.SearchPath, map[int]pgsql.SearchPath) {
	handed := decode[paths](encoded)
	return handed.Start, handed.After
}

// includedFile finds the file of an include. psql may run in the script's folder, or in any above it.
func (p *planner) includedFile(from string, include pgsql.Include) (string, bool) {
	name := strings.ReplaceAll(include.File, `\`, "/")
	for folder := path.Dir(from); ; folder = path.Dir(folder) {
		if file, known := p.files[path.Join(folder, name)]; known && !file.Guest && p.settings[file.Path].dialect == "" {
			return file.Path, true
		}
		if folder == "." || include.Beside {
			return "", false
		}
	}
}

// planIncludes makes each included file a part of the first script that includes
// it, and hands the search path in and out of it as psql would.
func (p *planner) planIncludes() {
	flows, targets := map[string]flow{}, map[string]bool{}
	for _, file := range p.ordered {
		if encoded := p.traitsOf(file.Path).flow; encoded != "" && !file.Guest && p.settings[file.Path].dialect == "" {
			flows[file.Path] = decode[flow](encoded)
			for _, include := range flows[file.Path].Includes {
				if target, found := p.includedFile(file.Path, include); found {
					targets[target] = true
				}
			}
		}
	}
	// run returns the path that a file leaves. Only a file's first run decides how it is read.
	running, ran := map[string]bool{}, map[string]bool{}
	var run func(file string, current *pgsql.SearchPath) *pgsql.SearchPath
	run = func(file string, current *pgsql.SearchPath) *pgsql.SearchPath {
		handed := paths{Start: current, After: map[int]pgsql.SearchPath{}}
		running[file], ran[file] = true, true
		for i, include := range flows[file].Includes {
			if include.Set != nil {
				current = include.Set
			}
			switch target, found := p.includedFile(file, include); {
			case !found || running[target]:
			case ran[target] || p.replayed[target] || isUndo(file):
				if leaves := flows[target].Leaves; leaves != nil {
					current = leaves
				}
			default:
				p.plan.Included[target] = plugin.Includer{Path: file, Number: i + 1}
				current = run(target, current)
			}
			if current != nil {
				handed.After[i+1] = *current
			}
		}
		if running[file] = false; handed.Start != nil || len(handed.After) > 0 {
			p.change(file, func(s *setting) { s.paths = encode(handed) })
		}
		if leaves := flows[file].Leaves; leaves != nil {
			return leaves
		}
		return current
	}
	for _, file := range p.ordered {
		if flows[file.Path].Includes != nil && (!targets[file.Path] || p.replayed[file.Path]) {
			run(file.Path, nil)
		}
	}
}
