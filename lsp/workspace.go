package lsp

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/analysis/live"
	"forge-lsp/analysis/text"
)

// workspace is a folder, or a lone document, as the client sees it. It
// implements live.Observer.
type workspace struct {
	*live.Folder
	server     *server
	root       string
	lone       uri.URI
	stale      *refresher
	names      analysis.Directory
	outside    Outside
	languages  Languages
	assistance assistance
	// publishing keeps saves in order on their way to the registry.
	publishing sync.Mutex

	// mu guards the fields below, and keeps notifications in order.
	mu        sync.Mutex
	announced *analysis.Snapshot
	published map[string][]protocol.Diagnostic
	// versions are those of the buffers in announced.
	versions  map[string]int32
	withdrawn bool
	// showing means that the client shows a progress bar, at this percentage.
	showing, indexed bool
	percentage       uint32
}

func (s *server) openWorkspace(root string, lone uri.URI) *workspace {
	w := &workspace{server: s, root: root, lone: lone, stale: &refresher{server: s}, announced: &analysis.Snapshot{}, published: map[string][]protocol.Diagnostic{}}
	if root != "" && s.client.progress {
		go w.offerProgress()
	}
	if root != "" && s.Outside != nil {
		var err error
		if w.outside, err = s.Outside(root); err != nil {
			w.outside = Outside{Feeds: []live.Feed{live.Unusable{Cause: err, Directory: root}}}
		}
	}
	w.startAssistance()
	w.languages = s.languagesOf(root)
	w.Folder = live.Open(root, w.languages.Plugins, s.Store, w.outside.Feeds, w)
	return w
}

// Close stops the workspace, and asks nothing more of the client.
func (w *workspace) Close() {
	w.stale.stop()
	w.assistance.stop()
	if w.Folder.Close(); w.languages.Close != nil {
		w.languages.Close()
	}
}

func (w *workspace) uriOf(path string) uri.URI {
	if w.root == "" {
		return w.lone
	}
	return uri.File(w.outside.fileOf(w.root, path))
}

func (c client) offset(in *text.Text, at protocol.Position) int32 {
	return in.Offset(text.Position{Line: int(at.Line), Column: int(at.Character)}, c.unit)
}

func (c client) rangeOf(location analysis.Location) protocol.Range {
	return (&ruler{text: location.File.Text, unit: c.unit}).rangeOf(location.Span)
}

func (w *workspace) location(location analysis.Location) protocol.Location {
	return protocol.Location{URI: w.uriOf(location.File.Path), Range: w.server.client.rangeOf(location)}
}

func (w *workspace) locations(locations []analysis.Location) []protocol.Location {
	converted := make([]protocol.Location, len(locations))
	for i, location := range locations {
		converted[i] = w.location(location)
	}
	return converted
}

// Updated publishes the diagnostics that have changed, in open files and others alike, and notes what else is out of date.
func (w *workspace) Updated(snapshot *analysis.Snapshot, versions map[string]int32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.withdrawn {
		return
	}
	changed := snapshot.ChangedSince(w.announced)
	w.askForProjects(changed)
	// A buffer that joins may come from a workspace that has just cleared its diagnostics, ours with them.
	for path := range versions {
		if _, known := w.versions[path]; !known && w.published[path] != nil && !slices.Contains(changed, path) {
			changed = append(changed, path)
		}
	}
	for _, path := range changed {
		params := protocol.PublishDiagnosticsParams{Diagnostics: w.diagnostics(snapshot.Diagnostics(path))}
		version, open := versions[path]
		// An edit always gets an answer, as the editor has moved the old ranges on its own.
		now, before := snapshot.File(path), w.announced.File(path)
		_, wasOpen := w.versions[path]
		edited := open && now != nil && (!wasOpen || before == nil || now.Document != before.Document)
		if old := w.published[path]; !edited && (len(old)+len(params.Diagnostics) == 0 || reflect.DeepEqual(old, params.Diagnostics)) {
			continue
		}
		if params.URI = w.uriOf(path); open {
			params.Version = protocol.NewOptional(version)
		}
		if w.published[path] = params.Diagnostics; len(params.Diagnostics) == 0 {
			delete(w.published, path)
		}
		w.server.notify("textDocument/publishDiagnostics", &params)
	}
	w.stale.note(snapshot.RipplesSince(w.announced, changed, maps.Keys(versions)))
	w.announced, w.versions = snapshot, maps.Clone(versions)
}

func (w *workspace) diagnostics(found []analysis.Diagnostic) []protocol.Diagnostic {
	converted := make([]protocol.Diagnostic, len(found))
	for i, d := range found {
		converted[i] = protocol.Diagnostic{
			Range: w.server.client.rangeOf(d.Location), Severity: protocol.DiagnosticSeverity(d.Severity),
			Code: protocol.String(d.Code), Source: protocol.NewOptional("forge-lsp"), Message: protocol.String(d.Message),
		}
		for _, related := range d.Related {
			converted[i].RelatedInformation = append(converted[i].RelatedInformation,
				protocol.DiagnosticRelatedInformation{Location: w.location(related.Location), Message: related.Message()})
		}
	}
	return converted
}

// withdraw clears everything that the workspace has published, for good.
func (w *workspace) withdraw() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.withdrawn = true
	for path := range w.published {
		w.server.notify("textDocument/publishDiagnostics", &protocol.PublishDiagnosticsParams{URI: w.uriOf(path), Diagnostics: []protocol.Diagnostic{}})
	}
}

// Failed tells the user of a failure, once.
func (w *workspace) Failed(err error) {
	if _, told := w.server.reported.LoadOrStore(err.Error(), true); !told {
		w.server.Log.Error(err.Error())
		w.server.notify("window/showMessage", &protocol.ShowMessageParams{
			Type: protocol.MessageTypeWarning, Message: "forge-lsp carries on from memory. " + err.Error(),
		})
	}
}

func (w *workspace) token() protocol.String {
	return protocol.String(fmt.Sprintf("forge-lsp/index/%p", w))
}

// offerProgress asks the client for a progress bar. Indexing does not wait for the reply.
func (w *workspace) offerProgress() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if _, err := w.server.connection.Call(ctx, "window/workDoneProgress/create", &protocol.WorkDoneProgressCreateParams{Token: w.token()}, nil); err != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.showing = true
	w.progress(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: "Indexing " + filepath.Base(w.root), Percentage: new(w.percentage)})
	if w.indexed {
		w.progress(&protocol.WorkDoneProgressEnd{Kind: "end"})
	}
}

func (w *workspace) progress(value any) {
	if encoded, err := protocol.Marshal(value); err == nil && w.showing {
		w.server.notify("$/progress", &protocol.ProgressParams{Token: w.token(), Value: encoded})
	}
}

// Indexing moves the progress bar, in steps of a twentieth.
func (w *workspace) Indexing(done, total int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if percentage := uint32(100 * done / max(total, 1)); percentage >= w.percentage+5 {
		w.percentage = percentage
		w.progress(&protocol.WorkDoneProgressReport{Kind: "report", Message: new(fmt.Sprintf("%d/%d files", done, total)), Percentage: &percentage})
	}
}

// Indexed ends the progress bar.
func (w *workspace) Indexed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.indexed = true
	w.progress(&protocol.WorkDoneProgressEnd{Kind: "end"})
}
