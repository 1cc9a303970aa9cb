package store

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// statementRows writes the rows of one statement, which may span several steps.
type statementRows struct {
	*rows
	revision          *revision
	file              *source
	id                string
	operations        int
	children          map[[2]string]int // rows so far, by parent and table
	scopedColumns     map[string]bool   // those that have a row
	step              analysis.Step
	text              string
	operationIDs      []string
	columnIDs, scoped []string // by slot
	anchor            *asset
}

func (r *revision) writeFacts(out *rows, file *source) {
	for i, d := range file.diagnostics {
		out.add("diagnostics", hashed(file.id, "diagnostics", strconv.Itoa(i)), file.id, d.Line(), d.Span.Start, d.Span.End,
			d.Severity.String(), string(d.Code), d.Message, d.Text())
	}
	var statement statementRows
	statements := 0
	for i, step := range file.Steps {
		site := analysis.Site{File: file.File, Index: i}
		if len(step.Effects) > 0 && step.Effects[0].Name.Space == facts.URN {
			r.writeArtifactVersion(out, file, step)
			continue
		}
		if statement.file == nil || step.Span != statement.step.Span {
			id := hash(r.workspace, file.id, strconv.Itoa(statements), file.Hash())
			statement = statementRows{
				rows: out, revision: r, file: file, id: id,
				children: map[[2]string]int{}, scopedColumns: map[string]bool{}, text: step.Span.Of(file.Text.Content),
			}
			statements++
			out.add("statements", id, file.id, statement.text, file.Text.Line(step.Span.Start), file.Text.Line(step.Span.End-1), step.Span.Start, step.Span.End, file.Hash())
		}
		// What later statements replaced or undid keeps its text, but is no part of the lineage.
		if statement.step = step; r.snapshot.Counts(site) {
			statement.writeOperations()
			statement.writeUsages()
			statement.writeDerivations()
		}
	}
}

func (s *statementRows) childID(parent, table string) string {
	key := [2]string{parent, table}
	s.children[key]++
	return hash(parent, table, strconv.Itoa(s.children[key]-1))
}

func (s *statementRows) assetAt(slot columns.Slot) *asset {
	return s.file.asset(s.step.Symbols[slot].ID.Asset)
}

func (s *statementRows) operationID(operation uint16) string {
	if int(operation) < len(s.operationIDs) {
		return s.operationIDs[operation]
	}
	return ""
}

func (s *statementRows) writeOperations() {
	s.operationIDs, s.anchor = nil, nil
	var warnings []string
	for _, gap := range s.step.Gaps {
		warnings = append(warnings, gap.Reason)
	}
	slices.Sort(warnings)
	inferred := map[columns.Slot]bool{}
	for _, reference := range s.step.References {
		if s.step.Symbols[reference.Symbol].Kind == facts.AssetSymbol && reference.Status == columns.Inferred && s.assetAt(reference.Symbol).Defined() {
			inferred[reference.Symbol] = true
		}
	}
	for _, operation := range s.step.Operations {
		id, method := hash(s.id, strconv.Itoa(s.operations), operation.Kind), cmp.Or(operation.Method, "parser")
		s.operations, s.operationIDs = s.operations+1, append(s.operationIDs, id)
		s.add("operations", id, s.id, operation.Kind, method, 1.0, toJSON(slices.Compact(warnings)))
		for i, slot := range slices.Concat(operation.Outputs, operation.Inputs) {
			role := "input"
			if i < len(operation.Outputs) {
				role = "output"
			}
			if s.assetAt(slot).Name.Space != facts.Part {
				s.anchor = cmp.Or(s.anchor, s.assetAt(slot))
				s.add("operation_assets", id, s.assetAt(slot).id, role)
			}
		}
		for _, output := range operation.Outputs {
			for _, input := range operation.Inputs {
				status, confidence := columns.Verified, 1.0
				if inferred[input] || inferred[output] {
					status, confidence = columns.Inferred, 0.85
				}
				source, target := s.assetAt(input).id, s.assetAt(output).id
				s.add("edges", hashed(id, source, target), source, target, operation.Kind, method, confidence, status.String(), id, s.id, s.file.id, s.revision.run)
			}
		}
	}
}

