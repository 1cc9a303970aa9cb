package script

import (
	"fmt"
	"strings"

	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/tree"
)

// libpg_query's PL/pgSQL parser gives no positions, rejects valid code and can
// abort the process. So the statements around the SQL are read here.

// maxNesting bounds the recursion over a body.
const maxNesting = 500

// walker reads PL/pgSQL. After its first problem it is at the end of the tokens.
type walker struct {
	code
	lex.Tokens
	at, depth int
	problem   *Problem
}

func walkProcedural(source code) *Body {
	w := walker{code: source}
	w.Reset(source.text)
	body := &Body{Procedural: true}
	for ; w.Is(w.at, "#"); w.at += 3 {
		if w.Is(w.at+1, "variable_conflict") {
			body.Conflict = w.Name(w.at + 2)
		}
	}
	if label := w.label(); w.Is(w.at, "declare", "begin") {
		body.Steps = []*Instruction{w.block(label)}
	} else {
		w.fail()
	}
	if w.accept(";"); w.at < w.Len() {
		w.fail()
	}
	body.Problem = w.problem
	return body
}

func (w *walker) fail() {
	if w.problem == nil {
		w.problem = &Problem{Span: w.span(w.Span(min(w.at, w.Len()-1))), Message: "syntax error at end of the body"}
		if token, _, _ := strings.Cut(lex.Clip(w.Raw(w.at), lex.MaxName), "\n"); w.at < w.Len() {
			w.problem.Message = fmt.Sprintf(`syntax error at or near "%s"`, token)
		}
	}
	w.at = w.Len()
}

func (w *walker) accept(run ...string) bool {
	start := w.at
	w.at = w.Accept(w.at, run...)
	return w.at > start
}

func (w *walker) expect(run ...string) {
	for _, keyword := range run {
		if !w.accept(keyword) {
			w.fail()
		}
	}
}

func (w *walker) name() Name {
	if !w.IsName(w.at) && w.At(w.at).Kind != lex.Parameter {
		w.fail()
		return Name{}
	}
	w.at++
	return Name{w.Name(w.at - 1), w.span(w.Span(w.at - 1))}
}

func (w *walker) dotted() Dotted {
	parts := Dotted{w.name()}
	for w.Is(w.at, ".") && w.IsName(w.at+1) {
		w.at++
		parts = append(parts, w.name())
	}
	return parts
}

func (w *walker) targets() []Dotted {
	targets := []Dotted{w.dotted()}
	for w.accept(",") {
		targets = append(targets, w.dotted())
	}
	return targets
}

func (w *walker) label() (label string) {
	if w.accept("<<") {
		label = w.name().Text
		w.expect(">>")
	}
	return label
}

// until returns the first of some keywords, or else the end of the statement.
func (w *walker) until(keywords ...string) int {
	end := w.at
	for end < w.Len() && !w.Is(end, ";") && (!w.Is(end, keywords...) || w.Is(end-1, ".")) {
		end = w.Over(end)
	}
	return min(end, w.Len())
}

// expressionFrom parses from a byte offset up to a token, and moves on to that.
func (w *walker) expressionFrom(start int32, end int) *Fragment {
	last := max(start, w.At(end-1).End)
	if end <= w.at && start >= w.At(w.at).Start || strings.TrimSpace(w.text[start:last]) == "" {
		w.fail()
		return nil
	}
	fragment := w.fragment("SELECT ", w.text[start:last], start, end-w.at+1)
	w.at = end
	return fragment
}

func (w *walker) expression(terminators ...string) *Fragment {
	return w.expressionFrom(w.At(w.at).Start, w.until(terminators...))
}

func (w *walker) expressions(terminators ...string) []*Fragment {
	terminators = append(terminators, ",")
	list := []*Fragment{w.expression(terminators...)}
	for w.accept(",") {
		list = append(list, w.expression(terminators...))
	}
	return list
}

