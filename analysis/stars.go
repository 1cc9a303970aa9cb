package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Star is a * with the columns that it stands for, in order.
type Star struct {
	Location
	Columns []string
	// Open means that there may be more.
	Open bool
	// idle means that it is in a subquery whose columns nothing can name, as after EXISTS.
	idle bool
}

// StarAt returns the star that the cursor touches, or nil.
func (s *Snapshot) StarAt(path string, offset int32) *Star {
	for site := range s.File(path).sitesTouching(facts.Span{Start: offset, End: offset}) {
		for _, star := range site.stars() {
			if star.Span.Touches(offset) {
				return &star
			}
		}
	}
	return nil
}

// expansion is what a step's facts say about one star.
type expansion struct {
	span    facts.Span
	read    []columns.Slot
	outputs []columns.Derivation
}

func (s Site) stars() []Star {
	step := s.Step()
	var expansions []*expansion
	byEnd := map[int32]*expansion{}
	at := func(span facts.Span) *expansion {
		if span.End != span.Start+1 || s.Locate(span).Text() != "*" {
			return nil
		}
		if byEnd[span.End] == nil {
			byEnd[span.End] = &expansion{span: span}
			expansions = append(expansions, byEnd[span.End])
		}
		return byEnd[span.End]
	}
	for _, r := range step.References {
		if star := at(r.Span); star != nil && r.Access == facts.ReadStar {
			star.read = append(star.read, r.Symbol)
		}
	}
	for _, derivation := range step.Derivations {
		at(step.Symbols[derivation.Target].Definition) // a star over a value reads no column
		if star := byEnd[derivation.Expression.End]; star != nil {
			star.outputs = append(star.outputs, derivation)
		}
	}
	var stars []Star
	for _, e := range expansions {
		if len(e.read)+len(e.outputs) > 0 {
			stars = append(stars, e.star(s))
		}
	}
	return stars
}

func (e *expansion) star(site Site) Star {
	star, symbols := Star{Location: site.Locate(e.span)}, site.Step().Symbols
	for _, slot := range e.members(symbols) {
		if symbols[slot].Kind == facts.WildcardSymbol {
			star.Open = true
		} else {
			star.Columns = append(star.Columns, symbols[slot].Name)
		}
	}
	if len(e.outputs) > 0 {
		scope := symbols[e.outputs[0].Target].Parent
		star.idle = scope != columns.NoSlot && symbols[scope].Kind == facts.QuerySymbol && !symbols[scope].Defined()
	}
	return star
}

// members returns the columns that the star makes. Where they get other names, as in an INSERT, it returns those that it reads.
func (e *expansion) members(symbols []facts.Symbol) []columns.Slot {
	var made []columns.Slot
	passed, passedNames := map[columns.Slot]bool{}, map[string]bool{}
	for _, output := range e.outputs {
		if target := &symbols[output.Target]; target.Definition == e.span || target.Kind == facts.WildcardSymbol && len(e.read) == 0 {
			made = append(made, output.Target)
		}
		for _, input := range output.Inputs {
			passed[input.Source], passedNames[symbols[input.Source].Name] = true, true
		}
	}
	if len(made) > 0 && len(made) == len(e.outputs) {
		return made
	}
	// A record's field is read together with the stored column behind it.
	return slices.DeleteFunc(e.read, func(slot columns.Slot) bool { return !passed[slot] && passedNames[symbols[slot].Name] })
}
