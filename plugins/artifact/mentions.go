package artifact

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/graph"
)

// mentionsIn returns the strings of a document that name an artifact, but are neither an identity nor a reference.
func mentionsIn(root *value, artifacts []artifact) (mentions []literal) {
	read := make([]int32, 0, 32)
	for i := range artifacts {
		read = append(read, artifacts[i].Span.Start)
		for _, r := range artifacts[i].References {
			read = append(read, r.Span.Start)
		}
	}
	slices.Sort(read)
	root.walk(func(v *value) {
		prefixed := strings.HasPrefix(v.string(), graph.URNPrefix)
		if !prefixed && (v.string() == "" || !isNodeReference(v.key)) {
			return
		}
		if _, known := slices.BinarySearch(read, v.span.Start); known {
			return
		}
		if urn, wellFormed := graph.ParseURN(v.text); wellFormed && urn.Logical != artifacts[0].Name {
			mentions = append(mentions, literal{Text: urn.Logical, Span: v.span})
		} else if !prefixed {
			mentions = append(mentions, literalOf(v))
		}
	})
	return mentions
}

func isNodeReference(key string) bool {
	if !strings.HasSuffix(key, "Ref") {
		return false
	}
	for _, field := range nodeReferences {
		if field.key == key {
			return true
		}
	}
	return false
}

// doubtMentions makes a gap of each, since whatever reads the document may follow it.
func (b *builder) doubtMentions() {
	for _, mention := range b.file.Mentions {
		b.out.Gaps = append(b.out.Gaps, facts.Gap{Span: mention.Span, Reason: "a mention of it in a place that holds no known reference", Names: []string{mention.Text}})
	}
}
