package plugin

import (
	"iter"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Assistant is a Unit that helps to write its file. It sees the workspace as
// binding does, but nothing that it finds is kept.
type Assistant interface {
	// Complete offers what may stand at the cursor.
	Complete(at Cursor, offered *Suggestions)
	// Signatures describes the call that the cursor is in, if any.
	Signatures(at Cursor) Call
	// Actions returns the edits that are on offer at the cursor.
	Actions(at Cursor) []Action
	// Silence returns the edit that ignores the diagnostics with a code at the cursor, if its language has one.
	Silence(at Cursor, code facts.Code) []Action
}

// Cursor is a place in a unit's text.
type Cursor struct {
	Source
	Offset int32
	// See returns the workspace as a step in some phase sees it. step may be one past the last.
	See func(step int, phase Phase) Catalog
}

// Catalog is an Env that can also be browsed.
type Catalog interface {
	Env
	// Outlines yields, in no order, the declarations in one schema of a namespace, or for "" in all. Some may have been dropped since.
	Outlines(space facts.Space, schema string) iter.Seq[*facts.Asset]
	// Schemas and Locals yield, in no order, a pattern for each schema or each local name among the relations, routines or sinks' tables.
	Schemas(space facts.Space) iter.Seq[facts.Name]
	Locals(space facts.Space) iter.Seq[facts.Name]
	// Matching is Declared for a pattern that may match very many.
	Matching(pattern facts.Name) iter.Seq[*facts.Asset]
	// Final returns an asset as the whole workspace leaves it, or nil.
	Final(id columns.AssetID) *facts.Asset
	// AllHolders is Holders for the final state of the whole workspace.
	AllHolders(id columns.AssetID) []*facts.Asset
}

// Edit replaces a part of a file.
type Edit struct {
	Span facts.Span
	Text string
}

// Action is an edit that a user may choose.
type Action struct {
	Title string
	Edit
}

// Call is a call that is being written.
type Call struct {
	Signatures []Signature
	// Likeliest indexes Signatures.
	Likeliest int
}

// Signature is one way to call something.
type Signature struct {
	Name, Result string
	Parameters   []string
	// Active is the parameter that the cursor is at, or one past the last.
	Active int
}
