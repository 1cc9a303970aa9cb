package artifact

import (
	"cmp"
	"crypto/sha256"
	"path"
	"strings"
	"uuid"

	"forge-lsp/graph"
)

// A registry knows artifacts by URN alone. One that has none in its file gets a URN
// that is the same in every clone, and goes by that in the workspace as well.

func derivedUUID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80
	return uuid.UUID(sum[:16]).String()
}

// memberURN is that of an entry of $defs. For a root with a UUID it is the one that Model Forge derives.
func memberURN(root, key string) string {
	segments, seed := strings.Split(root, ":"), root+"#"
	if id, err := uuid.Parse(segments[6]); err == nil && len(segments) == 7 {
		seed = string(id[:])
	}
	segments[4], segments[6] = kindElement, derivedUUID(seed+key)
	return strings.Join(segments[:7], ":")
}

func documentURN(kind, name string) string {
	return graph.URNPrefix + "platform:civitas:" + kind + ":common:" + derivedUUID(kind+"\x00"+name)
}

// logical returns the artifact's logical URN, its own or derived.
func (m *model) logical() string {
	switch root := m.file.models[0]; {
	case m != root && strings.HasPrefix(m.Name, root.Name+"#"):
		return memberURN(root.logical(), m.Key)
	case strings.HasPrefix(m.Name, graph.URNPrefix) && (!m.XSD || isURN(m.Name)):
		return m.Name
	default:
		return documentURN(m.Kind, cmp.Or(m.Namespace, m.Title, path.Base(m.Name)))
	}
}

func isURN(text string) bool {
	_, ok := graph.ParseURN(text)
	return ok
}

func (m *model) urn() string { return graph.Record{Logical: m.logical(), Version: m.Version}.URN() }
