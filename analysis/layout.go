package analysis

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
)

// Database is how some files were taken to make up one database.
type Database struct {
	Name string `json:"name"`
	// Layout names the convention by which Replayed is ordered.
	Layout   string   `json:"layout,omitzero"`
	Replayed []string `json:"replayed"`
	// Undo holds the down files, which are checked and change nothing.
	Undo  []string `json:"undo"`
	Loose []string `json:"loose"`
	// Included maps a file to the outermost script that includes it.
	Included map[string]string `json:"included"`
}

// Databases returns the databases, by name, with those of their files that hold statements.
func (s *Snapshot) Databases() (databases []Database) {
	files := slices.DeleteFunc(s.Files(), func(file *File) bool { return !s.holdsStatements(file) })
	slices.SortStableFunc(files, func(a, b *File) int {
		return cmp.Or(strings.Compare(a.Database, b.Database), strings.Compare(a.Script, b.Script), a.Rank()-b.Rank())
	})
	for _, file := range files {
		if len(databases) == 0 || databases[len(databases)-1].Name != file.Database {
			databases = append(databases, Database{Name: file.Database, Included: map[string]string{}})
		}
		switch database := &databases[len(databases)-1]; {
		case file.History && file.Steps[0].Until != 0 && file.Steps[0].Until == len(file.Steps):
			database.Undo = append(database.Undo, file.Path)
		case file.History:
			database.Layout, database.Replayed = file.Layout, append(database.Replayed, file.Path)
		case file.Script != file.Path:
			database.Included[file.Path] = file.Script
		default:
			database.Loose = append(database.Loose, file.Path)
		}
	}
	return databases
}

func (s *Snapshot) holdsStatements(file *File) bool {
	return slices.ContainsFunc(file.Steps, func(step Step) bool {
		return step.Include != 0 || len(step.Operations) > 0 || step.Phase == plugin.Alter ||
			len(step.Symbols) > 0 && s.Entity(step.Symbols[0].ID.Asset) != nil && s.Entity(step.Symbols[0].ID.Asset).Name.Space < facts.URN
	})
}
