package lsp

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

const (
	deleteCommand = "forge-lsp.deleteSafely"
	confirmation  = "Delete"
	// shownItems bounds each list of a message. The command line has them in full.
	shownItems = 20
)

func (s *server) deleting() feature {
	return feature{
		handlers: map[string]handler{
			"workspace/willDeleteFiles": decoded(s.willDeleteFiles),
			"workspace/executeCommand":  s.executeCommand,
			"forge/deletePlan":          s.deletePlan,
		},
		advertise: func(offered *protocol.ServerCapabilities) {
			offered.ExecuteCommandProvider = protocol.ExecuteCommandOptions{Commands: []string{deleteCommand}}
			offered.Workspace.FileOperations = &protocol.FileOperationOptions{
				WillDelete: protocol.FileOperationRegistrationOptions{Filters: []protocol.FileOperationFilter{{Pattern: protocol.FileOperationPattern{Glob: "**"}}}},
			}
		},
	}
}

// deletion is the argument of deleteCommand.
type deletion struct {
	URI     uri.URI `json:"uri"`
	Name    string  `json:"name"`
	Cascade bool    `json:"cascade"`
	// Previewed is the fingerprint of a plan that the user has agreed to. Without it the command asks.
	Previewed string `json:"previewed,omitzero"`
}

func (d deletion) command(title string) map[string]any {
	return map[string]any{"title": title, "command": deleteCommand, "arguments": []deletion{d}}
}

// deleteActions offers to delete the artifact that a file is, on the line of its identity.
func (v view) deleteActions(within protocol.Range) (actions []map[string]any) {
	id, found := v.ArtifactOf(v.path)
	if !found || !v.workspace.server.client.deletesFiles || v.workspace.root == "" || analysis.IsOutside(v.path) {
		return nil
	}
	if !overlaps(v.workspace.server.client.rangeOf(v.DefinitionOf(id)), within) {
		return nil
	}
	for _, cascade := range []bool{false, true} {
		title := "Delete safely"
		if cascade {
			title += ", with what nothing else holds"
		}
		wanted := deletion{URI: v.workspace.uriOf(v.path), Name: v.Name(id), Cascade: cascade}
		actions = append(actions, map[string]any{"title": title, "kind": protocol.CodeActionKindRefactor, "command": wanted.command(title)})
	}
	return actions
}

func (s *server) executeCommand(raw []byte) (answer, error) {
	var params struct {
		Command   string      `json:"command"`
		Arguments [1]deletion `json:"arguments"`
	}
	if err := json.Unmarshal(raw, &params); err != nil || params.Command != deleteCommand {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "a command needs the name and the argument that its code action or plan gave")
	}
	wanted := params.Arguments[0]
	w, path := s.locate(filePath(wanted.URI))
	if w == nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "the file is in no workspace")
	}
	return func(ctx context.Context) (any, error) {
		if err := w.deleteSafely(ctx, path, wanted); err != nil {
			s.warn("Nothing was deleted: " + err.Error())
		}
		return nil, nil
	}, nil
}

func (s *server) warn(message string) {
	s.notify("window/showMessage", &protocol.ShowMessageParams{Type: protocol.MessageTypeWarning, Message: message})
}

// checkDeletion looks at the disk again, and returns a verdict that can be carried out, or why there is none.
func (w *workspace) checkDeletion(ctx context.Context, path string, wanted deletion) (s *analysis.Snapshot, verdict analysis.Verdict, err error) {
	if err = w.Rescan(ctx); err == nil {
		s, err = await(ctx, w.Snapshot())
	}
	if err != nil {
		return nil, verdict, err
	}
	id, found := s.ArtifactOf(path)
	if !found || s.Name(id) != wanted.Name {
		return nil, verdict, errors.New(inert(path) + " no longer holds that artifact")
	}
	switch verdict = s.Verdict([]columns.ID{id}, wanted.Cascade); {
	case verdict.Outcome() != "safe":
		err = errors.New(objections(inert(s.Phrase(id)), verdict))
	case verdict.Sharing != nil:
		err = errors.New("its file also holds what would stay:" + listedPhrases(s, verdict.Sharing))
	case wanted.Previewed != "" && wanted.Previewed != fingerprint(s, verdict):
		err = errors.New("the workspace has changed since the preview")
	}
	return s, verdict, err
}

