package analysis

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"forge-lsp/columns"
)

// Match is an asset or column of the final state that fits a query.
type Match struct {
	ID    columns.ID
	Class Class
	// name is what the query was compared with. It and owner are in lower case.
	name, owner string
	fit         fit
}

// fit says how well a name answers a query. Lower is better.
type fit uint8

const (
	fitsWhole fit = iota
	fitsStart
	fitsWithin
	fitsScattered
	fitsNot
)

// CompareMatches puts the better match first.
func CompareMatches(a, b Match) int {
	isColumn := func(m Match) int { return min(len(m.ID.Key), 1) }
	if order := cmp.Or(cmp.Compare(a.fit, b.fit), isColumn(a)-isColumn(b), len(a.name)-len(b.name)); order != 0 {
		return order
	}
	if order := cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.owner, b.owner)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.ID.Asset, b.ID.Asset), cmp.Compare(a.ID.Key, b.ID.Key))
}

// Search returns a snapshot's best matches, up to a limit. A name matches if it has the query's characters
// in order, in any case. What comes before a last dot or # has to match the schema or the asset.
func (d *Directory) Search(s *Snapshot, query string, limit int) []Match {
	query = strings.ToLower(strings.Join(strings.FieldsFunc(query, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }), ""))
	cut := strings.LastIndexAny(query, ".#")
	q := search{Snapshot: s, query: query, qualifier: query[:max(cut, 0)], local: query[cut+1:], letters: lettersOf(query[cut+1:]), limit: limit}
	d.mu.Lock()
	defer d.mu.Unlock()
	Parallel(len(d.pages), func(i int) { d.pages[i].renew(s.files.slots(uint(i))) })
	// Assets go first: they raise the bar that most columns then fail on their length alone.
	for _, try := range []func(*directoryEntry){q.tryAsset, q.tryColumns} {
		for i := range d.pages {
			for n := range d.pages[i].entries {
				try(&d.pages[i].entries[n])
			}
		}
	}
	return q.best
}

type search struct {
	*Snapshot
	query, qualifier, local string
	letters                 letterSet // of local
	limit                   int
	best                    []Match // sorted
}

func (q *search) tryAsset(e *directoryEntry) {
	match := Match{columns.ID{Asset: e.id}, e.class, e.name, e.owner, fitsNot}
	if e.class == ArtifactClass {
		// Nearly any letters are scattered over a URN, so only a whole stretch of it counts.
		if match.fit = fitOf(q.query, e.name); match.fit > fitsWithin && strings.Contains(e.owner, q.query) {
			match.fit = fitsWithin
		}
	} else if fitOf(q.qualifier, e.owner) != fitsNot {
		match.fit = fitOf(q.local, e.name)
	}
	if match.fit != fitsNot {
		q.consider(match, e)
	}
}

func (q *search) tryColumns(e *directoryEntry) {
	if q.query == "" || e.letters&q.letters != q.letters {
		return
	}
	sought := q.local
	switch {
	case q.qualifier == "", fitOf(q.qualifier, e.name) != fitsNot:
	case e.class == ArtifactClass:
		sought = q.query // a field's own name has dots
	case fitOf(q.qualifier, e.owner+"."+e.name) == fitsNot:
		return
	}
	for i, name := range e.columns {
		if q.outranks(name, sought) {
			continue
		}
		if fit := fitOf(sought, name); fit != fitsNot {
			q.consider(Match{columns.ID{Asset: e.id, Key: e.asset.Columns[i].Key}, ColumnClass, name, e.name, fit}, e)
		}
	}
}

// outranks reports whether the list is full of matches that a column of this length cannot beat.
func (q *search) outranks(name, sought string) bool {
	if len(q.best) < q.limit || len(name) == len(sought) {
		return false
	}
	worst := &q.best[q.limit-1]
	return worst.fit == fitsWhole || worst.fit == fitsStart && (worst.Class != ColumnClass || len(worst.name) < len(name))
}

// consider looks a match up in the final state only if it would make the list.
func (q *search) consider(match Match, e *directoryEntry) {
	if len(q.best) == q.limit && CompareMatches(match, q.best[q.limit-1]) >= 0 {
		return
	}
	at, listed := slices.BinarySearchFunc(q.best, match, CompareMatches)
	if !listed && q.current(match.ID.Key, e) {
		q.best = slices.Insert(q.best[:min(len(q.best), q.limit-1)], at, match)
	}
}

// current reports whether an entry, and a column of it, have the names that they have in the final state.
func (q *search) current(key columns.Key, e *directoryEntry) bool {
	entity := q.Entity(e.id)
	if entity == nil || !entity.Defined() || entity.Gone || entity.Name != e.asset.Name || q.shadowed(entity) {
		return false
	}
	now, present := entity.ColumnByKey(key)
	then, _ := e.asset.ColumnByKey(key)
	return key == columns.Rowset || present && now.Name == then.Name
}

func fitOf(query, name string) fit {
	rest := name
	for _, r := range query {
		at := strings.IndexRune(rest, r)
		if at < 0 {
			return fitsNot
		}
		rest = rest[at+1:]
	}
	switch at := strings.Index(name, query); {
	case at < 0:
		return fitsScattered
	case at > 0:
		return fitsWithin
	case len(name) > len(query):
		return fitsStart
	default:
		return fitsWhole
	}
}
