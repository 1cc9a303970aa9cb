package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrActive means that some process is waiting for a model's reply, which it will want to store.
var ErrActive = errors.New("a request to a model is under way; try again when it has finished")

func (s *Store) activity() *flock.Flock { return flock.New(filepath.Join(s.Home, "active.lock")) }

// Active marks, for all processes, that a request to a model is under way. Deletion, backup and maintenance do not
// start until it is released, or its process ends. If one of them has started, Active waits for it.
func (s *Store) Active(ctx context.Context) (release func(), err error) {
	mark := s.activity()
	if err = os.MkdirAll(s.Home, 0o700); err == nil {
		_, err = mark.TryRLockContext(ctx, retryInterval)
	}
	if err != nil {
		return nil, fmt.Errorf("store %s: %w", s.Home, err)
	}
	return func() { _ = mark.Unlock() }, nil
}
