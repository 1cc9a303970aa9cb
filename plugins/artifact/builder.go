package artifact

import (
	"cmp"
	"fmt"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// task is one step of an artifact.
type task struct {
	*model
	run func(*builder)
}

// builder gathers the facts of one step.
type builder struct {
	*model
	text string
	env  plugin.Env
	out  *facts.Facts
	// slots finds the first indexed symbols, once there are many.
	slots   map[columns.ID]columns.Slot
	indexed int
	// The fields below keep what would otherwise be worked out again for each path.
	records map[*shape]*record
	origins map[*model][][]placed
	outputs map[*model]map[string][]assignment
	feeders map[int][]int
}

func newBuilder(m *model, text string, env plugin.Env) *builder {
	return &builder{model: m, text: text, env: env, out: &facts.Facts{Subject: columns.NoSlot}}
}

// Bind implements plugin.Binder.
func (t *task) Bind(text string, env plugin.Env) *facts.Facts {
	b := newBuilder(t.model, text, env)
	t.run(b)
	slices.SortStableFunc(b.out.Derivations, func(x, y columns.Derivation) int { return cmp.Compare(x.Target, y.Target) })
	return b.out
}

// remembered returns the value for a key, which it works out only once.
func remembered[K comparable, V any](cache *map[K]V, key K, compute func() V) V {
	if *cache == nil {
		*cache = map[K]V{}
	}
	value, known := (*cache)[key]
	if !known {
		value = compute()
		(*cache)[key] = value
	}
	return value
}

// slotOf returns the symbol with an ID, or columns.NoSlot.
func (b *builder) slotOf(id columns.ID) columns.Slot {
	const scanLimit = 16
	symbols := b.out.Symbols
	if len(symbols) <= scanLimit {
		for i := range slices.Backward(symbols) {
			if symbols[i].ID == id {
				return columns.Slot(i)
			}
		}
		return columns.NoSlot
	}
	if b.slots == nil {
		b.slots = make(map[columns.ID]columns.Slot, cap(symbols))
	}
	for ; b.indexed < len(symbols); b.indexed++ {
		b.slots[symbols[b.indexed].ID] = columns.Slot(b.indexed)
	}
	if at, known := b.slots[id]; known {
		return at
	}
	return columns.NoSlot
}

func (b *builder) add(symbol facts.Symbol) columns.Slot {
	at := b.slotOf(symbol.ID)
	if at == columns.NoSlot {
		at, symbol.Namesake = columns.Slot(len(b.out.Symbols)), columns.NoSlot
		b.out.Symbols = append(b.out.Symbols, symbol)
	}
	return at
}

func (b *builder) symbol(asset *facts.Asset) columns.Slot {
	return b.add(facts.Symbol{ID: columns.ID{Asset: asset.ID}, Name: asset.Name.String(), Parent: columns.NoSlot})
}

func (b *builder) keyed(asset *facts.Asset, key columns.Key, name string) columns.Slot {
	return b.add(facts.Symbol{ID: columns.ID{Asset: asset.ID, Key: key}, Name: name, Kind: facts.ColumnSymbol, Parent: b.symbol(asset)})
}

// column returns the symbol of an artifact's field, which is keyed by its name.
func (b *builder) column(asset *facts.Asset, name string) columns.Slot {
	return b.keyed(asset, fieldKey(name), name)
}

// fieldKey keeps a property with an empty name from being taken for the whole artifact.
func fieldKey(name string) columns.Key { return columns.Key(cmp.Or(name, `""`)) }

func (b *builder) field(m member) columns.Slot { return b.column(m.owner.asset, m.path) }

func (b *builder) wildcard(asset *facts.Asset) columns.Slot {
	return b.add(facts.Symbol{ID: columns.ID{Asset: asset.ID, Key: columns.Wildcard}, Name: "*", Kind: facts.WildcardSymbol, Parent: b.symbol(asset)})
}

func (b *builder) refer(to columns.Slot, span facts.Span, access facts.Access, status columns.Status) {
	b.out.References = append(b.out.References, facts.Reference{Span: span, Symbol: to, Access: access, Status: status})
}

// begin makes the artifact the step's subject, and starts the operation that its derivations belong to.
func (b *builder) begin(kind string) {
	b.out.Subject = b.symbol(b.asset)
	b.out.Operations = append(b.out.Operations, facts.Operation{Kind: kind})
}

// derive fills a column in the latest operation.
func (b *builder) derive(target columns.Slot, derivation columns.Derivation) {
	derivation.Target, derivation.Operation = target, uint16(len(b.out.Operations)-1)
	slices.SortFunc(derivation.Inputs, func(x, y columns.Dependency) int {
		return cmp.Or(cmp.Compare(x.Role, y.Role), cmp.Compare(x.Source, y.Source))
	})
	derivation.Inputs = slices.Compact(derivation.Inputs)
	b.out.Derivations = append(b.out.Derivations, derivation)
	operation, owner := &b.out.Operations[derivation.Operation], b.slotOf(b.out.Symbols[target].ID.Whole())
	if !slices.Contains(operation.Outputs, owner) {
		operation.Outputs = append(operation.Outputs, owner)
	}
}

func (b *builder) report(span facts.Span, severity facts.Severity, code facts.Code, format string, arguments ...any) {
	b.out.Diagnostics = append(b.out.Diagnostics, facts.Diagnostic{Span: span, Severity: severity, Code: code, Message: fmt.Sprintf(format, arguments...)})
}
