package live

import (
	"context"
	"time"

	"forge-lsp/analysis"
)

// Store keeps what is saved. It may be slow: no request ever waits for Save or Tend.
type Store interface {
	// Cache returns the parses stored for a workspace, or nil.
	Cache(ctx context.Context, root string) analysis.Cache
	Save(ctx context.Context, root string, saved *analysis.Snapshot) error
	// Tend does the store's maintenance. It is called once nothing has changed for IdleAfter, and is cancelled by a save.
	Tend(ctx context.Context) error
	IdleAfter() time.Duration
}

// longestRetry bounds the pause between two tries at a save that keeps failing.
const longestRetry = 30 * time.Minute

// writeBehind stores each saved snapshot, and has the store tended when the folder falls idle, until toStore is closed.
func (f *Folder) writeBehind(ctx context.Context, store Store) {
	var (
		latest        *analysis.Snapshot
		failing, told bool
		pause         = store.IdleAfter()
		idle          = time.NewTimer(pause)
	)
	defer idle.Stop()
	save := func() {
		err := store.Save(ctx, f.Root, latest)
		if err != nil && !failing && ctx.Err() == nil {
			f.observer.Failed(err)
		}
		if failing = err != nil; !failing {
			pause = store.IdleAfter()
		}
	}
	for {
		select {
		case saved, open := <-f.toStore:
			if !open {
				if failing {
					save()
				}
				return
			}
			latest = saved
			save()
			idle.Reset(pause)
		case <-idle.C:
			if left := store.IdleAfter() - f.quietFor(); left > 0 || latest == nil {
				idle.Reset(max(left, store.IdleAfter()/10))
				continue
			}
			// The last save may have failed, or a window that was closing may have written an older one over it.
			if save(); failing {
				pause = min(2*pause, longestRetry)
				idle.Reset(pause)
			} else if err := f.tend(ctx, store); err != nil && !told {
				told = true
				f.observer.Failed(err)
			}
		}
	}
}

// tend gives way to the next save, and to the folder's closing.
func (f *Folder) tend(ctx context.Context, store Store) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f.mu.Lock()
	if f.stopTending = cancel; len(f.toStore) > 0 || f.closing {
		cancel()
	}
	f.mu.Unlock()
	if err := store.Tend(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

func (f *Folder) interruptTending(closing bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closing = f.closing || closing; f.stopTending != nil {
		f.stopTending()
	}
}

func (f *Folder) quietFor() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Since(f.changedAt)
}
