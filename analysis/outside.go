package analysis

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/graph"
)

// What a registry or a live database holds comes in as files, in folders that
// no disk has. They are read-only, and their own problems are not reported.
const (
	RegistryFolder = "registry:"
	CatalogFolder  = config.CatalogFolder
)

// StatusOf returns the path of the file whose Problem says that a folder is out of date. While it is there, no deletion is safe.
func StatusOf(folder string) string {
	return folder + map[string]string{RegistryFolder: "/status.json", CatalogFolder: "/status.sql"}[folder]
}

// IsOutside reports whether a path is in one of those folders.
func IsOutside(path string) bool {
	return strings.HasPrefix(path, RegistryFolder+"/") || strings.HasPrefix(path, CatalogFolder+"/")
}

// Outside reports whether the document is not the workspace's own.
func (d *Document) Outside() bool { return IsOutside(d.Path) }

// reported reports whether the file only tells what is elsewhere: in a registry, or in a database's catalog.
func (f *File) reported() bool { return f.Outside() || len(f.Steps) > 0 && f.Steps[0].Yields > 0 }

// whereabouts ends the phrase for something in the file, if that is not the workspace's own.
func (f *File) whereabouts() string {
	switch {
	case strings.HasPrefix(f.Path, RegistryFolder):
		return " in the registry"
	case f.reported():
		return " in the database"
	default:
		return ""
	}
}

// whileStale returns severities in which a name that is missing is no error, if it may be in a folder that is out of date.
func (s *Snapshot) whileStale(severities map[string]config.Severity) map[string]config.Severity {
	code := string(facts.UnresolvedReference)
	if _, set := severities[code]; set || s.File(StatusOf(RegistryFolder)) == nil {
		return severities
	}
	lowered := map[string]config.Severity{code: {Severity: facts.Warning}}
	maps.Copy(lowered, severities)
	return lowered
}

// Border is where a workspace meets a registry.
type Border struct {
	// Own holds the highest version of each of its artifacts, by logical URN. It is empty where a file gives none.
	Own map[string]string
	// Wanted holds the URNs and XML namespaces, as written, that it refers to but lacks, and Tables the relations that it names, in lower case.
	Wanted, Tables map[string]bool
}

// Owns reports whether the workspace has an artifact.
func (b Border) Owns(logical string) bool {
	_, owns := b.Own[logical]
	return owns
}

// Border returns the workspace's.
func (s *Snapshot) Border() Border {
	border := Border{map[string]string{}, map[string]bool{}, map[string]bool{}}
	for file := range s.files.values() {
		if strings.HasPrefix(file.Path, RegistryFolder) {
			continue
		}
		for _, step := range file.Steps {
			for _, declaration := range step.Declares {
				if name := declaration.Name.Local; declaration.Name.Space == facts.URN && !file.Guest {
					if !border.Owns(name) || graph.CompareVersions(declaration.Outline.Version, border.Own[name]) > 0 {
						border.Own[name] = declaration.Outline.Version
					}
				}
			}
			for _, edge := range step.Edges {
				if !edge.Resolved || IsOutside(string(step.Symbols[edge.Target].ID.Asset)) { // an ID starts with its file
					border.Wanted[edge.To] = true
				}
			}
			for i := range step.Symbols {
				if symbol := &step.Symbols[i]; symbol.Kind == facts.AssetSymbol && !strings.HasPrefix(symbol.Name, graph.URNPrefix) {
					border.Tables[strings.ToLower(symbol.Name[strings.LastIndexByte(symbol.Name, '.')+1:])] = true
				}
			}
		}
	}
	return border
}

// Records returns the artifacts of some files as a registry holds them. Its error names every file that has none to give.
func (s *Session) Records(files []*File) (records []graph.Record, err error) {
	found, failures := make([][]graph.Record, len(files)), make([]error, len(files))
	Parallel(len(files), func(i int) {
		file, own := files[i], s.workspace.files[files[i].Path]
		publisher, publishes := file.Unit.(plugin.Publisher)
		switch {
		case file.Outside() || file.Guest || own == nil:
		case publishes:
			at := s.cursor(own, 0)
			at.Text = file.Text.Content
			found[i], failures[i] = publisher.Records(at)
		}
		if refusal, placed := errors.AsType[*plugin.Refusal](failures[i]); placed {
			failures[i] = fmt.Errorf("%s: %w", Location{file, refusal.Span}.Place(), refusal)
		}
	})
	for i, file := range files {
		for _, record := range found[i] {
			record.File = file.Path
			records = append(records, record)
		}
	}
	return records, errors.Join(failures...)
}