// assigned reads the value after := or =, which the lexer may have joined to a sign.
func (w *walker) assigned(terminators ...string) *Fragment {
	if w.accept(":"); !strings.HasPrefix(w.Raw(w.at), "=") {
		w.fail()
		return nil
	}
	return w.expressionFrom(w.At(w.at).Start+1, w.until(terminators...))
}

func (w *walker) isAssignment(i int) bool {
	return strings.HasPrefix(w.Raw(i), "=") || w.Is(i, ":") && strings.HasPrefix(w.Raw(i+1), "=")
}

func (w *walker) query(terminators ...string) *Fragment {
	first, end := w.at, w.until(terminators...)
	if end == first {
		w.fail()
		return nil
	}
	w.at = end
	return w.fragment("", w.Range(first, end).Of(w.text), w.At(first).Start, end-first)
}

func (w *walker) block(label string) *Instruction {
	block := &Instruction{Op: OpBlock, Span: w.span(w.Span(w.at)), Label: label}
	for w.at < w.Len() && !w.Is(w.at, "begin") {
		if !w.accept("declare") {
			block.Variables = append(block.Variables, w.declaration())
		}
	}
	w.expect("begin")
	block.Steps = w.instructions()
	if w.accept("exception") {
		for w.accept("when") {
			w.at = w.until("then")
			w.expect("then")
			block.Arms = append(block.Arms, Arm{Steps: w.instructions()})
		}
	}
	w.expect("end")
	w.endLabel(label)
	return block
}

func (w *walker) endLabel(label string) {
	if label != "" && w.Spells(w.at, label) {
		w.at++
	}
}

func (w *walker) declaration() Variable {
	v := Variable{Name: w.name()}
	if w.accept("alias", "for") {
		v.Type, v.Suffix = w.dotted(), "alias"
	} else if w.accept("cursor") || w.accept("scroll", "cursor") || w.accept("no", "scroll", "cursor") {
		if end := w.Over(w.at); w.accept("(") {
			for w.at < end-1 {
				v.Parameters = append(v.Parameters, w.name())
				for w.at < end-1 && !w.accept(",") {
					w.at = w.Over(w.at)
				}
			}
			w.expect(")")
		}
		if !w.accept("is") {
			w.expect("for")
		}
		v.Suffix, v.Initial = "cursor", w.query()
	} else {
		w.accept("constant")
		if v.Type = w.dotted(); w.accept("%") {
			v.Suffix = w.name().Text
		}
		for w.at < w.Len() && !w.Is(w.at, ";", "default") && !w.isAssignment(w.at) {
			if w.Is(w.at, "[", "array") && v.Suffix != "type" {
				v.Suffix = "["
			}
			w.at = w.Over(w.at)
		}
		if w.accept("default") {
			v.Initial = w.expression()
		} else if w.isAssignment(w.at) {
			v.Initial = w.assigned()
		}
	}
	w.expect(";")
	return v
}

// instructions reads up to the word that ends a list of them.
func (w *walker) instructions() (list []*Instruction) {
	if w.depth++; w.depth > maxNesting && w.problem == nil {
		w.fail()
		w.problem.Kind, w.problem.Message = TooLarge, fmt.Sprintf("the body nests more than %d levels deep", maxNesting)
	}
	for w.at < w.Len() && (!w.Is(w.at, "end", "else", "elsif", "elseif", "when", "exception") || w.isAssignment(w.at+1)) {
		if instruction := w.instruction(); instruction != nil {
			list = append(list, instruction)
		}
		w.expect(";")
	}
	w.depth--
	return list
}

