package main

import (
	"encoding/json/v2"
	"os"
	"slices"
	"testing"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
)

// truth is what PostgreSQL's catalog and query trees say of a database.
type truth struct {
	Relations map[string][]string `json:"relations"`
	Views     map[string]trueView `json:"views"`
}

type trueView struct {
	Reads   []string              `json:"reads"`
	Columns map[string]trueColumn `json:"columns"`
}

type trueColumn struct {
	Must []string `json:"must"` // their values flow into the column
	May  []string `json:"may"`  // they only steer it
	Open bool     `json:"open"` // it passes through a user's function
}

func recordedTruth(t *testing.T, workspace string) (recorded truth) {
	data, err := os.ReadFile(workspace + ".truth.json")
	must(t, err)
	must(t, json.Unmarshal(data, &recorded))
	return recorded
}

func exported(t *testing.T, workspace string) (export analysis.Export) {
	data, err := command(t.TempDir(), "export", workspace).Output()
	must(t, err)
	must(t, json.Unmarshal(data, &export))
	return export
}

func columnsAmong(inputs []analysis.ExportedInput, role string) (found []string) {
	for _, input := range inputs {
		if input.Column != nil && input.Role == role {
			found = append(found, input.Asset+"."+*input.Column)
		}
	}
	slices.Sort(found)
	return found
}

// TestRecordedTruth compares the export of a workspace with what PostgreSQL said after loading the same files.
// The dbt project was loaded by TestDbtAgreesWithJinja2, with dbt's own macros.
func TestRecordedTruth(t *testing.T) {
	for _, name := range []string{"traps", "dbt"} {
		t.Run(name, func(t *testing.T) {
			recordedTruth(t, testdata+"/"+name).compare(t, exported(t, testdata+"/"+name))
		})
	}
}

func (truth truth) compare(t *testing.T, export analysis.Export) {
	for _, asset := range export.Assets {
		if asset.Kind != facts.Table && asset.Kind != facts.View && asset.Kind != facts.MaterializedView {
			continue
		}
		view, isView := truth.Views[asset.Name]
		var columns []string
		for _, column := range asset.Columns {
			columns = append(columns, column.Name)
			want, got := view.Columns[column.Name], columnsAmong(column.Inputs, "value")
			missing := slices.ContainsFunc(want.Must, func(name string) bool { return !slices.Contains(got, name) })
			extra := slices.ContainsFunc(got, func(name string) bool { return !slices.Contains(slices.Concat(want.Must, want.May), name) })
			if isView && (missing || extra && !want.Open) {
				t.Errorf("%s.%s comes from %v, want %+v", asset.Name, column.Name, got, want)
			}
		}
		if !slices.Equal(columns, truth.Relations[asset.Name]) {
			t.Errorf("%s has %v, want %v", asset.Name, columns, truth.Relations[asset.Name])
		}
		if got := columnsAmong(asset.Reads, ""); isView && !slices.Equal(got, view.Reads) {
			t.Errorf("%s reads %v, want %v", asset.Name, got, view.Reads)
		}
		delete(truth.Relations, asset.Name)
	}
	if len(truth.Relations) > 0 {
		t.Errorf("not found: %v", truth.Relations)
	}
}
