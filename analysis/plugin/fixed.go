package plugin

import "forge-lsp/analysis/facts"

// Fixed returns the unit of a file whose facts need no look-up, such as one that
// holds settings. It caches nothing, so its plugin's Decode parses again.
func Fixed(source Source, found *facts.Facts, traits Traits) Unit {
	unit := &fixed{found: found, traits: traits}
	unit.steps = []Step{{Span: facts.Span{End: int32(len(source.Text))}, Binder: unit}}
	return unit
}

type fixed struct {
	found  *facts.Facts
	traits Traits
	steps  []Step
}

func (f *fixed) Steps() []Step                 { return f.steps }
func (f *fixed) Traits() Traits                { return f.traits }
func (f *fixed) Encode(buffer []byte) []byte   { return append(buffer, 0) }
func (f *fixed) Bind(string, Env) *facts.Facts { return f.found }
func (f *fixed) In(Setting, Unit) Unit         { return f }
