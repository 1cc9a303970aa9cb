package lsp

import (
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
)

// A hint pushes the text aside, so its label is short. The rest goes into its tooltip.
const (
	hintLength  = 40
	tooltipRoom = 200
)

func (s *server) inlayHints(params *protocol.InlayHintParams) (answer, error) {
	return s.within(params.TextDocument.URI, params.Range, func(e excerpt) any {
		found := e.Hints(e.path, e.span)
		hints := make([]protocol.InlayHint, len(found))
		for i, hint := range found {
			hints[i] = inlayHint(hint)
			hints[i].Position = e.position(hint.Offset)
		}
		return hints
	})
}

func inlayHint(hint analysis.Hint) (converted protocol.InlayHint) {
	fitting, length := 0, 0
	for ; fitting < len(hint.Names); fitting++ {
		if length += utf8.RuneCountInString(hint.Names[fitting]); length > hintLength && fitting > 0 {
			break
		}
		length += len(", ")
	}
	label := hintText(hint, fitting, hintLength)
	if full := hintText(hint, tooltipRoom, longestName); full != label {
		converted.Tooltip = &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: full}
	}
	if hint.Kind == analysis.TargetHint {
		converted.Label, converted.Kind, converted.PaddingRight = protocol.String(label+":"), protocol.InlayHintKindParameter, new(true)
	} else {
		converted.Label, converted.Kind, converted.PaddingLeft = protocol.String(label), protocol.InlayHintKindType, new(true)
	}
	return converted
}

func hintText(hint analysis.Hint, names, nameLength int) string {
	text := some(len(hint.Names), names, func(i int) string { return oneLine(hint.Names[i], nameLength) })
	if hint.Open {
		text += ", …"
	}
	return text
}