func (s *statementRows) writeUsages() {
	for _, reference := range s.step.References {
		symbol := s.step.Symbols[reference.Symbol]
		if symbol.Kind != facts.ColumnSymbol || symbol.ID.Asset == "" || reference.Access == facts.ReadRow || reference.Access == facts.WriteByPosition {
			continue
		}
		owner, operation := s.file.asset(symbol.ID.Asset), s.operationID(reference.Operation)
		span := reference.Span.Shift(s.step.Span.Start)
		s.add("column_usages", s.childID(cmp.Or(operation, s.id), "column_usages"), owner.id, owner.ColumnName(symbol.ID.Key), reference.Clause.String(),
			nullable(qualifierOf(s.text, reference.Span)), surroundings(s.text, reference.Span), reference.Status.String(),
			s.id, s.file.id, nullable(operation), span.Start, span.End)
	}
}

// reach bounds how far the text around a usage is searched, on either side.
const reach = 100

func qualifierOf(text string, name facts.Span) string {
	before, dotted := strings.CutSuffix(text[max(0, name.Start-reach):name.Start], ".")
	if !dotted {
		return ""
	}
	return before[strings.LastIndexAny(before, " \t\r\n(),.[=<>+-*/|")+1:]
}

// surroundings returns the part of its line that a usage is in.
func surroundings(text string, name facts.Span) string {
	before, after := text[max(0, name.Start-reach):name.Start], text[name.End:min(len(text), int(name.End)+reach)]
	after, _, _ = strings.Cut(after, "\n")
	return strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:] + name.Of(text) + after)
}

func (s *statementRows) writeDerivations() {
	if s.anchor == nil {
		return // with no table at all, as in SELECT 1, there is nothing to hang columns on
	}
	s.columnIDs, s.scoped = make([]string, len(s.step.Symbols)), make([]string, len(s.step.Symbols))
	for _, d := range s.step.Derivations {
		operation := s.operationID(d.Operation)
		id, coverage := s.childID(operation, "column_derivations"), "[]"
		if d.Category == columns.CategoryWildcard {
			coverage = `["unresolved_scope"]`
		} else if d.Status == columns.Unresolved {
			coverage = `["unresolved_derivation"]`
		}
		s.add("column_derivations", id, s.columnID(d.Target), d.Expression.Of(s.text), d.Category.String(), d.Status.String(),
			d.Branch, d.Ordinal, coverage, s.id, s.file.id, operation, s.revision.run)
		for i, input := range d.Inputs {
			s.add("column_dependencies", hashed(id, "column_dependencies", strconv.Itoa(i)), id, s.columnID(input.Source), input.Role.String(), i)
		}
	}
}

// columnID returns a column's ID, and the first time offers its row to column_references.
func (s *statementRows) columnID(slot columns.Slot) string {
	if s.columnIDs[slot] != "" {
		return s.columnIDs[slot]
	}
	symbol := s.step.Symbols[slot]
	owner, name, key, statement, scope := s.anchor, "", "", "", ""
	container := slot
	switch symbol.Kind {
	case facts.ColumnSymbol:
		if name, container = symbol.Name, symbol.Parent; symbol.ID.Asset != "" {
			name = s.assetAt(slot).ColumnName(symbol.ID.Key)
		}
		key = "column:" + name
	case facts.WildcardSymbol:
		name, key, container = "*", "*", symbol.Parent
	}
	if symbol.ID.Asset != "" {
		owner = s.assetAt(slot)
	} else {
		statement, scope = s.id, s.scopeOf(container)
	}
	id := hash(s.revision.workspace, owner.id, key, statement, scope, strconv.Itoa(int(symbol.Version)))
	var first bool
	if statement == "" {
		first = s.revision.columns.claim(id)
	} else {
		first, s.scopedColumns[id] = !s.scopedColumns[id], true
	}
	if s.columnIDs[slot] = id; first {
		s.add(s.revision.columns.table, id, owner.id, owner.name, name, key, scope, symbol.Version)
	}
	return id
}

func (s *statementRows) scopeOf(slot columns.Slot) string {
	if s.scoped[slot] == "" {
		prefix := "query:"
		switch s.step.Symbols[slot].Kind {
		case facts.ResultSymbol:
			prefix = "result:"
		case facts.CTESymbol:
			prefix = "cte:"
		case facts.BlockSymbol:
			prefix = "var:"
		}
		s.scoped[slot] = prefix + strconv.Itoa(s.children[[2]string{prefix}])
		s.children[[2]string{prefix}]++
	}
	return s.scoped[slot]
}
