// Package plugin is the contract between the analysis and each language.
//
// A plugin does no I/O and keeps no state. It parses one file alone into steps,
// says which of its files run in a fixed order, and binds one step at a time.
// Everything that a step learns about the rest of the workspace comes through
// Env, which is how the analysis knows when to bind it again.
package plugin

import (
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// Source is one file's text. Path is relative to the workspace, with slashes.
type Source struct {
	Path string
	Text string
}

// Plugin reads one kind of document. Its methods are called concurrently.
type Plugin interface {
	Name() string
	// Claims reports whether a file with this path is worth reading.
	Claims(path string) bool
	// Parse returns nil when the text turns out not to be this plugin's.
	// previous is an earlier unit of the same file, or nil; steps taken over
	// from it keep their facts.
	Parse(source Source, previous Unit) Unit
	// Decode restores what Unit.Encode wrote for the same source. It must not keep encoded.
	Decode(source Source, encoded []byte) (Unit, error)
	// Plan is given all the plugin's files, sorted by path.
	Plan(files []Outline) Plan
}

// Screener is a Plugin that can tell at a glance that one of its files cannot be read. Such a file may use anything.
type Screener interface {
	// Unreadable returns the reason, if there is one.
	Unreadable(source Source) string
}

// Unit is one parsed file.
type Unit interface {
	Steps() []Step
	Traits() Traits
	// Encode appends what Decode needs to an empty buffer. A unit that is not to be cached appends nothing.
	Encode(buffer []byte) []byte
	// In returns the unit as it reads in a setting. previous is as for Parse.
	In(setting Setting, previous Unit) Unit
}

// Sleeper is a Unit that can take less memory for as long as it is not used.
type Sleeper interface {
	// Sleep changes none of its answers, and may be called while it is in use.
	Sleep()
}

// Phase says what a step does to names, and so when it has to be bound.
type Phase uint8

// The phases.
const (
	// Read steps have no effects. They see the state at their own position.
	Read Phase = iota
	// Late steps have no effects. They see the state that their sequence ends
	// in, as the body of a function does.
	Late
	// Define steps only bring new names into being.
	Define
	// Alter steps may change or remove any name.
	Alter
)

// Step is the unit of binding: a statement, a document, or a part of one. The
// steps of one statement are adjacent and share a span.
type Step struct {
	Span  facts.Span
	Phase Phase
	// Until, when not 0, is the index of the first step that no longer sees this
	// one's effects, as after a rollback. No other file sees them at all.
	Until int
	// Include, when not 0, numbers a place where another file may run.
	Include int
	// Repeats means that the step will run again, although it is in a history.
	Repeats bool
	// Yields, when not 0, means that it only reports what a database has. Its declarations give way to those with a lower value.
	Yields   uint8
	Declares []Declaration
	// Ignores are the diagnostics that the author has silenced here.
	Ignores []facts.Code
	// Binder must be a pointer. The same pointer in a later unit promises the
	// same text and the same declarations.
	Binder Binder
}

// Declaration announces, from the parse alone, a name that a step defines.
type Declaration struct {
	Name facts.Name
	// Outline is as much of the asset as can be told without any look-up.
	Outline *facts.Asset
}

// Binder resolves the names in one step.
type Binder interface {
	// Bind is given the text of the step's span. Its result may depend on
	// nothing but that text and the answers of env.
	Bind(text string, env Env) *facts.Facts
}

// Any, as the schema or local part of a name, matches every value.
const Any = "\x00"

// Env answers a step's questions about the workspace, as of its position.
type Env interface {
	Database() string
	// Resolve returns what name stands for, binding another file if it must.
	// Several answers mean that files at the same distance each define it.
	Resolve(name facts.Name) []Answer
	// Locate is Resolve for a step that needs identity more than columns. It
	// binds no other script, so it can never be part of a cycle.
	Locate(name facts.Name) []Answer
	// Declared returns the outline of every declaration that matches pattern,
	// in the order of their paths.
	Declared(pattern facts.Name) []Answer
	// Populated reports whether Declared would return anything.
	Populated(pattern facts.Name) bool
	// Holders returns the assets, made earlier in the step's own sequence and
	// still there, that have a hold on the given one.
	Holders(id columns.AssetID) []Answer
	// Parts is Holders for only those that the asset owns.
	Parts(id columns.AssetID) []Answer
	// Table returns the table with this ID in the step's own sequence, or nil.
	Table(id columns.AssetID) *facts.Asset
}

// Origin says where an answer comes from.
type Origin uint8

// The origins.
const (
	Own       Origin = iota // the asking step's own script or history
	OwnLater                // the same script, further down
	Migrated                // the final state of the database's history
	Elsewhere               // another script
)

// Answer is one meaning of a name.
type Answer struct {
	Asset  *facts.Asset
	Origin Origin
	Gone   bool // the name used to mean Asset
}

// Publisher is a Unit whose artifacts can go into a registry.
type Publisher interface {
	// Records returns them as a registry holds them. The error may be a Refusal.
	Records(at Cursor) ([]graph.Record, error)
}
