package columns

// Passage is one way in which a physical column reaches a target.
type Passage struct {
	Source Slot
	Role   Role
	// Category is the strongest on the way for the role Value, and else that of
	// the step which has the role. It is direct, expression, aggregate or window.
	Category Category
	Masked   bool
}

// Through returns the passage that goes on, away from the output, through an input of a derivation.
func (p Passage) Through(derivation Derivation, input Dependency) Passage {
	next := Passage{input.Source, p.Role.Then(input.Role), p.Category, p.Masked || derivation.Masks}
	switch category := derivation.Category; {
	case next.Role != p.Role:
		next.Category = category
	case p.Role != Value || p.Category == CategoryAggregate:
	case category == CategoryAggregate || derivation.Aggregates:
		next.Category = CategoryAggregate
	case category != CategoryDirect:
		next.Category = CategoryExpression
	}
	return next
}

// Passages is Collapse that also says what happens to each input on its way to start.Source.
func (all Derivations) Passages(start Passage, physical func(Slot) bool) (found []Passage) {
	seen := map[Passage]bool{}
	for pending := []Passage{start}; len(pending) > 0; pending = pending[1:] {
		for _, derivation := range all.Of(pending[0].Source) {
			for _, input := range derivation.Inputs {
				next := pending[0].Through(derivation, input)
				if seen[next] {
					continue
				}
				if seen[next] = true; physical(next.Source) {
					found = append(found, next)
				} else {
					pending = append(pending, next)
				}
			}
		}
	}
	return found
}
