package store

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/graph"
)

// writeArtifactVersion writes one artifact of a file, with its edges as authored.
func (r *revision) writeArtifactVersion(out *rows, file *source, step analysis.Step) {
	a := file.asset(step.Symbols[step.Subject].ID.Asset)
	format := "core-json"
	if a.Kind == "element" {
		format = "jsonschema"
	}
	for _, declaration := range step.Declares {
		if declaration.Name.Space == facts.XMLNamespace {
			format = "xsd"
			out.add("xsd_namespace", declaration.Name.Local, a.artifactID, a.versionID, r.started, file.id)
		}
	}
	if strings.EqualFold(path.Ext(file.Path), ".xsd") {
		format = "xsd"
	}
	out.add("artifact_version", a.versionID, a.artifactID, a.Version, format, nullable(a.note.Title), nullable(a.note.Comment), r.started, nil, file.id)

	for i, edge := range step.Edges {
		var artifact, version string
		if edge.Resolved || edge.Near {
			target := file.asset(step.Symbols[edge.Target].ID.Asset)
			if artifact = target.artifactID; edge.Resolved && edge.To != target.name && pinned(edge.To) {
				version = target.versionID
			}
		}
		out.add("artifact_reference", hashed(a.versionID, strconv.Itoa(i)), a.versionID, edge.To, nullable(artifact), nullable(version),
			string(edge.Type), nullable(edge.Name), edge.Order, r.started, file.id)
	}
}

func pinned(reference string) bool {
	urn, _ := graph.ParseURN(reference)
	return urn.Pinned()
}

// currentArtifacts returns the current version of each logical URN.
func (r *revision) currentArtifacts() []keyed[*asset] {
	defined := slices.DeleteFunc(slices.Clone(r.assets), func(a *asset) bool { return a.Name.Space != facts.URN || !a.Defined() })
	return foremost(defined, func(a *asset) string { return a.artifactID }, func(a, b *asset) bool {
		order := graph.CompareVersions(a.Version, b.Version)
		return order > 0 || order == 0 && a.ID < b.ID
	})
}

func (r *revision) writeArtifacts(current []keyed[*asset]) {
	var (
		id        string
		createdAt time.Time
		created   = map[string]time.Time{}
	)
	r.each(`SELECT id, created_at FROM artifact WHERE workspace_id = $1`, []any{&id, &createdAt}, func() { created[id] = createdAt })
	written := outdated(&r.writer, "artifact", []string{"id", "artifact_type", "title", "description", "current_version"}, current,
		func(a *asset) [][]string {
			return [][]string{{string(a.Kind), a.note.Title, a.note.Comment, a.Version}}
		})
	addEach(&r.writer, written, func(out *rows, entry keyed[*asset]) {
		id, a := entry.key, entry.item
		name := cmp.Or(a.note.Title, a.name)
		if urn, ok := graph.ParseURN(a.name); ok && !strings.Contains(a.name, "#") && (urn.Readable() || a.note.Title == "") {
			name = urn.Name
		}
		out.add("artifact", id, a.name, string(a.Kind), name, nullable(a.note.Title), nullable(a.note.Comment), nullable(a.Version),
			cmp.Or(created[id], r.started), r.started)
	})
}
