package dbt_test

import (
	"os"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"forge-lsp/analysis"
	"forge-lsp/plugins/dbt"
)

// FuzzProject holds that any text, as any file of a project, is analysed with no fault and with every place inside its file.
func FuzzProject(f *testing.F) {
	names, _ := doublestar.FilepathGlob("../../testdata/dbt/**/*.{sql,yml,csv}")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string]*analysis.Input{
			"dbt_project.yml":        {Text: "name: p\nvars: {period: month}"},
			"models/stg_members.sql": {Text: "select 1 as member_id, {{ euros('1') }} as email"},
		}
		for _, name := range []string{
			"models/member_activity.sql", "models/schema.yml", "models/a.md", "models/b.py", "macros/a.sql", "snapshots/a.sql", "tests/a.sql", "seeds/branches.csv",
			"profiles.yml", "packages.yml", "target/catalog.json", "dbt_packages/a/dbt_project.yml",
		} {
			files[name] = &analysis.Input{Text: text}
		}
		snapshot := analysis.NewSession(analysis.Plugins{dbt.Plugin{}}).Apply(analysis.Changes{Disk: files})
		for _, file := range snapshot.Files() {
			inside := func(start, end int32) {
				if start < 0 || start > end || int(end) > len(file.Text.Content) {
					t.Fatalf("%d to %d is not within %s", start, end, file.Path)
				}
			}
			for _, d := range snapshot.Diagnostics(file.Path) {
				if inside(d.Span.Start, d.Span.End); strings.Contains(d.Message, "internal error") && !strings.Contains(text, "internal error") {
					t.Fatalf("%s: %s", file.Path, d.Message)
				}
			}
			for _, step := range file.Steps {
				for _, r := range step.References {
					inside(r.Span.Start, r.Span.End)
				}
				for _, gap := range step.Gaps {
					inside(gap.Span.Start, gap.Span.End)
				}
			}
		}
	})
}
