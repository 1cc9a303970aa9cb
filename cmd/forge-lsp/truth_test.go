package main

import (
	"os"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
)

// TestTraps compares the export of testdata/traps with what PostgreSQL's
// catalog and query trees say after loading the same files.
func TestTraps(t *testing.T) {
	var (
		truth struct {
			Relations map[string][]string `json:"relations"`
			Views     map[string]struct {
				Reads   []string `json:"reads"`
				Columns map[string]struct {
					Must []string `json:"must"` // their values flow into the column
					May  []string `json:"may"`  // they only steer it
					Open bool     `json:"open"` // it passes through a user's function
				} `json:"columns"`
			} `json:"views"`
		}
		export analysis.Export
	)
	data, err := os.ReadFile(testdata + "/traps.truth.json")
	must(t, err)
	must(t, json.Unmarshal(data, &truth))
	data, err = command(t.TempDir(), "export", testdata+"/traps").Output()
	must(t, err)
	must(t, json.Unmarshal(data, &export))

	names := func(inputs []analysis.ExportedInput, role string) (found []string) {
		for _, input := range inputs {
			if input.Column != nil && input.Role == role {
				found = append(found, input.Asset+"."+*input.Column)
			}
		}
		slices.Sort(found)
		return found
	}
	for _, asset := range export.Assets {
		if asset.Kind != facts.Table && asset.Kind != facts.View && asset.Kind != facts.MaterializedView {
			continue
		}
		view, isView := truth.Views[asset.Name]
		var columns []string
		for _, column := range asset.Columns {
			columns = append(columns, column.Name)
			want, got := view.Columns[column.Name], names(column.Inputs, "value")
			missing := slices.ContainsFunc(want.Must, func(name string) bool { return !slices.Contains(got, name) })
			extra := slices.ContainsFunc(got, func(name string) bool { return !slices.Contains(slices.Concat(want.Must, want.May), name) })
			if isView && (missing || extra && !want.Open) {
				t.Errorf("%s.%s comes from %v, want %+v", asset.Name, column.Name, got, want)
			}
		}
		if !slices.Equal(columns, truth.Relations[asset.Name]) {
			t.Errorf("%s has %v, want %v", asset.Name, columns, truth.Relations[asset.Name])
		}
		if got := names(asset.Reads, ""); isView && !slices.Equal(got, view.Reads) {
			t.Errorf("%s reads %v, want %v", asset.Name, got, view.Reads)
		}
		delete(truth.Relations, asset.Name)
	}
	if len(truth.Relations) > 0 {
		t.Errorf("not found: %v", truth.Relations)
	}
}
