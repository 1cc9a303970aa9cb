package facts

import (
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// Facts are everything that binding one step found. Slots index Symbols.
type Facts struct {
	// Subject is the asset whose definition this step is, or columns.NoSlot.
	// The step stops counting once that asset is dropped or defined anew.
	Subject     columns.Slot
	Symbols     []Symbol
	References  []Reference
	Derivations columns.Derivations
	Operations  []Operation
	Edges       []Edge
	Effects     []Effect
	Deletions   []Deletion
	Notes       []Note
	Gaps        []Gap
	Diagnostics []Diagnostic
	// Opaque means that running the step may have more effects than Effects.
	Opaque bool
}

// Physical reports whether the symbol exists outside this step.
func (f *Facts) Physical(slot columns.Slot) bool { return f.Symbols[slot].ID.Asset != "" }

// SymbolKind is the sort of a symbol.
type SymbolKind uint8

// The symbol kinds. An asset or scope also serves as its own rowset marker.
const (
	AssetSymbol SymbolKind = iota
	ColumnSymbol
	WildcardSymbol
	CTESymbol
	QuerySymbol
	ResultSymbol // the output of a statement that stores it nowhere
	AliasSymbol
	BlockSymbol // a block of a routine; its columns are variables
)

// Symbol is something that a step defines or mentions.
type Symbol struct {
	ID   columns.ID // zero when the symbol exists only in this step
	Name string
	// Definition is where this step defines the symbol; empty if it does not.
	Definition Span
	// Parent is a column's asset or scope, or what an alias stands for.
	Parent columns.Slot
	// Namesake is the column that this one passes on, value and name alike, by
	// a star or a bare mention. Definition and references see through it.
	Namesake columns.Slot
	// Version numbers the values that a variable takes in turn. Its first one is their Namesake.
	Version uint16
	Kind    SymbolKind
	// Implicit means that the step defines it without a word of text, as a file may by its name.
	Implicit bool
}

// Defined reports whether the step defines the symbol.
func (s *Symbol) Defined() bool { return s.Definition != Span{} || s.Implicit }

// Clause is the part of a statement that a reference is in.
type Clause uint8

// The clauses.
const (
	InExpression Clause = iota
	InSelect
	InJoin
	InWhere
	InGroupBy
	InHaving
	InOrderBy
	InUpdate
	InMerge
)

func (c Clause) String() string {
	return [...]string{"EXPRESSION", "SELECT", "JOIN", "WHERE", "GROUP BY", "HAVING", "ORDER BY", "UPDATE", "MERGE"}[c]
}

// Access says what a reference does with its symbol.
type Access uint8

// The kinds of access.
const (
	Read     Access = iota
	ReadStar        // read with no mention of its name: a star or a natural join
	ReadRow         // read as part of a whole row, which does not pin the column
	Write
	WriteByPosition // written by an INSERT that lists no columns
	Mention         // named by a statement about it, such as ALTER or COMMENT
	Describe        // named by documentation, which is wrong without it
	Check           // named by a test, which fails without it
)

// Named reports whether the reference's text is the symbol's name.
func (a Access) Named() bool { return a == Read || a == Write || a >= Mention }

// Writes reports whether the reference stores into its symbol.
func (a Access) Writes() bool { return a == Write || a == WriteByPosition }

// Reference is one use of a symbol. An Unresolved one names something that is
// not there, and points at what it would have meant.
type Reference struct {
	Span      Span
	Symbol    columns.Slot
	Operation uint16
	Clause    Clause
	Access    Access
	Status    columns.Status
}

// Operation is one read or write within a statement.
type Operation struct {
	Kind string // SELECT, CREATE, INSERT and so on
	// Method is empty for a statement of the file itself, and else says what it is inside of.
	Method  string
	Inputs  []columns.Slot
	Outputs []columns.Slot
}

// Edge is a typed reference from the step's subject to another artifact.
type Edge struct {
	graph.Edge
	Span     Span
	Target   columns.Slot
	Resolved bool
	// Near means that the artifact is there, but not in the version asked for.
	Near bool
}

// Effect changes what a name means for the steps that follow.
type Effect struct {
	Name  Name
	Asset *Asset
	// Gone means that Name no longer stands for Asset: it was dropped, or has
	// another name now, which a later effect of the same step gives it.
	Gone bool
}

// Loss is what a deletion takes away from its target.
type Loss uint8

// The losses.
const (
	Existence Loss = iota
	Naming
	Typing
)

// Deletion is a statement that drops, renames or retypes an asset or column.
type Deletion struct {
	Span    Span
	Target  columns.Slot
	Loss    Loss
	Cascade bool
	// Conditional means that the statement may not run.
	Conditional bool
	// Holders are the assets and columns, earlier in the same sequence, that
	// block the deletion or, with Cascade, go along with it.
	Holders []columns.ID
	// Followers go along with it in any case, as partitions do.
	Followers []columns.ID
}

// Note is prose about a symbol, for people to read.
type Note struct {
	Symbol  columns.Slot
	Title   string
	Comment string
}

// Gap is text whose meaning could not be established. It may use anything that
// is called by one of Names.
type Gap struct {
	Span   Span
	Reason string
	Names  []string
	// Dynamic marks SQL that is put together at run time. Its author can accept such a gap.
	Dynamic bool
	// Lasting means that it is in something that the database keeps, so it counts even in a past migration.
	Lasting bool
	// Generated means that it has a name which the database made out of those, and keeps if they change.
	Generated bool
	// Foreign means that it concerns every database but its own.
	Foreign bool
}

// Among a gap's names, these stand for more than one.
const (
	AnyName  = "\x00"      // anything in its database
	AnyAsset = "\x00asset" // anything but a column
	AnyField = "\x00field" // any field of an artifact
)

// ColumnsOf, among a gap's names, stands for every column of the relations with a name.
func ColumnsOf(relation string) string { return "\x00of " + relation }
