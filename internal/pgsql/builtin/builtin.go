// Package builtin knows the relations, functions and types that every
// PostgreSQL database has.
package builtin

import (
	_ "embed"
	"strings"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

//go:embed catalog.txt
var catalog string

// entries maps a kind and a name to the rest of their line.
var entries = sync.OnceValue(func() map[[2]string]string {
	all := make(map[[2]string]string, strings.Count(catalog, "\n"))
	for line := range strings.Lines(catalog) {
		kind, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		name, rest, _ := strings.Cut(rest, "\t")
		all[[2]string{kind, name}] = rest
	}
	return all
})

// Relation returns a table or view of pg_catalog or information_schema, or nil.
func Relation(schema, local string) *facts.Asset {
	if schema != "information_schema" && (schema != "pg_catalog" || !strings.HasPrefix(local, "pg_")) {
		return nil
	}
	names, known := entries()[[2]string{"relation", schema + "." + local}]
	if !known {
		return nil
	}
	name := facts.Name{Schema: schema, Local: local}
	asset := &facts.Asset{ID: name.ExternalID(""), Name: name, Kind: facts.External}
	for column := range strings.FieldsSeq(names) {
		asset.Columns = append(asset.Columns, facts.Column{Key: columns.Key(column), Name: column})
	}
	return asset
}

// Relations returns the names of the tables and views in a schema, in no order.
func Relations(schema string) []string {
	return relationsBySchema()[schema]
}

var relationsBySchema = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for key := range entries() {
		if schema, name, _ := strings.Cut(key[1], "."); key[0] == "relation" {
			all[schema] = append(all[schema], name)
		}
	}
	return all
})

// Function describes all the overloads of a name together.
type Function struct {
	Aggregate bool
	// Varies means that equal arguments may give another result.
	Varies bool
	// Open means that it may return a row whose columns depend on the call.
	Open bool
	// Outputs holds the names of its OUT parameters, between spaces.
	Outputs string
}

// LookUpFunction returns the function of pg_catalog called name.
func LookUpFunction(name string) (Function, bool) {
	entry, known := entries()[[2]string{"function", name}]
	flags, outputs, _ := strings.Cut(entry, "\t")
	return Function{strings.Contains(flags, "a"), strings.Contains(flags, "v"), strings.Contains(flags, "o"), outputs}, known
}

// IsType reports whether pg_catalog has a type, other than a row type, called name.
func IsType(name string) bool {
	_, known := entries()[[2]string{"type", name}]
	return known
}
