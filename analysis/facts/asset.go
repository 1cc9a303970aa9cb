// Package facts is what plugins tell the analysis, in terms that belong to no
// one language. Every value is immutable once it has been handed over.
package facts

import (
	"slices"
	"strings"

	"forge-lsp/columns"
)

// Span is a half-open range of bytes. In Facts it counts from the start of the
// step, so that a statement which only moved keeps its facts.
type Span = columns.Span

// Space is a namespace. Plugins meet each other by declaring and looking up
// names in the same one.
type Space uint8

// The namespaces. Those before SinkTable exist once per database.
const (
	Relation  Space = iota // tables, views, sequences and composite types
	Temporary              // relations that last until the end of their file
	Addition               // columns that a script adds to another file's relation
	Routine
	Trigger   // by the name of the function that it runs
	Runtime   // relations and columns that a routine or dynamic SQL may create
	Part      // constraints, indexes, triggers, policies and rules
	SinkTable // tables that no SQL defines, but an artifact writes
	Node      // what a build tool makes or reads, by that tool's own name. The schema is its project's folder, or empty for a relation that may be built in any
	Macro     // templates of text, likewise
	URN
	XMLNamespace
	Title // an artifact's name within its package
	Users // Pipelines, by the Mapping that they run
)

// PerDatabase reports whether equal names in two databases are different things.
func (s Space) PerDatabase() bool { return s < SinkTable }

// Name is a name within a namespace, as its owner stores it: folded and unquoted.
type Name struct {
	Space  Space
	Schema string
	Local  string
}

func (n Name) String() string {
	if n.Schema == "" || n.Space == Part || n.Space == Title || n.Space == Node || n.Space == Macro {
		return n.Local
	}
	return n.Schema + "." + n.Local
}

// Word returns the part of the name that every mention of it has.
func (n Name) Word() string {
	if bracket := strings.LastIndexByte(n.Local, '('); n.Space == Routine && bracket >= 0 {
		return n.Local[:bracket] // without the argument types
	}
	return n.Local
}

// ExternalID is the identity of whatever goes by the name without being
// defined in the workspace.
func (n Name) ExternalID(database string) columns.AssetID {
	if !n.Space.PerDatabase() {
		database = ""
	}
	return columns.AssetID("\x00" + string('a'+rune(n.Space)) + database + "\x00" + n.Schema + "\x00" + n.Local)
}

// SplitExternalID undoes ExternalID. It reports false for any other ID.
func SplitExternalID(id columns.AssetID) (database string, name Name, ok bool) {
	last := strings.LastIndexByte(string(id), 0)
	if last < 2 || id[0] != 0 {
		return "", Name{}, false
	}
	database, name.Schema, _ = strings.Cut(string(id[2:last]), "\x00")
	name.Space, name.Local = Space(id[1]-'a'), string(id[last+1:])
	return database, name, true
}

// Kind is the sort of an asset, in the words that users read.
type Kind string

// The kinds that the analysis tells apart. Plugins may use others.
const (
	Table            Kind = "table"
	View             Kind = "view"
	MaterializedView Kind = "materialized-view"
	External         Kind = "external"
)

// Prose returns the kind as it reads in a sentence.
func (k Kind) Prose() string { return strings.ReplaceAll(string(k), "-", " ") }

// Column is one column of an asset.
type Column struct {
	Key  columns.Key
	Name string
	Type string // as declared; empty when a query decides it
	// Inherited means that the column is there only because a parent has it.
	Inherited bool
	// Primary means that it was declared as part of the primary key.
	Primary bool
}

// Hold is a dependency that the database itself tracks.
type Hold struct {
	On columns.ID
	// By is the holder's column that depends on On, or its rowset if all of it does.
	By columns.Key
	// Follows means that the holder is dropped along with On, with no need for
	// CASCADE, as an index goes with its column.
	Follows bool
	// Pins means that On cannot change its type either.
	Pins bool
	// Firm means that not even CASCADE gets past it.
	Firm bool
	// Doubtful means that there may be no such hold. It blocks nothing, but keeps a deletion from being safe.
	Doubtful bool
	// Partitions means that each partition of On is held as well.
	Partitions bool
	// Container means that On is no asset, but something that groups them, such as a schema.
	Container bool
}

// Asset is the state of a named thing at one point. It leaves out positions and
// comments, so that edits to those disturb no other file.
type Asset struct {
	ID      columns.AssetID
	Name    Name
	Kind    Kind
	Version string
	Columns []Column
	Open    bool     // there may be more columns than those listed
	Former  []Column // columns that were dropped, and names that were given up
	// Detail is for the plugin that made the asset. It must be comparable.
	Detail any

	// Only steps with effects read the fields below.
	Owner   columns.AssetID // the table that a constraint or index belongs to
	Parents []columns.AssetID
	Holds   []Hold
}

// Column returns the column called name.
func (a *Asset) Column(name string) (Column, bool) {
	for i := range a.Columns {
		if a.Columns[i].Name == name {
			return a.Columns[i], true
		}
	}
	return Column{}, false
}

// ColumnByKey returns the column that has key, present or former.
func (a *Asset) ColumnByKey(key columns.Key) (column Column, present bool) {
	for former, list := range [...][]Column{a.Columns, a.Former} {
		for i := range list {
			if list[i].Key == key {
				return list[i], former == 0
			}
		}
	}
	return Column{}, false
}

// PartitionedTables returns the tables of which a is a partition, at any depth.
func (a *Asset) PartitionedTables(table func(columns.AssetID) *Asset) (found []columns.AssetID) {
	for a != nil && len(a.Parents) == 1 && !slices.Contains(found, a.Parents[0]) &&
		slices.Contains(a.Holds, Hold{On: columns.ID{Asset: a.Parents[0]}, Follows: true}) {
		found = append(found, a.Parents[0])
		a = table(a.Parents[0])
	}
	return found
}

// HoldsOn returns a's holds on a column, or on any part of an asset, which is a
// partition of the given tables. Those by which a follows come first, as they outweigh the others.
func (a *Asset) HoldsOn(id columns.ID, partitioned []columns.AssetID) (found []Hold) {
	for _, hold := range a.Holds {
		direct := hold.On == id || hold.On.Whole() == id
		if hold.Doubtful || !direct && (id.IsColumn() || !hold.Partitions || !slices.Contains(partitioned, hold.On.Asset)) {
			continue
		}
		if found = append(found, hold); hold.Follows {
			found[0], found[len(found)-1] = hold, found[0]
		}
	}
	return found
}

// Opened returns the asset with no claim that its columns are complete.
func (a *Asset) Opened() *Asset {
	opened := *a
	opened.Open = true
	return &opened
}

// SameShape reports whether a query cannot tell a from b. Either may be nil.
func (a *Asset) SameShape(b *Asset) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.ID == b.ID && a.Name == b.Name && a.Kind == b.Kind && a.Version == b.Version &&
		a.Open == b.Open && a.Detail == b.Detail && slices.Equal(a.Columns, b.Columns) && slices.Equal(a.Former, b.Former)
}

// Equal reports whether a and b agree in every field. Either may be nil.
func (a *Asset) Equal(b *Asset) bool {
	return a == b || a.SameShape(b) &&
		a.Owner == b.Owner && slices.Equal(a.Parents, b.Parents) && slices.Equal(a.Holds, b.Holds)
}
