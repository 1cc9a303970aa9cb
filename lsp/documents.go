package lsp

import (
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis/disk"
	"forge-lsp/analysis/text"
)

// document is a buffer that is open in the editor.
type document struct {
	uri      uri.URI
	language string
	text     *text.Text
	version  int32

	workspace *workspace
	path      string // within the workspace
}

// filePath returns the path of a file: URI, or "" for any other.
func filePath(written uri.URI) string {
	parsed, err := uri.Parse(string(written))
	if err != nil || parsed.Scheme() != "file" {
		return ""
	}
	return filepath.Clean(parsed.FsPath())
}

// keyOf identifies a document, however its URI is escaped.
func keyOf(written uri.URI) string {
	if file := filePath(written); file != "" {
		return file
	}
	return string(written)
}

// arrange opens a workspace for each root, closes those whose root is gone, and
// gives each document to the one that holds it. A root within another is
// part of that one, so that no file is analysed, and reported on, twice.
func (s *server) arrange() {
	var wanted []string
	for _, root := range s.roots {
		inAnother := slices.ContainsFunc(s.roots, func(other string) bool {
			_, within := disk.Relative(other, root)
			return other != "" && other != root && within
		})
		if root != "" && !inAnother && !slices.Contains(wanted, root) {
			wanted = append(wanted, root)
		}
	}
	s.workspaces = slices.DeleteFunc(s.workspaces, func(w *workspace) bool {
		if slices.Contains(wanted, w.Root) {
			return false
		}
		s.retire(w)
		return true
	})
	for _, root := range wanted {
		if !slices.ContainsFunc(s.workspaces, func(w *workspace) bool { return w.Root == root }) {
			s.workspaces = append(s.workspaces, s.openWorkspace(root, ""))
		}
	}
	for _, d := range s.documents {
		if home, _ := s.locate(filePath(d.uri)); home != d.workspace && (home != nil || d.workspace.Root != "") {
			if d.workspace.Root == "" {
				s.retire(d.workspace)
			}
			s.attach(d)
		}
	}
}

func (s *server) retire(w *workspace) {
	w.withdraw()
	s.closing.Go(w.Close)
}

// locate returns the workspace that a file is in, and its path there.
func (s *server) locate(file string) (*workspace, string) {
	for _, w := range s.workspaces {
		if path, within := w.outside.pathOf(w.Root, file); within && file != "" {
			return w, path
		}
	}
	return nil, ""
}

// attach hands a document to its workspace. One that is in none is analysed alone.
func (s *server) attach(d *document) {
	if d.workspace, d.path = s.locate(filePath(d.uri)); d.workspace == nil {
		name := keyOf(d.uri)
		if d.path = name[strings.LastIndexAny(name, `/\:`)+1:]; !s.Plugins.Claims(d.path) {
			d.path += "." + d.language
		}
		d.workspace = s.openWorkspace("", d.uri)
	}
	d.workspace.Edit(d.path, d.text.Content, d.version)
}

// textParams are those of didOpen and of didChange. The protocol package's own types would allocate five times their text.
type textParams struct {
	TextDocument struct {
		URI      uri.URI `json:"uri"`
		Version  int32   `json:"version"`
		Language string  `json:"languageId"`
		Text     string  `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range *protocol.Range `json:"range"`
		Text  string          `json:"text"`
	} `json:"contentChanges"`
}

func (s *server) didOpen(params *textParams) {
	item := params.TextDocument
	s.didClose(&protocol.DidCloseTextDocumentParams{TextDocument: protocol.TextDocumentIdentifier{URI: item.URI}})
	d := &document{uri: item.URI, language: item.Language, text: text.New(item.Text), version: item.Version}
	s.documents[keyOf(item.URI)] = d
	s.attach(d)
}

func (s *server) didChange(params *textParams) {
	d := s.documents[keyOf(params.TextDocument.URI)]
	if d == nil {
		return
	}
	for _, change := range params.ContentChanges {
		if change.Range == nil {
			d.text = text.New(change.Text)
		} else {
			start, end := s.client.offset(d.text, change.Range.Start), s.client.offset(d.text, change.Range.End)
			d.text = text.New(d.text.Content[:min(start, end)] + change.Text + d.text.Content[max(start, end):])
		}
	}
	d.version = params.TextDocument.Version
	d.workspace.Edit(d.path, d.text.Content, d.version)
}

func (s *server) didSave(params *protocol.DidSaveTextDocumentParams) {
	s.touch(params.TextDocument.URI)
	if w, path := s.locate(filePath(params.TextDocument.URI)); w != nil && w.outside.Publish != nil {
		s.closing.Go(func() { w.publish(path) })
	}
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) {
	key := keyOf(params.TextDocument.URI)
	switch d := s.documents[key]; {
	case d == nil:
	case d.workspace.Root == "":
		s.retire(d.workspace)
	default:
		d.workspace.Discard(d.path)
	}
	delete(s.documents, key)
}

func (s *server) didChangeWatchedFiles(params *protocol.DidChangeWatchedFilesParams) {
	for _, change := range params.Changes {
		s.touch(change.URI)
	}
}

func (s *server) touch(file uri.URI) {
	if w, path := s.locate(filePath(file)); w != nil {
		w.Touch(path)
	}
}

func (s *server) didChangeWorkspaceFolders(params *protocol.DidChangeWorkspaceFoldersParams) {
	for _, folder := range params.Event.Removed {
		s.roots = slices.DeleteFunc(s.roots, func(root string) bool { return root == filePath(folder.URI) })
	}
	for _, folder := range params.Event.Added {
		s.roots = append(s.roots, filePath(folder.URI))
	}
	s.arrange()
}
