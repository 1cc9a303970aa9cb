package analysis_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/plugins/dbt"
	"forge-lsp/plugins/sql"
)

// dbtEditor damages, mends and reconfigures the files of a project.
type dbtEditor struct {
	generator
	files map[string]*analysis.Input
}

func (e dbtEditor) path() string { return e.pick(slices.Sorted(maps.Keys(e.files))...) }

func (e dbtEditor) edit(path, text string) string {
	lines := strings.SplitAfter(text, "\n")
	switch at, cut := e.IntN(len(lines)), e.IntN(len(text)+1); e.IntN(6) {
	case 0:
		return strings.Join(slices.Delete(lines, at, at+1), "")
	case 1:
		return text[:cut] + e.pick("", "'", "{{", "{%", " ", "x") + text[min(len(text), cut+e.IntN(4)):]
	case 2:
		return strings.Replace(text, e.pick("marts", "staging", "id", "month", "view", "1"), e.pick("other", "table", "2"), 1)
	case 3:
		if strings.HasSuffix(path, ".sql") {
			return e.pick("{{ config(alias='log') }}", "{{ config(schema=var('period')) }}", "{{ config(enabled=false) }}", "{% set x = ref('loan_log') %}",
				"{% macro generate_schema_name(name, node) %}{{ name }}{% endmacro %}", "{% macro euros(a) %}1{% endmacro %}") + "\n" + text
		}
	}
	return e.files[path].Text
}

func TestEditsToDbtEqualAFreshBuild(t *testing.T) {
	plugins := analysis.Plugins{dbt.Plugin{}, sql.Plugin{}}
	files, err := (&disk.Scanner{Root: "../testdata/dbt", Plugins: plugins}).Scan(nil)
	if err != nil {
		t.Fatal(err)
	}
	playEdits(t, plugins, *seeds/50, files, func(random *rand.Rand) editor { return dbtEditor{generator{random}, files} })
}
