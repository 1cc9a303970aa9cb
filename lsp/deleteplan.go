package lsp

import (
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

// deletePlan is the answer to forge/deletePlan, for editors that draw their own preview.
type deletePlan struct {
	Name     string        `json:"name"`
	Verdict  string        `json:"verdict"`
	Blockers []planBlocker `json:"blockers"`
	Gaps     []planGap     `json:"gaps"`
	Deletes  []string      `json:"deletes"`
	Keeps    []planKeep    `json:"keeps"`
	Files    []uri.URI     `json:"files"`
	// Refusal says why a safe plan has no Command.
	Refusal string         `json:"refusal,omitzero"`
	Command map[string]any `json:"command,omitzero"`
}

type planBlocker struct {
	Name     string            `json:"name"`
	Via      string            `json:"via"`
	Location protocol.Location `json:"location"`
}

type planGap struct {
	Reason   string            `json:"reason"`
	Location protocol.Location `json:"location"`
}

type planKeep struct {
	Name   string   `json:"name"`
	HeldBy []string `json:"heldBy"`
}

func (s *server) deletePlan(raw []byte) (answer, error) {
	var params struct {
		TextDocument struct {
			URI uri.URI `json:"uri"`
		} `json:"textDocument"`
		Position *protocol.Position `json:"position"`
		Cascade  bool               `json:"cascade"`
	}
	if err := json.Unmarshal(raw, &params); err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	var cursor protocol.Position
	if params.Position != nil {
		cursor = *params.Position
	}
	return s.at(params.TextDocument.URI, cursor, func(v view) any {
		if ids := v.Identify(v.path, v.offset); params.Position != nil && len(ids) > 0 {
			return v.planToDelete(ids[0], params.Cascade)
		}
		if id, found := v.ArtifactOf(v.path); found {
			return v.planToDelete(id, params.Cascade)
		}
		return nil
	})
}

func (v view) planToDelete(id columns.ID, cascade bool) *deletePlan {
	verdict := v.Verdict([]columns.ID{id}, cascade)
	plan := &deletePlan{Name: v.Phrase(id), Verdict: verdict.Outcome()}
	for _, blocker := range verdict.Blockers {
		plan.Blockers = append(plan.Blockers, planBlocker{blocker.Who, blocker.Via, v.workspace.location(blocker.Location)})
	}
	for _, gap := range verdict.Gaps {
		plan.Gaps = append(plan.Gaps, planGap{gap.Reason, v.workspace.location(gap.Location)})
	}
	for _, deleted := range verdict.Deletes {
		plan.Deletes = append(plan.Deletes, v.Phrase(deleted))
	}
	for _, kept := range verdict.Keeps {
		plan.Keeps = append(plan.Keeps, planKeep{v.Phrase(kept.ID), v.Holders(kept, v.Phrase)})
	}
	for _, file := range verdict.Files {
		plan.Files = append(plan.Files, v.workspace.uriOf(file.Path))
	}
	if plan.Verdict != "safe" {
		return plan
	}
	if plan.Refusal = v.refusalToDelete(id, verdict); plan.Refusal == "" {
		path := v.DefinitionOf(id).File.Path
		plan.Command = deletion{v.workspace.uriOf(path), v.Name(id), cascade, fingerprint(v.Snapshot, verdict)}.command(confirmation)
	}
	return plan
}

// refusalToDelete says why deleteCommand cannot carry out a safe verdict, or returns "".
func (v view) refusalToDelete(id columns.ID, verdict analysis.Verdict) string {
	switch {
	case !v.IsArtifact(id):
		return "Only artifact files are deleted for you. Change anything else by hand, or with a migration."
	case verdict.Sharing != nil:
		return "Its file also holds " + v.Phrase(verdict.Sharing[0]) + ", which would stay."
	case v.workspace.root == "":
		return "The file is in no workspace folder, so what holds it is out of sight."
	case !v.workspace.server.client.deletesFiles:
		return "This editor cannot delete files for a server. Use forge-lsp delete --apply."
	}
	if root, _ := v.ArtifactOf(v.DefinitionOf(id).File.Path); root != id {
		return "It is only a part of its file. Remove it by hand."
	}
	return ""
}

// fingerprint tells one plan from another by what it deletes.
func fingerprint(s *analysis.Snapshot, verdict analysis.Verdict) string {
	hash := sha256.New()
	for _, id := range verdict.Deletes {
		_, _ = fmt.Fprintf(hash, "%q", s.Name(id)) // a hash never fails
	}
	for _, file := range verdict.Files {
		_, _ = fmt.Fprintf(hash, " %q", file.Path)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
