package store

import (
	"path"
	"strconv"
	"strings"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

func (r *revision) artifactID(a *asset) string { return hash(r.workspace, "artifact", a.name) }

func (r *revision) versionID(a *asset) string { return hash(r.artifactID(a), a.Version, string(a.ID)) }

// writeArtifactVersion writes one artifact of a file, with its edges as authored.
func (r *revision) writeArtifactVersion(site analysis.Site) {
	step, fileID := site.Step(), r.fileID(site.File)
	a := r.asset(step.Symbols[step.Subject].ID.Asset)
	format := "core-json"
	if a.Kind == "element" {
		format = "jsonschema"
	}
	for _, declaration := range step.Declares {
		if declaration.Name.Space == facts.XMLNamespace {
			format = "xsd"
			r.add("xsd_namespace", declaration.Name.Local, r.artifactID(a), r.versionID(a), r.started, fileID)
		}
	}
	if strings.EqualFold(path.Ext(site.File.Path), ".xsd") {
		format = "xsd"
	}
	note := r.snapshot.Note(columns.ID{Asset: a.ID})
	r.add("artifact_version", r.versionID(a), r.artifactID(a), a.Version, format, nullable(note.Title), nullable(note.Comment), r.started, nil, fileID)

	for i, edge := range step.Edges {
		var artifact, version any
		target := r.asset(step.Symbols[edge.Target].ID.Asset)
		written, _ := graph.ParseURN(edge.To)
		if edge.Resolved {
			artifact = r.artifactID(target)
			if written.Pinned() {
				version = r.versionID(target)
			}
		} else if edge.Near {
			artifact = r.artifactID(target)
		}
		r.add("artifact_reference", hash(r.versionID(a), strconv.Itoa(i)), r.versionID(a), edge.To, artifact, version,
			string(edge.Type), nullable(edge.Name), edge.Order, r.started, fileID)
	}
}

// writeArtifacts keeps one row for each logical URN, which describes its current version.
func (r *revision) writeArtifacts() {
	current := map[string]*asset{}
	for _, a := range r.assets {
		if a.Name.Space != facts.URN || !a.Defined() {
			continue
		}
		id := r.artifactID(a)
		if rival := current[id]; rival == nil {
			current[id] = a
		} else if order := graph.CompareVersions(a.Version, rival.Version); order > 0 || order == 0 && a.ID < rival.ID {
			current[id] = a
		}
	}
	rows := make(map[string][][]string, len(current))
	for id, a := range current {
		note := r.snapshot.Note(columns.ID{Asset: a.ID})
		rows[id] = [][]string{{string(a.Kind), note.Title, note.Comment, a.Version}}
	}
	var (
		id        string
		createdAt time.Time
		created   = map[string]time.Time{}
	)
	r.each(`SELECT id, created_at FROM artifact WHERE workspace_id = $1`, []any{&id, &createdAt}, func() { created[id] = createdAt })
	written, _ := r.changedKeys("artifact", []string{"id", "artifact_type", "title", "description", "current_version"}, rows)
	for _, id := range written {
		a, row := current[id], rows[id][0]
		name := a.name
		if urn, ok := graph.ParseURN(a.name); ok && !strings.Contains(a.name, "#") && (urn.Readable() || row[1] == "") {
			name = urn.Name
		} else if row[1] != "" {
			name = row[1]
		}
		if _, known := created[id]; !known {
			created[id] = r.started
		}
		r.add("artifact", id, a.name, row[0], name, nullable(row[1]), nullable(row[2]), nullable(row[3]), created[id], r.started)
	}
}