func (w *walker) instruction() *Instruction {
	label := w.label()
	i := &Instruction{Span: w.span(w.Span(w.at)), Label: label}
	switch {
	case w.assignment(i):
	case w.Is(w.at, "declare", "begin"):
		return w.block(label)
	case w.accept("if"):
		w.choose(i, "elsif", "elseif")
		w.expect("end", "if")
	case w.accept("case"):
		if !w.Is(w.at, "when") {
			i.Others = []*Fragment{w.expression("when")}
		}
		w.expect("when")
		w.choose(i, "when")
		w.expect("end", "case")
	case w.Is(w.at, "loop", "while", "for", "foreach"):
		w.loop(i)
	case w.accept("exit") || w.accept("continue"):
		if i.Op, w.at = OpEvaluate, w.until("when"); w.accept("when") {
			i.Values = []*Fragment{w.expression()}
		}
	case w.accept("return"):
		w.returns(i)
	case w.accept("raise"):
		w.raise(i)
	case w.accept("assert"):
		i.Op, i.Values = OpEvaluate, w.expressions()
	case w.accept("perform"):
		i.Op, i.Query = OpRun, w.expression()
	case w.Is(w.at, "execute"):
		i.Op = OpRun
		w.dynamic(i)
	case w.Is(w.at, "get") && (w.Is(w.at+1, "diagnostics") || w.Is(w.at+2, "diagnostics")):
		for i.Op, w.at = OpAssign, w.until("diagnostics"); w.Is(w.at, "diagnostics", ","); w.at = w.until(",") {
			w.at++
			i.Targets = append(i.Targets, w.dotted())
		}
	case w.accept("open"):
		if i.Op, i.Cursor = OpOpen, w.dotted(); w.accept("for") || w.accept("scroll", "for") || w.accept("no", "scroll", "for") {
			w.source(i)
		} else {
			w.cursorArguments(i)
		}
	case w.accept("fetch"):
		i.Op, w.at = OpRun, max(w.at, w.until("into")-1)
		i.Cursor = w.dotted()
		w.expect("into")
		i.Targets = w.targets()
	case w.Is(w.at, "null", "move", "close", "commit", "rollback"):
		w.at = w.until()
		return nil
	default:
		w.statement(i)
	}
	return i
}

// assignment reports whether it read one. It comes first because a variable may be named like a keyword.
func (w *walker) assignment(i *Instruction) bool {
	end := w.at + 1
	for w.Is(end, "[") || w.Is(end, ".") && w.IsName(end+1) {
		if end = w.Over(end); w.Is(end-1, ".") {
			end++
		}
	}
	if !w.isAssignment(end) || !w.IsName(w.at) && w.At(w.at).Kind != lex.Parameter {
		return false
	}
	first := w.at
	i.Op, i.Targets = OpAssign, []Dotted{w.dotted()}
	if w.at < end { // only an element changes, so the old value is an input too
		w.at = first
		i.Values = []*Fragment{w.expressionFrom(w.At(first).Start, end)}
	}
	i.Values = append(i.Values, w.assigned())
	return true
}

func (w *walker) choose(i *Instruction, another ...string) {
	i.Op = OpChoose
	for more := true; more; {
		arm := Arm{Test: w.expression("then")}
		w.expect("then")
		arm.Steps = w.instructions()
		i.Arms = append(i.Arms, arm)
		if more = w.Is(w.at, another...); more {
			w.at++
		}
	}
	if w.accept("else") {
		i.Arms = append(i.Arms, Arm{Steps: w.instructions()})
	}
}

func (w *walker) loop(i *Instruction) {
	i.Op = OpLoop
	switch {
	case w.accept("while"):
		i.Others = []*Fragment{w.expression("loop")}
	case w.accept("foreach"):
		i.Targets, w.at = w.targets(), w.until("in")
		w.expect("in", "array")
		i.Values = []*Fragment{w.expression("loop")}
	case w.accept("for"):
		i.Targets = w.targets()
		w.expect("in")
		w.accept("reverse")
		dots, end := w.at, w.until("loop")
		for dots < end && !strings.HasPrefix(w.text[w.At(dots).Start:], "..") {
			dots = w.Over(dots)
		}
		switch {
		case dots < end:
			upper := w.At(dots).Start + 2
			i.Declares, i.Values = true, []*Fragment{w.expressionFrom(w.At(w.at).Start, dots)}
			if i.Values = append(i.Values, w.expressionFrom(upper, w.until("by", "loop"))); w.accept("by") {
				i.Values = append(i.Values, w.expression("loop"))
			}
		case w.IsName(w.at) && !w.Is(w.at, "select", "values", "execute") && (w.at+1 == end || w.Is(w.at+1, "(") && w.Over(w.at+1) == end):
			i.Declares, i.Cursor = true, w.dotted()
			w.cursorArguments(i)
		default:
			w.source(i, "loop")
		}
	}
	w.expect("loop")
	i.Steps = w.instructions()
	w.expect("end", "loop")
	w.endLabel(i.Label)
}

