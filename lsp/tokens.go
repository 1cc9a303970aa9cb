package lsp

import (
	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
)

// tokenTypes is the legend, so a class is its own token type. The default themes of VS Code and Neovim
// agree on only three groups of types: classes, functions and properties. Those go to relations, CTEs and columns.
var tokenTypes = [...]string{
	analysis.TableClass:    "class",
	analysis.ViewClass:     "interface",
	analysis.TypeClass:     "type",
	analysis.RoutineClass:  "function",
	analysis.PartClass:     "event",
	analysis.ArtifactClass: "struct",
	analysis.CTEClass:      "method",
	analysis.AliasClass:    "typeParameter",
	analysis.ColumnClass:   "property",
	analysis.VariableClass: "variable",
}

const (
	declarationModifier = 1 << iota
	modificationModifier
	readonlyModifier
)

func tokenLegend() protocol.SemanticTokensLegend {
	return protocol.SemanticTokensLegend{TokenTypes: tokenTypes[:], TokenModifiers: []string{"declaration", "modification", "readonly"}}
}

func modifiersOf(occurrence analysis.Occurrence) (modifiers uint32) {
	if occurrence.Defines {
		modifiers |= declarationModifier
	}
	if occurrence.Access.Writes() {
		modifiers |= modificationModifier
	}
	if occurrence.Class == analysis.VariableClass { // or else VS Code colours it like a column
		modifiers |= readonlyModifier
	}
	return modifiers
}

func (s *server) allTokens(params *protocol.SemanticTokensParams) (answer, error) {
	return s.within(params.TextDocument.URI, wholeFile, excerpt.tokens)
}

func (s *server) tokensInRange(params *protocol.SemanticTokensRangeParams) (answer, error) {
	return s.within(params.TextDocument.URI, params.Range, excerpt.tokens)
}

func (e excerpt) tokens() any {
	occurrences := e.Occurrences(e.path, e.span)
	data := make([]uint32, 0, 5*len(occurrences))
	var previous protocol.Position
	for _, occurrence := range occurrences {
		at := e.rangeOf(occurrence.Span)
		if at.Start.Line != at.End.Line { // a quoted name may hold a line break
			continue
		}
		if at.Start.Line != previous.Line {
			previous.Character = 0
		}
		data = append(data, at.Start.Line-previous.Line, at.Start.Character-previous.Character,
			at.End.Character-at.Start.Character, uint32(occurrence.Class), modifiersOf(occurrence))
		previous = at.Start
	}
	return &protocol.SemanticTokens{Data: data}
}
