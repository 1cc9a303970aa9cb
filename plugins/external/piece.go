package external

import (
	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/mapped"
	"forge-lsp/internal/pgsql/script"
)

// piece is some SQL, with the way back from each of its bytes to the file.
type piece struct {
	mapped.Text
	script   *script.Script
	compiled *pgsql.Unit
	// reports tells the diagnostics that can be trusted.
	reports func(code facts.Code, at facts.Span) bool
	// gap is what its holes may use, if they may use anything.
	gap *facts.Gap
	// declared is set if we wrote the SQL, to say what a plugin declares.
	declared *declared
}