// confirmDeletion shows what a verdict deletes and keeps, and reports whether the user agrees.
func (w *workspace) confirmDeletion(ctx context.Context, s *analysis.Snapshot, verdict analysis.Verdict) (bool, error) {
	preview := "This deletes:" + listedPhrases(s, verdict.Deletes) + "\nFiles:" + listed(len(verdict.Files), func(i int) string { return verdict.Files[i].Path })
	if len(verdict.Keeps) > 0 {
		preview += "\nThis keeps:" + listed(len(verdict.Keeps), func(i int) string {
			return s.Phrase(verdict.Keeps[i].ID) + ", held by " + strings.Join(s.Holders(verdict.Keeps[i], s.Phrase), ", ")
		})
	}
	var choice *protocol.MessageActionItem
	question := &protocol.ShowMessageRequestParams{Type: protocol.MessageTypeInfo, Message: preview, Actions: []protocol.MessageActionItem{{Title: confirmation}}}
	_, err := w.server.connection.Call(ctx, "window/showMessageRequest", question, &choice)
	return err == nil && choice != nil && choice.Title == confirmation, err
}

func (w *workspace) deleteSafely(ctx context.Context, path string, wanted deletion) error {
	s, verdict, err := w.checkDeletion(ctx, path, wanted)
	if err != nil {
		return err
	}
	if wanted.Previewed != "" {
		return w.deleteFiles(ctx, verdict.Files)
	}
	if agreed, err := w.confirmDeletion(ctx, s, verdict); !agreed {
		return err
	}
	// The user may have taken a while, so the plan is checked again.
	wanted.Previewed = fingerprint(s, verdict)
	return w.deleteSafely(ctx, path, wanted)
}

// deleteFiles keeps copies, and then has the editor delete the files.
func (w *workspace) deleteFiles(ctx context.Context, files []*analysis.File) error {
	trash, err := w.server.NewTrash()
	changes := make([]map[string]any, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		var saved []byte
		if saved, err = os.ReadFile(filepath.Join(w.root, filepath.FromSlash(files[i].Path))); err == nil {
			err = trash.Keep(files[i].Path, saved)
		}
		if err == nil && string(saved) != files[i].Raw() {
			err = trash.Keep(files[i].Path+".unsaved", []byte(files[i].Raw()))
		}
		changes[i] = map[string]any{"kind": "delete", "uri": w.uriOf(files[i].Path)}
	}
	if err != nil {
		return fmt.Errorf("no copy could be kept: %w", err)
	}
	var result protocol.ApplyWorkspaceEditResult
	edit := map[string]any{"label": "Delete safely", "edit": map[string]any{"documentChanges": changes}}
	if _, err := w.server.connection.Call(ctx, "workspace/applyEdit", edit, &result); err != nil || !result.Applied {
		w.server.warn("The editor did not delete all the files. Copies are in " + string(trash))
		return nil //nolint:nilerr // some files may be gone, so this is no refusal
	}
	w.server.notify("window/showMessage", &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: "Deleted. Copies are in " + string(trash)})
	return nil
}

// inert keeps a name from becoming a link, which editors make of [text](target) even in a plain message.
func inert(text string) string { return strings.ReplaceAll(oneLine(text, 300), "](", "] (") }

func listed(count int, item func(i int) string) string {
	var text strings.Builder
	for i := range min(count, shownItems) {
		text.WriteString("\n• " + inert(item(i)))
	}
	if count > shownItems {
		fmt.Fprintf(&text, "\n• and %d more, which forge-lsp delete lists", count-shownItems)
	}
	return text.String()
}

func listedPhrases(s *analysis.Snapshot, ids []columns.ID) string {
	return listed(len(ids), func(i int) string { return s.Phrase(ids[i]) })
}

func objections(what string, verdict analysis.Verdict) string {
	if blockers := verdict.Blockers; len(blockers) > 0 {
		return "deleting " + what + " breaks:" + listed(len(blockers), func(i int) string {
			return blockers[i].Who + " (" + blockers[i].Place() + ")"
		})
	}
	return "deleting " + what + " may break:" + listed(len(verdict.Gaps), func(i int) string {
		return verdict.Gaps[i].Reason + " (" + verdict.Gaps[i].Place() + ")"
	})
}

// willDeleteFiles warns of what deleting files or folders breaks. The protocol has no way to refuse.
func (s *server) willDeleteFiles(params *protocol.DeleteFilesParams) (answer, error) {
	leaving := map[*workspace][]string{}
	for _, file := range params.Files {
		if w, path := s.locate(filePath(uri.URI(file.URI))); w != nil {
			leaving[w] = append(leaving[w], path)
		}
	}
	return func(ctx context.Context) (any, error) {
		for w, named := range leaving {
			snapshot, err := await(ctx, w.Snapshot())
			if err != nil {
				return nil, err
			}
			var paths []string
			for _, file := range snapshot.Files() {
				if slices.ContainsFunc(named, func(path string) bool { return strings.HasPrefix(file.Path+"/", path+"/") }) {
					paths = append(paths, file.Path)
				}
			}
			if verdict := w.assistance.withClaims(snapshot).FileVerdict(paths, false); verdict.Outcome() != "safe" {
				s.warn("Take care: " + objections(inert(strings.Join(named, ", ")), verdict))
			}
		}
		return nil, nil
	}, nil
}
