package analysis_test

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
	"forge-lsp/plugins/settings"
)

func FuzzSQL(f *testing.F)      { fuzzFile(f, "q.sql") }
func FuzzJSON(f *testing.F)     { fuzzFile(f, "q.json") }
func FuzzXSD(f *testing.F)      { fuzzFile(f, "q.xsd") }
func FuzzSettings(f *testing.F) { fuzzFile(f, config.FileName) }
func FuzzSqitch(f *testing.F)   { fuzzFile(f, "sqitch.plan") }

// fuzzFile adds any text to a small workspace. Nothing may fail, every range must lie within the file,
// and the file's cache entry must give the same result. The seeds are such files in testdata.
func fuzzFile(f *testing.F, name string) {
	archives, _ := filepath.Glob("../testdata/[cs]*/*.txtar")
	for _, archive := range archives {
		data, err := os.ReadFile(archive)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range txtar.Parse(data).Files {
			if path.Ext(file.Name) == path.Ext(name) && len(file.Data) < 2000 {
				f.Add(string(file.Data), uint16(len(file.Data)*2/3))
			}
		}
	}
	all := append(analysis.Plugins{settings.Plugin{}}, plugins...)
	others := map[string]*analysis.Input{
		"deploy/t.sql": {Text: "CREATE TABLE t (a int PRIMARY KEY, b text); CREATE VIEW v AS SELECT * FROM t;"},
		"e.json":       {Text: `{"$id": "urn:core:t:o:element:d:E", "properties": {"a": {}, "b": {"items": {"$ref": "#"}}}}`},
	}
	f.Fuzz(func(t *testing.T, text string, cursor uint16) {
		disk, session := maps.Clone(others), analysis.NewSession(all)
		disk[name] = &analysis.Input{Text: text}
		parsed := session.Apply(analysis.Changes{Disk: disk})
		for _, d := range parsed.Diagnostics(name) {
			if d.Span.Start < 0 || d.Span.End < d.Span.Start || int(d.Span.End) > len(text) {
				t.Fatalf("%s at %v", d.Message, d.Span)
			}
		}
		cached := analysis.NewSession(all).Apply(analysis.Changes{Disk: disk, Cache: func(document *analysis.Document, decode func([]byte)) {
			if file := parsed.File(document.Path); file != nil {
				decode(file.Unit.Encode(nil))
			}
		}})
		if got, want := dump(t, cached), dump(t, parsed); got != want {
			t.Fatal(firstDifference(got, want))
		}
		offset := int32(int(cursor) % (len(text) + 1))
		parsed.Describe(name, offset)
		parsed.References(name, offset, true)
		session.Complete(name, offset)
		session.Signatures(name, offset)
		session.Actions(name, offset)
		_, _ = session.Rename(name, offset, "renamed", time.Time{}) // it may refuse
	})
}
