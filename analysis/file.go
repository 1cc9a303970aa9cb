package analysis

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// File is a document as bound in one snapshot.
type File struct {
	*Document
	Database string
	// History means that the file is replayed in order, by the convention that Layout names.
	History bool
	Layout  string
	// Script is the outermost file that includes it, or its own path. It is empty in a history.
	Script string
	Steps  []Step

	runs     []run
	postings []posting // sorted
}

// Step is one bound step of a file.
type Step struct {
	*plugin.Step
	*Bound
}

// indexKind is a way in which a step concerns an asset or a name.
type indexKind uint8

const (
	mentions indexKind = iota // by asset: has a symbol of it
	breaks                    // by asset: names it, or a column of it, in vain
	makes                     // by asset: defines, alters or writes it
	holds                     // by asset: leaves something with a hold on it
	names                     // by the name's external ID: has an effect on the name
	mayUse                    // by word: has a gap that holds it
	opaque                    // by opaqueKey: may have effects that are not known
)

const opaqueKey = "\x00opaque"

// indexed reports whether the index lists the file under one of its keys. It leaves out the
// words of an unsaved file's gaps, since typing makes and unmakes hundreds of those at a stroke.
func (f *File) indexed(key indexKey) bool { return !f.unsaved || key.kind != mayUse }

type indexKey struct {
	value string
	kind  indexKind
}

type posting struct {
	indexKey
	step int32
}

func compareKeys(a, b indexKey) int {
	if a.kind != b.kind {
		return cmp.Compare(a.kind, b.kind)
	}
	return strings.Compare(a.value, b.value)
}

func freeze(m *member) *File {
	file := &File{Document: m.Document, Database: m.sequence.database, History: m.sequence.history, Layout: m.layout, Script: m.script, runs: m.runs}
	steps := m.steps
	file.Steps = make([]Step, len(steps))
	var scratch [64]posting
	postings := scratch[:0]
	for i := range steps {
		file.Steps[i] = Step{&steps[i], m.bindings[i].Bound}
		postings = file.post(postings, int32(i))
	}
	if m.Problem != "" {
		postings = append(postings, posting{indexKey{facts.AnyName, mayUse}, -1})
	}
	slices.SortFunc(postings, func(a, b posting) int {
		return cmp.Or(compareKeys(a.indexKey, b.indexKey), cmp.Compare(a.step, b.step))
	})
	file.postings = append(file.postings, slices.Compact(postings)...)
	return file
}

// post appends the postings of one step.
func (f *File) post(postings []posting, index int32) []posting {
	step := f.Steps[index]
	add := func(kind indexKind, value columns.AssetID) {
		entry := posting{indexKey{string(value), kind}, index}
		if n := len(postings); n == 0 || postings[n-1] != entry {
			postings = append(postings, entry)
		}
	}
	for i := range step.Symbols {
		if symbol := &step.Symbols[i]; symbol.Kind == facts.AssetSymbol {
			add(mentions, symbol.ID.Asset)
		}
	}
	for i := range step.References {
		if r := &step.References[i]; r.Status == columns.Unresolved {
			add(breaks, step.Symbols[step.origin(r.Symbol)].ID.Asset)
		}
	}
	for _, effect := range step.Effects {
		add(makes, effect.Asset.ID)
		add(names, effect.Name.ExternalID(f.Database))
		for _, hold := range effect.Asset.Holds {
			if !hold.Container {
				add(holds, hold.On.Asset)
			}
		}
	}
	for _, operation := range step.Operations {
		for _, output := range operation.Outputs {
			add(makes, step.Symbols[output].ID.Asset)
		}
	}
	for _, note := range step.Notes {
		add(makes, step.Symbols[note.Symbol].ID.Asset)
	}
	if step.Opaque {
		add(opaque, opaqueKey)
	}
	for _, gap := range step.Gaps {
		for _, name := range gap.Names {
			add(mayUse, columns.AssetID(name))
		}
	}
	return postings
}

// sameSequence reports whether the two files run in a known order. other may be nil.
func (f *File) sameSequence(other *File) bool {
	return other != nil && f.Script == other.Script && f.Database == other.Database
}

// Rank orders the files of one sequence by where they start.
func (f *File) Rank() int { return f.runs[0].rank }

// Site is one step of one file.
type Site struct {
	File  *File
	Index int
}

// Step returns the step at the site.
func (s Site) Step() Step { return s.File.Steps[s.Index] }

// Locate turns a span within the step into a place in the file.
func (s Site) Locate(span facts.Span) Location {
	return Location{s.File, span.Shift(s.Step().Span.Start)}
}

// sameStatement reports whether two sites are steps of one statement.
func (s Site) sameStatement(other Site) bool {
	return s.File == other.File && s.Step().Span == other.Step().Span
}

// compareSites puts a history's steps first, then the scripts by path, each in its order.
func compareSites(a, b Site) int {
	return cmp.Or(
		strings.Compare(a.File.Script, b.File.Script), strings.Compare(a.File.Database, b.File.Database),
		cmp.Compare(runOf(a.File.runs, a.Index).rank, runOf(b.File.runs, b.Index).rank), cmp.Compare(a.Index, b.Index),
	)
}

// Location is a range in a file. The zero Location is nowhere.
type Location struct {
	File *File
	Span facts.Span
}

// Line returns the line on which the location starts, from 1.
func (l Location) Line() int { return l.File.Text.Line(l.Span.Start) }

// Place returns the location as people write it: file:line.
func (l Location) Place() string { return l.File.Path + ":" + strconv.Itoa(l.Line()) }

// Text returns the source that the location covers.
func (l Location) Text() string { return l.Span.Of(l.File.Text.Content) }

func compareLocations(a, b Location) int {
	return cmp.Or(strings.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Span.Start, b.Span.Start), cmp.Compare(a.Span.End, b.Span.End))
}

func sortedLocations(locations []Location) []Location {
	slices.SortFunc(locations, compareLocations)
	return slices.Compact(locations)
}
