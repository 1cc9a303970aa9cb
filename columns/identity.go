// Package columns is the vocabulary of column lineage: what a column is, how
// one is derived from others, and how to follow those derivations.
package columns

// AssetID identifies a table, view or artifact for as long as it exists,
// through renames. It holds no position, so it survives unrelated edits.
type AssetID string

// Key identifies a column within its asset, through renames.
type Key string

const (
	// Rowset stands for an asset's rows, and so for the asset as a whole.
	Rowset Key = ""
	// Wildcard stands for the columns that cannot be listed. No name holds a
	// NUL, so this differs from the key of a column called "*".
	Wildcard Key = "\x00*"
)

// ID identifies a physical column, or one of an asset's two markers.
type ID struct {
	Asset AssetID
	Key   Key
}

// IsColumn reports whether id is a real column and not a marker.
func (id ID) IsColumn() bool { return id.Key != Rowset && id.Key != Wildcard }

// Whole returns the rowset marker of the column's asset.
func (id ID) Whole() ID { return ID{Asset: id.Asset} }

// Span is a half-open range of bytes.
type Span struct{ Start, End int32 }

// Shift returns the span moved forward by offset.
func (s Span) Shift(offset int32) Span { return Span{s.Start + offset, s.End + offset} }

// Touches reports whether a cursor at offset is inside s or just after it.
func (s Span) Touches(offset int32) bool {
	return s.Start < s.End && s.Start <= offset && offset <= s.End
}

// Of returns the part of text that s covers.
func (s Span) Of(text string) string { return text[s.Start:s.End] }