func (w *walker) cursorArguments(i *Instruction) {
	if !w.accept("(") {
		return
	}
	for more := true; more; more = w.accept(",") {
		if w.IsName(w.at) && w.Is(w.at+1, "=>") {
			w.at += 2
		} else if w.IsName(w.at) && w.Is(w.at+1, ":") {
			w.at++
			i.Others = append(i.Others, w.assigned(",", ")"))
			continue
		}
		i.Others = append(i.Others, w.expression(",", ")"))
	}
	w.expect(")")
}

// source reads a query, or an EXECUTE that yields one.
func (w *walker) source(i *Instruction, terminators ...string) {
	if w.Is(w.at, "execute") {
		w.dynamic(i, terminators...)
	} else {
		i.Query = w.query(terminators...)
	}
}

func (w *walker) dynamic(i *Instruction, terminators ...string) {
	w.at++
	first := w.at
	terminators = append(terminators, "into", "using")
	i.Dynamic = &Dynamic{Text: w.expression(terminators...)}
	if text := i.Dynamic.Text; text != nil && text.Tree != nil && w.at == first+1 {
		if constant := text.Tree.Root().Get(tree.TargetList).First().Get(tree.Val).Get(tree.Sval); constant.Exists() {
			i.Dynamic.Constant = w.unquote(w.At(first), constant.Str(tree.Sval)).statements()
		}
	}
	for {
		switch {
		case w.accept("using"):
			i.Dynamic.Using = w.expressions(terminators...)
		case w.accept("into"):
			w.accept("strict")
			i.Targets = w.targets()
		default:
			return
		}
	}
}

func (w *walker) returns(i *Instruction) {
	i.Op = OpReturn
	if w.Is(w.at, "query") && !w.Is(w.at+1, ";") {
		w.at++
		w.source(i)
		return
	}
	if i.Ends = !w.accept("next"); !w.Is(w.at, ";") {
		i.Values = []*Fragment{w.expression()}
	}
}

func (w *walker) raise(i *Instruction) {
	i.Op, i.Ends = OpEvaluate, !w.Is(w.at, "debug", "log", "info", "notice", "warning")
	if w.at = w.until(",", "using"); w.accept(",") {
		i.Values = w.expressions("using")
	}
	for more := w.accept("using"); more; more = w.accept(",") {
		w.name()
		i.Values = append(i.Values, w.assigned(","))
	}
}

// statement reads plain SQL, and takes its INTO out.
func (w *walker) statement(i *Instruction) {
	first, end := w.at, w.until()
	if w.Is(first, "create") { // which may have semicolons of its own
		splitter := lex.Splitter{Text: w.text, Offset: int(w.At(first).Start)}
		piece, _ := splitter.Next()
		end = max(end, w.Index(piece.Span.End))
	}
	if end == first {
		w.fail()
		return
	}
	span := w.Range(first, end)
	sql := []byte(span.Of(w.text))
	for into := first; into < end && !w.Is(first, "import", "create"); into++ {
		if w.Is(into, "into") && !w.Is(into-1, "insert", "merge", ".", "as") {
			w.at = into + 1
			w.accept("strict")
			i.Targets = w.targets()
			for at := w.At(into).Start; at < min(w.At(w.at-1).End, span.End); at++ {
				sql[at-span.Start] = ' '
			}
			break
		}
	}
	if w.problem == nil {
		w.at = end
	}
	i.Op, i.Query = OpRun, w.fragment("", string(sql), span.Start, end-first)
}
