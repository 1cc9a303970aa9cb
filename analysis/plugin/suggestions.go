package plugin

import (
	"cmp"
	"container/heap"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"forge-lsp/analysis/facts"
)

// SuggestionKind is the sort of a suggestion.
type SuggestionKind uint8

// The kinds of suggestion.
const (
	SuggestColumn SuggestionKind = iota
	SuggestRelation
	SuggestLocal // a CTE, an alias or a node
	SuggestSchema
	SuggestFunction
	SuggestVariable
	SuggestType
	SuggestJoin
	SuggestArtifact
	SuggestValue
	SuggestKeyword
)

// Suggestion is something that may stand at a cursor.
type Suggestion struct {
	// Text is what is written. Label, if set, is shown in its place.
	Text, Label, Detail string
	// Name, if set, is what the user would type to get it, in place of Text.
	Name string
	Kind SuggestionKind
	// Rank orders equally good matches, lowest first. Within a rank, columns keep their order.
	Rank int
	// Exists, if set, is asked only of the suggestions that would be shown.
	Exists func() bool

	misfit, order int
}

// Suggestions gathers those that fit what has been typed.
type Suggestions struct {
	// Near asks for what Typed may be a misspelling of, and not the start of.
	Near bool
	// Span is what a suggestion replaces, and Typed the name in it so far.
	Span  facts.Span
	Typed string
	// Partial means that there would be others once more is typed.
	Partial bool

	found []Suggestion
}

// Fits reports whether Add would keep a suggestion with this name.
func (s *Suggestions) Fits(name string) bool { return s.misfit(name) >= 0 }

func (s *Suggestions) misfit(name string) int {
	if !s.Near {
		return Match(s.Typed, name)
	}
	limit := min(3, len(s.Typed)/2)
	if max(len(name)-len(s.Typed), len(s.Typed)-len(name)) > limit {
		return -1
	}
	if distance := levenshtein.ComputeDistance(strings.ToLower(s.Typed), strings.ToLower(name)); distance <= limit {
		return distance
	}
	return -1
}

// Add keeps a suggestion if it fits.
func (s *Suggestions) Add(suggestion Suggestion) {
	suggestion.Name, suggestion.order = cmp.Or(suggestion.Name, suggestion.Text), len(s.found)
	if suggestion.misfit = s.misfit(suggestion.Name); suggestion.misfit >= 0 {
		s.found = append(s.found, suggestion)
	}
}

// Best returns at most limit suggestions, the best first. With Near, they are all equally near.
func (s *Suggestions) Best(limit int) (best []Suggestion) {
	ranked := make(ranking, len(s.found))
	for i := range s.found {
		ranked[i] = &s.found[i]
	}
	best = slices.Grow(best, min(limit, len(ranked)))
	listed := make(map[string]bool, cap(best))
	for heap.Init(&ranked); len(ranked) > 0; {
		next := heap.Pop(&ranked).(*Suggestion)
		if len(best) == limit || s.Near && len(best) > 0 && next.misfit > best[0].misfit {
			s.Partial = true
			break
		}
		if !listed[next.Text] && (next.Exists == nil || next.Exists()) {
			listed[next.Text], best = true, append(best, *next)
		}
	}
	return best
}

// ranking is a heap, since few of very many are shown.
type ranking []*Suggestion

func (r ranking) Len() int      { return len(r) }
func (r ranking) Swap(i, j int) { r[i], r[j] = r[j], r[i] }
func (r *ranking) Push(x any)   { *r = append(*r, x.(*Suggestion)) }

func (r *ranking) Pop() (last any) {
	last, *r = (*r)[len(*r)-1], (*r)[:len(*r)-1]
	return last
}

func (r ranking) Less(i, j int) bool {
	a, b := r[i], r[j]
	if order := cmp.Or(a.misfit-b.misfit, a.Rank-b.Rank, int(a.Kind)-int(b.Kind)); order != 0 {
		return order < 0
	}
	if a.Kind == SuggestColumn || a.Kind == SuggestValue || a.Text == b.Text {
		return a.order < b.order
	}
	return a.Text < b.Text
}

// Match says how well typed abbreviates a name, whatever their case: 0 if the name starts
// with it, 1 if one of its words does, 2 if its letters come in order from the start of a word, and else -1.
func Match(typed, name string) int {
	if len(typed) > len(name) {
		return -1
	}
	if strings.EqualFold(name[:len(typed)], typed) {
		return 0
	}
	first := -1
	for i := 0; i+len(typed) <= len(name); i++ {
		if lower(name[i]) != lower(typed[0]) || !startsWord(name, i) {
			continue
		}
		if strings.EqualFold(name[i:i+len(typed)], typed) {
			return 1
		}
		if first < 0 {
			first = i
		}
	}
	for i := first; i >= 0 && i < len(name); i++ {
		if lower(name[i]) == lower(typed[0]) {
			if typed = typed[1:]; typed == "" {
				return 2
			}
		}
	}
	return -1
}

func lower(c byte) byte {
	if c >= 'A' && c <= 'Z' {
		return c | 0x20
	}
	return c
}

func startsWord(name string, i int) bool {
	return i == 0 || strings.IndexByte("_ .:-#/", name[i-1]) >= 0 || lower(name[i]) != name[i] && lower(name[i-1]) == name[i-1]
}
