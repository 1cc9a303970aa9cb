package columns

import "sort"

// Slot is an index into the symbols of one statement. Derivations hold slots
// in place of IDs because most of their columns exist only in that statement.
type Slot int32

// NoSlot is the absence of a symbol.
const NoSlot Slot = -1

// Role says how an input takes part in a derivation. Lower roles are stronger.
type Role uint8

// The roles. Those from Group to RowMembership shape all the rows of a scope,
// and are kept once, on its rowset derivation.
const (
	Value Role = iota
	ValueSelection
	Partition
	Order
	Group
	Sort
	Join
	RowFilter
	RowMembership
	Rows
)

func (r Role) String() string {
	return [...]string{
		"value", "value_selection", "partition", "order", "group",
		"sort", "join", "row_filter", "row_membership", "rowset",
	}[r]
}

// Decides reports whether the input supplies or picks the value.
func (r Role) Decides() bool { return r <= ValueSelection }

// Then returns the role of a path that takes r and then, further from the
// output, inner. Value and Rows only pass on what lies behind them.
func (r Role) Then(inner Role) Role {
	if r == Value || r == Rows && inner != Value {
		return inner
	}
	return r
}

// Category is the sort of expression behind a derivation.
type Category uint8

// The categories. The first that fits applies.
const (
	CategoryWildcard Category = iota
	CategoryRowset
	CategoryWindow
	CategoryAggregate
	CategoryRuntime
	CategoryConstant
	CategoryDirect
	CategoryCast
	CategoryCase
	CategoryExpression
)

func (c Category) String() string {
	return [...]string{
		"wildcard", "rowset", "window", "aggregate", "runtime",
		"constant", "direct", "cast", "case", "expression",
	}[c]
}

// Status says how well a fact is established. Higher is weaker.
type Status uint8

// The statuses.
const (
	Verified Status = iota
	Inferred
	Unresolved
)

func (s Status) String() string { return [...]string{"verified", "inferred", "unresolved"}[s] }

// Dependency is one input of a derivation.
type Dependency struct {
	Source Slot
	Role   Role
}

// Derivation ties one expression to one target column or marker.
type Derivation struct {
	Inputs     []Dependency
	Expression Span
	Target     Slot
	Ordinal    int32 // position among the outputs
	Branch     int32 // arm of a set operation, or action of a MERGE
	Operation  uint16
	Category   Category
	Status     Status
	// Aggregates tells a window call of an aggregate from others. Masks means that no input can be read off the result.
	Aggregates, Masks bool
}

// Derivations are those of one statement, sorted by target.
type Derivations []Derivation

// Of returns the derivations of one target.
func (all Derivations) Of(target Slot) Derivations {
	start := sort.Search(len(all), func(i int) bool { return all[i].Target >= target })
	end := start
	for end < len(all) && all[end].Target == target {
		end++
	}
	return all[start:end]
}

// Collapse follows the derivations of target through CTEs and subqueries and
// returns the physical columns and markers behind it, each role once, with the
// weakest status met on the way.
func (all Derivations) Collapse(target Slot, physical func(Slot) bool) ([]Dependency, Status) {
	return all.CollapseWith(nil, target, physical)
}

// CollapseWith is Collapse that knows shorter ways from some slots.
func (all Derivations) CollapseWith(known map[Slot]Derivations, target Slot, physical func(Slot) bool) ([]Dependency, Status) {
	var (
		found   []Dependency
		status  Status
		seen    = map[Dependency]struct{}{}
		pending = []Dependency{{target, Value}}
	)
	for next := 0; next < len(pending); next++ {
		through := pending[next]
		ways := known[through.Source]
		if ways == nil {
			ways = all.Of(through.Source)
		}
		for _, derivation := range ways {
			status = max(status, derivation.Status)
			for _, input := range derivation.Inputs {
				input.Role = through.Role.Then(input.Role)
				if _, repeated := seen[input]; repeated {
					continue
				}
				seen[input] = struct{}{}
				if physical(input.Source) {
					found = append(found, input)
				} else {
					pending = append(pending, input)
				}
			}
		}
	}
	return found, status
}
