package plugin

import (
	"fmt"
	"time"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Renamer is a Unit whose text can be rewritten for a rename.
type Renamer interface {
	// ReadName returns the name that a user means by what they typed in this file.
	ReadName(typed string) string
	// SpellName undoes ReadName.
	SpellName(name string) string
	// Rename rewrites the statement that begins with a step. The error may be a Refusal.
	Rename(at Cursor, step int, renaming Renaming) (Rewrite, error)
}

// Renaming gives one new name to several things.
type Renaming struct {
	// Typed is New as the user wrote it.
	New, Typed string
	// Stored holds the present names of the assets and columns that get it.
	Stored map[columns.ID]string
	// Called is Stored by name. There are few names, however many things have them.
	Called map[string][]columns.ID
	// InRows means that one of them is used as a part of a whole row, so its name may end up in data.
	InRows bool
	// Local, unless empty, is where the statement defines the symbol that gets it.
	Local facts.Span
}

// Rewrite is what a rename does to one statement. Its spans count from the statement's start.
type Rewrite struct {
	Edits []Edit
	// Also holds the columns that must keep the same name as one that is renamed.
	Also []columns.ID
}

// Refusal is a place that a rename cannot keep working.
type Refusal struct {
	Span   facts.Span
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a Refusal.
func Refuse(at facts.Span, format string, arguments ...any) error {
	return &Refusal{at, fmt.Sprintf(format, arguments...)}
}

// Migrator is a Plugin that can add to its histories.
type Migrator interface {
	// Migrate returns the text to append to each file, which it may have to make.
	Migrate(change Migration) ([]Source, error)
}

// Migration is a rename of something that a history has made.
type Migration struct {
	// Layout and Files are the history's.
	Layout string
	Files  []Source
	// Read returns the text of another file of the workspace, or "".
	Read func(path string) string
	Now  time.Time

	Renaming
	Renamed []Renamed
	// Restated holds the definitions that the database keeps as text, before and after.
	Restated [][2]string
}

// Renamed is an asset, or one of its columns.
type Renamed struct {
	Asset  *facts.Asset
	Column string
	// Repeats means that a file which is run again and again defines it, so it may not be there yet.
	Repeats bool
}
