// Package dynamic finds the reads and writes that SQL which is put together at
// run time may have. It follows the literals of a routine along every branch,
// and decides no condition. So it proves no flow, but it can rule out a claim
// that the text gives no ground for.
package dynamic

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// Past these limits some ways through a routine are not followed, so a true claim may find no ground.
const (
	mostWays = 1024
	mostWork = 4 << 20
)

// sample keeps at most mostWays items. Which is fixed, but spread out, so that no branch loses all its ways.
func sample[T any](items []T) []T {
	if len(items) > mostWays {
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	return items[:min(len(items), mostWays)]
}

// state holds the variables on one way through a body, the latest assignment first. nil has none.
type state struct {
	name  string
	value value
	// block is set where the variable is declared.
	block  *script.Instruction
	before *state
	depth  int
}

func (s *state) get(name string) value {
	for ; s != nil; s = s.before {
		if s.name == name {
			return s.value
		}
	}
	return unknown
}

func (s *state) with(name string, v value) *state {
	return &state{name: name, value: v, before: s, depth: s.length() + 1}
}

func (s *state) length() int {
	if s == nil {
		return 0
	}
	return s.depth
}

// hidden returns the value of the outer variable that one of a block's hides.
func (s *state) hidden(block *script.Instruction, name string) value {
	for s.block != block || s.name != name {
		s = s.before
	}
	return s.before.get(name)
}

func union(lists ...[]*state) []*state {
	seen := map[*state]bool{}
	return sample(slices.DeleteFunc(slices.Concat(lists...), func(s *state) (known bool) {
		known, seen[s] = seen[s], true
		return known
	}))
}

type runner struct {
	work  int
	flows []Flow
}

// spend reports whether there is still room for some work.
func (r *runner) spend(work int) bool {
	r.work += work
	return r.work < mostWork
}

// Flows returns what one statement may read and write by dynamic SQL: a routine, a DO block, or a query whose rows psql runs.
func Flows(statement string) []Flow {
	var r runner
	for _, parsed := range script.Parse(statement, nil).Statements {
		if parsed.Body != nil {
			r.instructions(parsed.Body.Steps, []*state{nil})
		} else if parsed.Tree != nil {
			query := &script.Fragment{Parsed: parsed.Parsed, SQL: parsed.Span.Of(statement), Place: func(at int32) int32 { return parsed.Span.Start + at }}
			r.execute(query, facts.Span{Start: parsed.Span.Start, End: parsed.Span.Start + int32(len("select"))}, []*state{nil})
		}
	}
	return r.flows
}

// rows returns what an expression or query may give. A nil row is unknown.
func (r *runner) rows(fragment *script.Fragment, at *state) [][]value {
	if fragment == nil || fragment.Tree == nil || fragment.Tree.Root().Kind() != tree.SelectStmt {
		return [][]value{nil}
	}
	return expression{r, fragment}.rows(fragment.Tree.Root(), at)
}

func (r *runner) execute(fragment *script.Fragment, at facts.Span, states []*state) {
	seen := map[string]bool{}
	for _, s := range states {
		for _, sql := range slices.Concat(r.rows(fragment, s)...) {
			if whole := sql.text.String(); !seen[whole] && r.spend(64+len(whole)) {
				seen[whole] = true
				r.flows = append(r.flows, flowsOf(sql.text, at)...)
			}
		}
	}
}

func (r *runner) instructions(list []*script.Instruction, states []*state) []*state {
	for _, i := range list {
		if !r.spend(len(states)) {
			return nil
		}
		if i.Dynamic != nil && i.Dynamic.Constant == nil {
			r.execute(i.Dynamic.Text, i.Span, states)
		}
		switch i.Op {
		case script.OpBlock:
			states = r.block(i, states)
		case script.OpChoose:
			states = r.choose(i, states)
		case script.OpLoop:
			states = union(states, r.instructions(i.Steps, r.store(i, states)))
		default:
			states = r.store(i, states)
		}
		if i.Ends {
			return nil
		}
	}
	return states
}

func (r *runner) choose(choice *script.Instruction, states []*state) []*state {
	var outcomes [][]*state
	for _, arm := range choice.Arms {
		outcomes = append(outcomes, r.instructions(arm.Steps, states))
	}
	if !slices.ContainsFunc(choice.Arms, func(arm script.Arm) bool { return arm.Test == nil }) {
		outcomes = append(outcomes, states)
	}
	return union(outcomes...)
}

func (r *runner) block(block *script.Instruction, states []*state) []*state {
	for _, variable := range block.Variables {
		var declared []*state
		for _, s := range states {
			for _, row := range r.rows(variable.Initial, s) {
				declared = append(declared, &state{variable.Text, record(row), block, s, s.length() + 1})
			}
		}
		states = sample(declared)
	}
	ended := r.instructions(block.Steps, states)
	outcomes := [][]*state{ended}
	for _, handler := range block.Arms {
		outcomes = append(outcomes, r.instructions(handler.Steps, union(states, ended)))
	}
	states = union(outcomes...)
	for n, s := range states {
		for _, variable := range block.Variables {
			states[n] = states[n].with(variable.Text, s.hidden(block, variable.Text))
		}
	}
	return states
}

// store fills an instruction's targets, if it has any.
func (r *runner) store(i *script.Instruction, states []*state) (stored []*state) {
	if i.Targets == nil {
		return states
	}
	for _, s := range states {
		for _, row := range r.given(i, s) {
			next := s
			for n, target := range i.Targets {
				v := record(row)
				if len(i.Targets) > 1 {
					v = record(row[min(n, len(row)):min(n+1, len(row))])
				}
				if len(target) > 1 {
					v.name = target[1].Text
					v = value{text: hole, fields: append([]value{v}, next.get(target[0].Text).fields...)}
				}
				next = next.with(target[0].Text, v)
			}
			stored = append(stored, next)
		}
	}
	return sample(stored)
}

// given returns the rows that an instruction may store.
func (r *runner) given(i *script.Instruction, at *state) (rows [][]value) {
	switch {
	case i.Op == script.OpLoop && len(i.Values) == 1:
		for _, row := range r.rows(i.Values[0], at) {
			for _, item := range record(row).items() {
				rows = append(rows, []value{item})
			}
		}
		return rows
	case i.Op == script.OpLoop && len(i.Values) == 2:
		return r.counted(i.Values[0], i.Values[1], at)
	case len(i.Values) == 1:
		return r.rows(i.Values[0], at)
	default:
		return r.rows(i.Query, at)
	}
}

// longestCount bounds the loop whose numbers are followed one by one.
const longestCount = 100

func (r *runner) counted(from, to *script.Fragment, at *state) (rows [][]value) {
	var bounds []int
	for _, row := range slices.Concat(r.rows(from, at), r.rows(to, at)) {
		if number, err := strconv.ParseInt(record(row).text.String(), 10, 32); err == nil {
			bounds = append(bounds, int(number))
		}
	}
	if len(bounds) != 2 || slices.Max(bounds)-slices.Min(bounds) > longestCount {
		return [][]value{nil}
	}
	for n := slices.Min(bounds); n <= slices.Max(bounds) && r.spend(1); n++ {
		rows = append(rows, []value{{text: plain(strconv.Itoa(n))}})
	}
	return rows
}
