package lsp

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"

	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
	"forge-lsp/analysis/plugin"
)

func (s *server) writing() feature {
	return feature{
		handlers: map[string]handler{
			"textDocument/completion":    decoded(s.completion),
			"textDocument/signatureHelp": decoded(s.signatureHelp),
			"textDocument/codeAction":    decoded(s.codeAction),
		},
		advertise: func(offered *protocol.ServerCapabilities) {
			offered.CompletionProvider = &protocol.CompletionOptions{TriggerCharacters: []string{".", `"`, ":"}}
			offered.SignatureHelpProvider = &protocol.SignatureHelpOptions{TriggerCharacters: []string{"(", ","}}
			offered.CodeActionProvider = protocol.Boolean(true)
		},
	}
}

// shownSuggestions bounds a completion list. The editor asks again for one that was cut off.
const shownSuggestions = 200

var completionKinds = [...]protocol.CompletionItemKind{
	plugin.SuggestColumn: protocol.CompletionItemKindField, plugin.SuggestRelation: protocol.CompletionItemKindStruct,
	plugin.SuggestLocal: protocol.CompletionItemKindInterface, plugin.SuggestSchema: protocol.CompletionItemKindModule,
	plugin.SuggestFunction: protocol.CompletionItemKindFunction, plugin.SuggestVariable: protocol.CompletionItemKindVariable,
	plugin.SuggestType: protocol.CompletionItemKindTypeParameter, plugin.SuggestJoin: protocol.CompletionItemKindSnippet,
	plugin.SuggestArtifact: protocol.CompletionItemKindReference, plugin.SuggestValue: protocol.CompletionItemKindEnumMember,
	plugin.SuggestKeyword: protocol.CompletionItemKindKeyword,
}

type completionItem struct {
	Label      string                      `json:"label"`
	Kind       protocol.CompletionItemKind `json:"kind"`
	Detail     string                      `json:"detail,omitzero"`
	SortText   string                      `json:"sortText"`
	FilterText string                      `json:"filterText"`
	TextEdit   protocol.TextEdit           `json:"textEdit"`
}

func (s *server) completion(params *protocol.CompletionParams) (answer, error) {
	return s.borrowing(params.TextDocument.URI, params.Position, func(v view, session *analysis.Session) (any, error) {
		offered := session.Complete(v.path, v.offset)
		best, replaced := offered.Best(shownSuggestions), analysis.Location{File: v.File(v.path), Span: offered.Span}
		if len(best) == 0 {
			return nil, nil
		}
		// Editors match all that stands before the cursor, an opening quote included.
		lead, _ := strings.CutSuffix(replaced.File.Text.Content[offered.Span.Start:v.offset], offered.Typed)
		items, span := make([]completionItem, len(best)), s.client.rangeOf(replaced)
		for i, suggestion := range best {
			items[i] = completionItem{
				Label: oneLine(cmp.Or(suggestion.Label, suggestion.Text), 200), Kind: completionKinds[suggestion.Kind], Detail: oneLine(suggestion.Detail, 200),
				SortText: fmt.Sprintf("%03d", i), FilterText: lead + suggestion.Name, TextEdit: protocol.TextEdit{Range: span, NewText: suggestion.Text},
			}
		}
		return map[string]any{"isIncomplete": offered.Partial, "items": items}, nil
	})
}

func (s *server) signatureHelp(params *protocol.SignatureHelpParams) (answer, error) {
	return s.borrowing(params.TextDocument.URI, params.Position, func(v view, session *analysis.Session) (any, error) {
		call := session.Signatures(v.path, v.offset)
		if len(call.Signatures) == 0 {
			return nil, nil
		}
		signatures := make([]map[string]any, len(call.Signatures))
		for i, signature := range call.Signatures {
			signatures[i] = s.client.signature(signature)
		}
		return map[string]any{"signatures": signatures, "activeSignature": call.Likeliest, "activeParameter": call.Signatures[call.Likeliest].Active}, nil
	})
}

// signature marks each parameter by its place if it can, since two may read alike.
func (c client) signature(signature plugin.Signature) map[string]any {
	byPlace := c.capability("textDocument", "signatureHelp", "signatureInformation", "parameterInformation", "labelOffsetSupport") == true
	label, parameters := signature.Name+"(", make([]map[string]any, len(signature.Parameters))
	width := func() int { return len(utf16.Encode([]rune(label))) }
	for i, parameter := range signature.Parameters {
		if i > 0 {
			label += ", "
		}
		start := width()
		if label, parameters[i] = label+parameter, map[string]any{"label": parameter}; byPlace {
			parameters[i]["label"] = [2]int{start, width()}
		}
	}
	if label += ")"; signature.Result != "" {
		label += " → " + signature.Result
	}
	return map[string]any{"label": label, "parameters": parameters, "activeParameter": signature.Active}
}
