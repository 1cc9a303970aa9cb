package dbt

import (
	"cmp"
	"encoding/csv"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

func (f *file) addSeed() {
	for _, n := range f.nodes.all() {
		f.addNode(n, facts.Span{}, func(b *binding, asset *facts.Asset) {
			header := headerOf(f.Text)
			reader := csv.NewReader(strings.NewReader(header))
			reader.Comma, _ = utf8.DecodeRuneInString(cmp.Or(n.delimiter, ","))
			names, err := reader.Read()
			if problem := headerProblem(header, names, n.delimiter, err); problem != "" {
				b.report(facts.Span{End: int32(len(header))}, facts.Warning, facts.NotAnalysed, "the columns of this seed are not known: "+problem)
				return
			}
			var quoting any
			b.render(func(c *context) { c.node = n; quoting = c.setting("quote_columns") })
			asset.Open = false
			for i, written := range names {
				_, start := reader.FieldPos(i)
				if start--; strings.HasPrefix(header[start:], `"`) {
					start++
				}
				column := plainColumn(stored(written, quoting))
				if _, repeated := b.physical[columns.ID{Asset: asset.ID, Key: column.Key}]; !repeated && written != "" {
					asset.Columns = append(asset.Columns, column)
					at, slot := facts.Span{Start: int32(start), End: int32(start + len(written))}, b.column(asset, column)
					b.out.Symbols[slot].Definition, b.spelled = at, append(b.spelled, facts.Reference{Span: at, Symbol: slot})
				}
			}
		})
	}
}

// headerProblem returns why a first line is not taken for the names of a seed's columns, or "".
func headerProblem(header string, names []string, delimiter string, err error) string {
	switch other := strings.IndexAny(header, ";\t|"); {
	case header == "":
		return "its first line is empty"
	case err != nil:
		return err.Error()
	case strings.HasPrefix(header, "version https://git-lfs"):
		return "it is a pointer of Git LFS; run git lfs pull"
	case len(names) == 1 && delimiter == "" && other >= 0:
		return fmt.Sprintf("dbt splits it at commas, unless its delimiter is set to %q", header[other:other+1])
	case slices.Contains(names, "") || len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names):
		return "a name in its first line is empty or repeated"
	default:
		return ""
	}
}

// catalog is what dbt docs generate has found in the database, by dbt's IDs.
type catalog struct {
	Nodes   map[string]catalogEntry `json:"nodes"`
	Sources map[string]catalogEntry `json:"sources"`
	problem error
}

type catalogEntry struct {
	Metadata struct {
		Schema string `json:"schema"`
	} `json:"metadata"`
	Columns map[string]catalogColumn `json:"columns"`
}

type catalogColumn struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Index int    `json:"index"`
}

func readCatalog(text string) *catalog {
	found := &catalog{}
	if err := json.Unmarshal([]byte(text), found); err != nil {
		return &catalog{problem: err}
	}
	return found
}

func (f *file) addCatalog() {
	found := f.traits.(*catalog)
	var declares []plugin.Declaration
	for _, section := range []map[string]catalogEntry{found.Nodes, found.Sources} {
		for _, id := range slices.Sorted(maps.Keys(section)) {
			outline := &facts.Asset{Name: f.own.catalogued(id)}
			for _, listed := range slices.SortedFunc(maps.Values(section[id].Columns), func(a, b catalogColumn) int {
				return cmp.Or(a.Index-b.Index, strings.Compare(a.Name, b.Name))
			}) {
				outline.Columns = append(outline.Columns, facts.Column{Key: columns.Key(listed.Name), Name: listed.Name, Type: listed.Type})
			}
			if outline.Columns != nil {
				declares = append(declares, plugin.Declaration{Name: outline.Name, Outline: outline})
			}
		}
	}
	f.add(plugin.Read, declares, func(b *binding) {
		if found.problem != nil {
			b.report(facts.Span{}, facts.Warning, facts.NotAnalysed, "this catalog is not used: "+found.problem.Error())
		}
	})
}
