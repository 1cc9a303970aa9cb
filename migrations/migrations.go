// Package migrations holds the store's schema, as numbered SQL files.
//
// A migration only adds, and is never edited once released. Keys are logical
// unless declared, since in DuckDB a declared key doubles the cost of a write.
// There are no indexes: DuckDB scans in spite of one that leads with the workspace.
package migrations

import (
	"embed"
	"io/fs"
)

//go:embed *.sql
var files embed.FS

// All returns the text of each migration; version n is at index n-1.
func All() []string {
	names, _ := fs.Glob(files, "*.sql") // sorted; embedded files cannot fail to read
	texts := make([]string, len(names))
	for i, name := range names {
		data, _ := files.ReadFile(name)
		texts[i] = string(data)
	}
	return texts
}
