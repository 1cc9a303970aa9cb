package lsp

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
)

const (
	askCommand     = "forge-lsp.askModel"
	unmergeCommand = "forge-lsp.unmerge"
)

// modelRequest is the argument of both commands.
type modelRequest struct {
	URI uri.URI `json:"uri"`
	// Hash is that of the file in which Line was counted.
	Hash    string `json:"hash,omitzero"`
	Line    int    `json:"line,omitzero"`
	Profile string `json:"profile,omitzero"`
	Record  string `json:"record,omitzero"`
}

// assisting comes after deleting, whose command it passes on.
func (s *server) assisting() feature {
	return feature{
		handlers: map[string]handler{"workspace/executeCommand": s.executeModelCommand},
		advertise: func(offered *protocol.ServerCapabilities) {
			offered.ExecuteCommandProvider.Commands = append(offered.ExecuteCommandProvider.Commands, askCommand, unmergeCommand)
		},
	}
}

// modelActions offers each profile for the first dynamic SQL among some diagnostics, and to take back what was merged in a range.
func (v view) modelActions(diagnostics []analysis.Diagnostic, within protocol.Range) (actions []map[string]any) {
	offer := func(title, command string, wanted modelRequest, about ...analysis.Diagnostic) {
		wanted.URI = v.workspace.uriOf(v.path)
		actions = append(actions, map[string]any{
			"title": title, "kind": protocol.CodeActionKindQuickFix, "diagnostics": v.workspace.diagnostics(about),
			"command": map[string]any{"title": title, "command": command, "arguments": []modelRequest{wanted}},
		})
	}
	if i := slices.IndexFunc(diagnostics, func(d analysis.Diagnostic) bool { return d.Code == facts.DynamicSQL }); i >= 0 {
		for _, profile := range v.workspace.assistance.profilesFor(diagnostics[i].File) {
			d := diagnostics[i]
			offer("Ask "+profile+" what this SQL reads and writes", askCommand, modelRequest{Hash: d.File.Hash(), Line: d.Line(), Profile: profile}, d)
		}
	}
	var records []string
	for _, i := range v.workspace.assistance.withClaims(v.Snapshot).Inferences() {
		if i.Path == v.path && overlaps(v.workspace.server.client.rangeOf(i.Location()), within) && !slices.Contains(records, i.Record) {
			records = append(records, i.Record)
			offer(fmt.Sprintf("Take back the model's claims (%.8s)", i.Record), unmergeCommand, modelRequest{Record: i.Record})
		}
	}
	return actions
}

func (s *server) executeModelCommand(raw []byte) (answer, error) {
	var params struct {
		Command   string          `json:"command"`
		Arguments [1]modelRequest `json:"arguments"`
	}
	if err := json.Unmarshal(raw, &params); err != nil || params.Command != askCommand && params.Command != unmergeCommand {
		return s.executeCommand(raw)
	}
	wanted := params.Arguments[0]
	w, path := s.locate(filePath(wanted.URI))
	if w == nil || w.assistance.assistant == nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "the file is in no workspace that has a store")
	}
	return func(ctx context.Context) (any, error) {
		w.assistance.requests.RLock()
		defer w.assistance.requests.RUnlock()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(w.assistance.open, cancel)() // a shutdown does not wait for a model
		run := w.askModel
		if params.Command == unmergeCommand {
			run = w.unmerge
		}
		if message, err := run(ctx, path, wanted); err != nil && ctx.Err() == nil {
			s.warn(inert(err.Error()))
		} else if message != "" {
			s.notify("window/showMessage", &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: message})
		}
		return nil, nil
	}, nil
}

// snapshots returns what is on disk now, and what the user sees.
func (w *workspace) snapshots(ctx context.Context) (saved, current *analysis.Snapshot, err error) {
	if err := w.Rescan(ctx); err != nil {
		return nil, nil, err
	}
	both := make(chan *analysis.Snapshot, 2)
	w.Borrow(func(session *analysis.Session) {
		both <- session.Saved()
		both <- session.Current()
	})
	if saved, err = await(ctx, both); err == nil {
		current = <-both
	}
	return saved, current, err
}

// agrees reports whether the user picks a button. Closing the question is a no.
func (s *server) agrees(ctx context.Context, message, button string) bool {
	var choice *protocol.MessageActionItem
	question := &protocol.ShowMessageRequestParams{Type: protocol.MessageTypeInfo, Message: message, Actions: []protocol.MessageActionItem{{Title: button}, {Title: "Cancel"}}}
	_, err := s.connection.Call(ctx, "window/showMessageRequest", question, &choice)
	return err == nil && choice != nil && choice.Title == button
}

func (w *workspace) askModel(ctx context.Context, path string, wanted modelRequest) (message string, err error) {
	saved, current, err := w.snapshots(ctx)
	if err != nil {
		return "", err
	}
	switch onDisk, shown := saved.File(path), current.File(path); {
	case onDisk == nil || shown == nil || onDisk.Document != shown.Document:
		return "", errors.New("save the file first: a model is asked only about saved text")
	case onDisk.Hash() != wanted.Hash:
		return "", errors.New("the file has changed since that action was offered")
	}
	done := w.server.showWork(ctx, "Asking "+inert(wanted.Profile))
	proposal, err := w.assistance.assistant.Ask(ctx, saved, path, wanted.Line, wanted.Profile, func(sentence string) bool {
		return w.server.agrees(ctx, inert(sentence), "Send")
	})
	if done(); proposal == nil {
		return "", err
	}
	if len(proposal.Claims) == 0 {
		return "The model found nothing that this SQL fills from another table.", nil
	}
	var question strings.Builder
	question.WriteString("The model claims this, and the source allows it, but it is not proved:")
	for _, claim := range proposal.Claims {
		question.WriteString("\n• " + inert(claim))
	}
	if !w.server.agrees(ctx, question.String()+"\nMerge it as inferred lineage?", "Merge") {
		return fmt.Sprintf("Nothing was merged. To do that later: forge-lsp assist merge %.8s", proposal.Record), nil
	}
	// The user may have taken a while.
	if saved, _, err = w.snapshots(ctx); err == nil {
		err = w.assistance.assistant.Merge(ctx, saved, proposal.Record)
	}
	if w.recall(); err != nil {
		return "", err
	}
	return "Merged " + plural(len(proposal.Claims), "claim") + ".", nil
}

func (w *workspace) unmerge(ctx context.Context, _ string, wanted modelRequest) (message string, err error) {
	err = w.assistance.assistant.Unmerge(ctx, wanted.Record)
	if w.recall(); err != nil {
		return "", err
	}
	return fmt.Sprintf("The claims are taken back. To undo that: forge-lsp assist merge %.8s", wanted.Record), nil
}

// showWork shows that something is under way until done is called, if the client can.
func (s *server) showWork(ctx context.Context, title string) (done func()) {
	token := protocol.String(fmt.Sprintf("forge-lsp/model/%p", &title))
	send := func(value any) {
		if encoded, err := protocol.Marshal(value); err == nil {
			s.notify("$/progress", &protocol.ProgressParams{Token: token, Value: encoded})
		}
	}
	if !s.client.progress {
		return func() {}
	}
	if _, err := s.connection.Call(ctx, "window/workDoneProgress/create", &protocol.WorkDoneProgressCreateParams{Token: token}, nil); err != nil {
		return func() {}
	}
	send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: title})
	return func() { send(&protocol.WorkDoneProgressEnd{Kind: "end"}) }
}
