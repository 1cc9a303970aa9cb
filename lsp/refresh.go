package lsp

import (
	"context"
	"sync"
	"time"

	"forge-lsp/analysis"
)

const (
	// refreshPause is how long changes have to rest. One refresh makes the editor ask about every open file.
	refreshPause   = 300 * time.Millisecond
	refreshTimeout = 10 * time.Second
)

// refresher tells the client when what it shows in one file is out of date because of another.
type refresher struct {
	server *server
	// sending is held until the client has answered, so that a slow one gets no backlog.
	sending sync.Mutex

	mu      sync.Mutex // guards the fields below
	due     analysis.Ripples
	timer   *time.Timer
	stopped bool
}

// note adds the ripples of a change, and starts the pause again.
func (r *refresher) note(ripples analysis.Ripples) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.due = analysis.Ripples{Meanings: r.due.Meanings || ripples.Meanings, Dependents: r.due.Dependents || ripples.Dependents}
	switch {
	case r.due == analysis.Ripples{}:
	case r.timer == nil:
		r.timer = time.AfterFunc(refreshPause, r.send)
	default:
		r.timer.Reset(refreshPause)
	}
}

func (r *refresher) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
}

func (r *refresher) take() (due analysis.Ripples) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped {
		due, r.due = r.due, due
	}
	return due
}

func (r *refresher) send() {
	r.sending.Lock()
	defer r.sending.Unlock()
	due := r.take()
	for _, feature := range []struct {
		name  string
		stale bool
	}{{"semanticTokens", due.Meanings}, {"inlayHint", due.Meanings}, {"codeLens", due.Dependents}} {
		if !feature.stale || r.server.client.capability("workspace", feature.name, "refreshSupport") != true {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), refreshTimeout)
		if _, err := r.server.connection.Call(ctx, "workspace/"+feature.name+"/refresh", nil, nil); err != nil {
			r.server.Log.Debug("the client did not refresh", "feature", feature.name, "error", err)
		}
		cancel()
	}
}
