// Package assist asks a language model about SQL that cannot be proved, and
// believes nothing of the reply that the source does not bear out. It runs only
// on the user's word: the analysis never calls it.
package assist

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/assist/provider"
	"forge-lsp/store"
)

// Assistant serves one workspace.
type Assistant struct {
	Store *store.Store
	Root  string
	// Transport is nil for the real network.
	Transport http.RoundTripper
}

// Reads reports whether a file can be asked about.
func (Assistant) Reads(file *analysis.File) bool { return readable(file) }

// Question is about some lines of a saved file.
type Question struct {
	Path string
	// Lines with no End stand for the statement at their Start.
	Lines Lines
	Task  Task
	// Profile may be empty if there is only one.
	Profile string
}

// Request is a question that is ready to be sent.
type Request struct {
	Question
	To      provider.Profile
	Message provider.Message
	allowed provider.Permissions
	excerpt *excerpt
}

// Refusal returns why the request would not be sent, or nil.
func (r *Request) Refusal() error { return r.To.Refusal(r.Message, r.allowed) }

// Prepare sends and stores nothing. saved is the workspace as it is on disk.
func (a Assistant) Prepare(ctx context.Context, saved *analysis.Snapshot, question Question) (*Request, error) {
	profile, err := a.profile(ctx, question.Profile)
	if err != nil {
		return nil, err
	}
	settings, err := a.Store.Settings(ctx, a.Root)
	if err != nil {
		return nil, err
	}
	r := &Request{Question: question, To: profile, allowed: provider.Permissions{External: settings.ExternalLLM, FullSource: settings.AllowFullSource}}
	if r.excerpt, err = newExcerpt(saved, question.Path, question.Lines, profile.MaxSourceBytes, profile.Key()); err != nil {
		return nil, err
	}
	r.Lines = r.excerpt.lines
	r.Message, err = question.Task.message(r.excerpt)
	return r, err
}

func (a Assistant) profile(ctx context.Context, name string) (provider.Profile, error) {
	profiles, err := a.Store.Profiles(ctx, a.Root)
	var names []string
	for _, profile := range profiles {
		if names = append(names, profile.Name); profile.Name == name || name == "" && len(profiles) == 1 {
			return profile, err
		}
	}
	if err == nil && names == nil {
		err = errors.New("this workspace has no profile, so model assistance is off; add one with: forge-lsp assist profile add NAME --url URL --model MODEL")
	} else if err == nil {
		err = fmt.Errorf("choose a profile with --profile; this workspace has: %s", strings.Join(names, ", "))
	}
	return provider.Profile{}, err
}

// Ask sends a request, checks the reply, and records both. A provider's failure is no error, but the record's outcome.
func (a Assistant) Ask(ctx context.Context, r *Request) (store.Record, error) {
	if err := r.Refusal(); err != nil {
		return store.Record{}, err
	}
	release, err := a.Store.Active(ctx)
	if err != nil {
		return store.Record{}, err
	}
	defer release()
	record := store.Record{
		Task: r.Task.Name, Outcome: store.Pending, Provider: r.To.Provider, Model: r.To.Model, StartLine: r.Lines.Start,
		PromptHash: r.Task.promptHash(), PromptVersion: promptVersion,
		Provenance: r.excerpt.file.Provenance(), EndLine: r.Lines.End, Profile: r.To.Name, Host: r.To.Host(), Sent: r.Message.User,
	}
	// The record comes first, so that nothing leaves without a trace.
	if err := a.Store.PutRecord(ctx, a.Root, &record); err != nil {
		return record, err
	}
	started := time.Now()
	reply, err := r.To.Send(ctx, r.Message, r.allowed, a.Transport)
	record.Seconds, record.Usage, record.Reply = time.Since(started).Seconds(), reply.Usage, reply.Text
	if err != nil {
		record.Outcome, record.Problems = store.Failed, []string{err.Error()}
	} else {
		r.judge(reply, &record)
	}
	storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	return record, a.Store.PutRecord(storing, a.Root, &record)
}

// storePatience is how long a reply waits for a busy store, even after a cancellation.
const storePatience = 30 * time.Second

func (r *Request) judge(reply provider.Reply, record *store.Record) {
	items, err := itemsOf(reply.Text)
	if reply.Cut {
		err = errors.New("the reply was cut off at the limit on tokens")
	}
	if err != nil {
		record.Problems = []string{err.Error()}
	} else {
		_, record.Problems = r.Task.validate(r.excerpt, items)
	}
	if record.Outcome = store.Quarantined; record.Problems == nil {
		record.Outcome, record.Items = store.Validated, items
	}
}

// Items returns those of a record that passed the checks.
func Items(record store.Record) (items []Item) {
	_ = json.Unmarshal(record.Items, &items) // any other has none
	return items
}

// Merge repeats the checks of a validated record, and makes its claims count.
func (a Assistant) Merge(ctx context.Context, saved *analysis.Snapshot, id string) (store.Record, error) {
	record, err := a.Store.Record(ctx, a.Root, id)
	if err != nil {
		return record, err
	}
	claims, err := a.claimsOf(ctx, saved, record)
	if err != nil {
		return record, fmt.Errorf("nothing was merged: %w", err)
	}
	return a.Store.Merge(ctx, a.Root, record.ID, claims, saved)
}

func (a Assistant) claimsOf(ctx context.Context, saved *analysis.Snapshot, record store.Record) ([]analysis.Claim, error) {
	task, err := TaskCalled(record.Task)
	switch file := saved.File(record.Path); {
	case err != nil:
		return nil, err
	case record.Outcome != store.Validated:
		return nil, fmt.Errorf("the record is %s, and only a validated one can be merged", record.Outcome)
	case !task.Merges:
		return nil, fmt.Errorf("%s makes no claims", task.Name)
	case file == nil || file.Provenance() != record.Provenance:
		return nil, fmt.Errorf("%s has changed since the model saw it; ask again", record.Path)
	}
	profile, _ := a.profile(ctx, record.Profile) // only for its key, which was redacted if it is in the file
	e, err := newExcerpt(saved, record.Path, Lines{record.StartLine, record.EndLine}, math.MaxInt, profile.Key())
	if err != nil {
		return nil, err
	}
	claims, problems := task.validate(e, record.Items)
	if problems != nil {
		return nil, fmt.Errorf("the reply no longer passes the checks: %s", problems[0])
	} else if claims == nil {
		return nil, errors.New("the model made no claims")
	}
	for i := range claims {
		claims[i].Record = record.ID
	}
	if len(saved.WithClaims(claims).Inferences()) < len(claims) {
		return nil, errors.New("a later statement replaces or undoes this one, so it is no part of the lineage")
	}
	return claims, nil
}
