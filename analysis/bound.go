package analysis

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Bound is a step's facts, with what is worked out from them on demand.
// Snapshots share it for as long as the step needs no new binding.
type Bound struct {
	*facts.Facts

	collapsed, indexed sync.Once
	flows              []flow
	index              *stepIndex
}

// flow is what reaches one output of a step, with CTEs and subqueries collapsed.
type flow struct {
	target columns.Slot
	inputs []columns.Dependency
	status columns.Status
}

// few is how many symbols or outputs a step can have and still be searched one by one.
const few = 256

func (b *Bound) flowTo(target columns.Slot) flow { return b.collapse(target, nil) }

func (b *Bound) collapse(target columns.Slot, known map[columns.Slot]columns.Derivations) flow {
	inputs, status := b.Derivations.CollapseWith(known, target, b.Physical)
	return flow{target, inputs, status}
}

// outputs returns the flows into physical columns and into a bare query's result, by target.
func (b *Bound) outputs() []flow {
	b.collapsed.Do(func() {
		var known map[columns.Slot]columns.Derivations
		for i, derivation := range b.Derivations {
			target := derivation.Target
			if i > 0 && b.Derivations[i-1].Target == target {
				continue
			}
			owner := b.Symbols[target]
			if owner.Kind == facts.ColumnSymbol || owner.Kind == facts.WildcardSymbol {
				owner = b.Symbols[owner.Parent]
			}
			if owner.Kind != facts.AssetSymbol && owner.Kind != facts.ResultSymbol {
				continue
			}
			if len(b.flows) == few {
				known = map[columns.Slot]columns.Derivations{}
			}
			if known != nil {
				b.shortenWaysFrom(target, known)
			}
			b.flows = append(b.flows, b.collapse(target, known))
		}
	})
	return b.flows
}

// shortenWaysFrom collapses a target's own inputs. In a long routine, each statement would else walk back through all before it.
func (b *Bound) shortenWaysFrom(target columns.Slot, known map[columns.Slot]columns.Derivations) {
	for _, derivation := range b.Derivations.Of(target) {
		for _, input := range derivation.Inputs {
			if !b.Physical(input.Source) && known[input.Source] == nil {
				reaching := b.collapse(input.Source, known)
				known[input.Source] = columns.Derivations{{Inputs: reaching.inputs, Status: reaching.status}}
			}
		}
	}
}

// output returns the flow into one of the outputs. That into anything else is empty.
func (b *Bound) output(target columns.Slot) flow {
	if i, found := slices.BinarySearchFunc(b.outputs(), target, func(f flow, target columns.Slot) int { return cmp.Compare(f.target, target) }); found {
		return b.flows[i]
	}
	return flow{}
}

// stepIndex spares each question about a large step a search through all of it.
type stepIndex struct {
	slots map[columns.ID]columns.Slot
	// references go by the origin of their symbol.
	references map[columns.Slot][]facts.Reference
	// reached lists the outputs by each of their inputs.
	reached func() map[columns.Slot][]flow
}

// large returns nil for a step that is not.
func (b *Bound) large() *stepIndex {
	if len(b.Symbols) <= few {
		return nil
	}
	b.indexed.Do(func() {
		b.index = &stepIndex{map[columns.ID]columns.Slot{}, map[columns.Slot][]facts.Reference{}, sync.OnceValue(b.outputsByInput)}
		for i := len(b.Symbols) - 1; i >= 0; i-- {
			b.index.slots[b.Symbols[i].ID] = columns.Slot(i)
		}
		for _, reference := range b.References {
			origin := b.origin(reference.Symbol)
			b.index.references[origin] = append(b.index.references[origin], reference)
		}
	})
	return b.index
}

func (b *Bound) outputsByInput() map[columns.Slot][]flow {
	reached := map[columns.Slot][]flow{}
	for _, output := range b.outputs() {
		for _, input := range output.inputs {
			if listed := reached[input.Source]; len(listed) == 0 || listed[len(listed)-1].target != output.target {
				reached[input.Source] = append(listed, output)
			}
		}
	}
	return reached
}

// slotOf returns the step's symbol for a physical column or asset.
func (b *Bound) slotOf(id columns.ID) columns.Slot {
	if index := b.large(); index != nil {
		if slot, has := index.slots[id]; has {
			return slot
		}
		return columns.NoSlot
	}
	for i := range b.Symbols {
		if symbol := &b.Symbols[i]; symbol.ID.Key == id.Key && symbol.ID.Asset == id.Asset {
			return columns.Slot(i)
		}
	}
	return columns.NoSlot
}

// referencesTo yields those whose symbol has an origin.
func (b *Bound) referencesTo(origin columns.Slot) iter.Seq[facts.Reference] {
	return func(yield func(facts.Reference) bool) {
		candidates, index := b.References, b.large()
		if index != nil {
			candidates = index.references[origin]
		}
		for _, reference := range candidates {
			if (index != nil || b.origin(reference.Symbol) == origin) && !yield(reference) {
				return
			}
		}
	}
}

// outputsNear returns at least the outputs that a column, or any part of an asset, reaches.
func (b *Bound) outputsNear(id columns.ID) []flow {
	if index := b.large(); index != nil && id.Key != columns.Rowset {
		return index.reached()[b.slotOf(id)]
	}
	return b.outputs()
}
