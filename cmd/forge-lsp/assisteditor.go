package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"forge-lsp/analysis"
	"forge-lsp/assist"
	"forge-lsp/lsp"
	"forge-lsp/store"
)

// editorAssistant implements lsp.Assistant.
type editorAssistant struct {
	assist.Assistant
	// recalled is the notice as Recall last found it, or nil if there was none.
	recalled fs.FileInfo
}

func assistantsOf(opened *store.Store) func(root string) lsp.Assistant {
	return func(root string) lsp.Assistant {
		return &editorAssistant{Store: opened, Root: root}
	}
}

func (a *editorAssistant) Recall() (*lsp.Assistance, error) {
	before := a.recalled
	now, _ := os.Stat(a.Store.NoticeFile(a.Root)) // nil if there is none
	if a.recalled = now; now == nil && before == nil || now != nil && before != nil && now.ModTime().Equal(before.ModTime()) && now.Size() == before.Size() && os.SameFile(now, before) {
		return nil, nil
	}
	stored, err := a.Store.Assistance(a.Root)
	known := &lsp.Assistance{Claims: stored.Claims}
	for _, profile := range stored.Profiles {
		known.Profiles = append(known.Profiles, profile.Name)
	}
	return known, err
}

func (a *editorAssistant) Ask(ctx context.Context, saved *analysis.Snapshot, path string, line int, profile string, agree func(string) bool) (*lsp.Proposal, error) {
	request, err := a.Prepare(ctx, saved, assist.Question{Path: path, Lines: assist.Lines{Start: line}, Task: assist.Tasks[0], Profile: profile})
	if err == nil {
		err = request.Refusal()
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	if !request.To.Loopback() && !agree(fmt.Sprintf("Send lines %s of %s to %s?", request.Lines, path, request.To.Host())) {
		return nil, nil
	}
	record, err := a.Assistant.Ask(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case record.Outcome == store.Failed:
		return nil, errors.New(record.Problems[0])
	case record.Outcome == store.Quarantined:
		return nil, fmt.Errorf("the reply is quarantined as %.8s, and changes nothing: %s", record.ID, record.Problems[0])
	}
	proposal := &lsp.Proposal{Record: record.ID}
	for _, item := range assist.Items(record) {
		proposal.Claims = append(proposal.Claims, item.Claim())
	}
	return proposal, nil
}

func (a *editorAssistant) Merge(ctx context.Context, saved *analysis.Snapshot, record string) error {
	_, err := a.Assistant.Merge(ctx, saved, record)
	return err
}

func (a *editorAssistant) Unmerge(ctx context.Context, record string) error {
	_, err := a.Store.Unmerge(ctx, a.Root, record)
	return err
}
