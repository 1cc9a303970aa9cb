package analysis

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Match is an asset or column of the final state that fits a query.
type Match struct {
	ID    columns.ID
	Class Class
	// name is the part that the query was compared with.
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
	return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.owner, b.owner), cmp.Compare(a.ID.Asset, b.ID.Asset))
}

// Search returns the best matches, up to a limit. A name matches if it has the query's characters
// in order, in any case. What comes before a last dot or # has to match the schema or the asset.
func (s *Snapshot) Search(query string, limit int) []Match {
	query = strings.ToLower(strings.Join(strings.FieldsFunc(query, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }), ""))
	cut := strings.LastIndexAny(query, ".#")
	const workers = 4
	searches := make([]search, workers)
	Parallel(workers, func(n int) {
		searches[n] = search{Snapshot: s, query: query, qualifier: query[:max(cut, 0)], local: query[cut+1:], limit: limit}
		for i := n; i < len(s.files.shards); i += workers {
			for _, file := range s.files.shards[i].content() {
				searches[n].inFile(file)
			}
		}
	})
	for _, other := range searches[1:] {
		for _, match := range other.best {
			searches[0].consider(match)
		}
	}
	return searches[0].best
}

type search struct {
	*Snapshot
	query, qualifier, local string
	limit                   int
	best                    []Match // sorted
}

// inFile tries the names that a file's steps give. Only those that make the list are looked up in the final state.
func (q *search) inFile(file *File) {
	for _, step := range file.Steps {
		for _, effect := range step.Effects {
			if space := effect.Name.Space; !effect.Gone && space != facts.Part && space != facts.Temporary {
				q.inAsset(effect.Asset, step.Notes)
			}
		}
	}
}

func (q *search) inAsset(asset *facts.Asset, notes []facts.Note) {
	whole := Match{ID: columns.ID{Asset: asset.ID}, Class: classOf(asset), name: asset.Name.Word(), owner: asset.Name.Schema, fit: fitsNot}
	if whole.Class == ArtifactClass {
		if len(notes) > 0 {
			whole.name = cmp.Or(notes[0].Title, whole.name)
		}
		// Nearly any letters are scattered over a URN.
		if whole.fit = fitOf(q.query, whole.name); whole.fit > fitsWithin && fitOf(q.query, asset.Name.Local) <= fitsWithin {
			whole.fit = fitsWithin
		}
	} else if fitOf(q.qualifier, whole.owner) != fitsNot {
		whole.fit = fitOf(q.local, whole.name)
	}
	if q.consider(whole); q.query == "" || whole.Class == RoutineClass {
		return
	}
	qualifies := q.qualifier == "" || fitOf(q.qualifier, whole.name) != fitsNot || whole.owner != "" && fitOf(q.qualifier, asset.Name.String()) != fitsNot
	for i := 0; i < len(asset.Columns) && (qualifies || whole.Class == ArtifactClass); i++ {
		column, sought := &asset.Columns[i], q.local
		if !qualifies {
			sought = q.query // a field's own name has dots
		}
		if fit := fitOf(sought, column.Name); fit != fitsNot {
			q.consider(Match{columns.ID{Asset: asset.ID, Key: column.Key}, ColumnClass, column.Name, whole.name, fit})
		}
	}
}

func (q *search) consider(match Match) {
	if match.fit == fitsNot || len(q.best) == q.limit && CompareMatches(match, q.best[q.limit-1]) >= 0 {
		return
	}
	at, listed := slices.BinarySearchFunc(q.best, match, CompareMatches)
	if !listed && q.current(match) {
		q.best = slices.Insert(q.best[:min(len(q.best), q.limit-1)], at, match)
	}
}

// current reports whether a match has its names in the final state.
func (q *search) current(match Match) bool {
	entity := q.Entity(match.ID.Asset)
	if entity == nil || !entity.Defined() || entity.Gone || q.shadowed(entity) {
		return false
	}
	if match.ID.Key == columns.Rowset {
		return match.Class == ArtifactClass || entity.Name.Word() == match.name && entity.Name.Schema == match.owner
	}
	column, present := entity.ColumnByKey(match.ID.Key)
	return present && column.Name == match.name && (entity.Name.Space == facts.URN || entity.Name.Word() == match.owner)
}

// fitOf compares a name with a query in lower case.
func fitOf(query, name string) fit {
	rest := query
	for i := 0; rest != "" && len(name)-i >= len(rest); {
		r, size := rune(name[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(name[i:])
		}
		if wanted, width := utf8.DecodeRuneInString(rest); unicode.ToLower(r) == wanted {
			rest = rest[width:]
		}
		i += size
	}
	if rest != "" {
		return fitsNot
	}
	switch at := strings.Index(strings.ToLower(name), query); {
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
