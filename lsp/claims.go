package lsp

import (
	"context"
	"slices"
	"sync"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/columns"
)

// Assistant asks a model about one workspace. All but Recall and Reads may be slow, and are called only on the user's word.
type Assistant interface {
	// Recall returns the profiles and merged claims, or nil if they are as it last returned them. It never waits for the store.
	Recall() (*Assistance, error)
	// Reads reports at once whether a file is one that it can ask about.
	Reads(*analysis.File) bool
	// Ask is about the statement on a line of a saved file. Before any text leaves the machine, agree must accept a sentence that says so.
	Ask(ctx context.Context, saved *analysis.Snapshot, path string, line int, profile string, agree func(string) bool) (*Proposal, error)
	Merge(ctx context.Context, saved *analysis.Snapshot, record string) error
	Unmerge(ctx context.Context, record string) error
}

// Assistance is what the user has set up and merged.
type Assistance struct {
	Profiles []string
	Claims   []analysis.Claim
}

// Proposal is a reply that passed every check.
type Proposal struct {
	Record string
	Claims []string
}

// recallInterval is how soon a command's merge, or another window's, shows here.
const recallInterval = 500 * time.Millisecond

// assistance is a workspace's part of model assistance. With no assistant it does nothing.
type assistance struct {
	assistant Assistant
	// open ends when the workspace closes.
	open  context.Context
	close context.CancelFunc
	// requests is read-locked by each request to a model, so that closing can wait until a cancelled one is recorded.
	requests sync.RWMutex
	// recalling keeps what is recalled in order.
	recalling sync.Mutex

	mu    sync.Mutex // guards the fields below
	known Assistance
	// claimed is plain with the claims, kept since it has a cache of its own.
	plain, claimed *analysis.Snapshot
}

func (w *workspace) startAssistance() {
	a := &w.assistance
	if a.open, a.close = context.WithCancel(context.Background()); w.root == "" || w.server.Assistant == nil {
		return
	}
	a.assistant = w.server.Assistant(w.root)
	w.recall()
	go func() {
		for {
			select {
			case <-a.open.Done():
				return
			case <-time.After(recallInterval):
				w.recall()
			}
		}
	}()
}

// stop cancels the requests to a model.
func (a *assistance) stop() {
	a.close()
	a.requests.Lock()
	a.requests.Unlock() //nolint:staticcheck // it only waits
}

func (w *workspace) recall() {
	a := &w.assistance
	a.recalling.Lock()
	defer a.recalling.Unlock()
	known, err := a.assistant.Recall()
	if err != nil {
		w.server.Log.Warn("model assistance is off", "error", err)
	}
	if known == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.plain != nil && !slices.Equal(known.Claims, a.known.Claims) {
		w.stale.note(analysis.Ripples{Dependents: true})
	}
	a.known, a.plain, a.claimed = *known, nil, nil
}

// withClaims adds the merged claims to a snapshot.
func (a *assistance) withClaims(snapshot *analysis.Snapshot) *analysis.Snapshot {
	a.mu.Lock()
	defer a.mu.Unlock()
	if snapshot != a.plain {
		a.plain, a.claimed = snapshot, snapshot.WithClaims(a.known.Claims)
	}
	return a.claimed
}

// profilesFor returns those that can be asked about a file.
func (a *assistance) profilesFor(file *analysis.File) []string {
	if a.assistant == nil || !a.assistant.Reads(file) {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.known.Profiles
}

// claims tells what a model says a relation is filled from, and fills. That is kept apart from all that is proved.
func (p *page) claims(id columns.ID) {
	if id.Key != columns.Rowset || len(p.Inferences()) == 0 {
		return
	}
	var lines []string
	for direction, label := range []string{analysis.Upstream: "Filled from", analysis.Downstream: "Fills"} {
		links := slices.DeleteFunc(p.Neighbours(id, analysis.Direction(direction)), func(link analysis.Link) bool { return link.Via != analysis.ViaModel })
		if len(links) > 0 {
			lines = append(lines, p.strong(label)+" "+some(len(links), shownNames, func(i int) string {
				return p.link(links[i].Name, p.DefinitionOf(links[i].To)) + " at " + p.link(links[i].At.Place(), links[i].At)
			})+" (inferred by a model)")
		}
	}
	if lines != nil {
		p.lines(lines)
	}
}
