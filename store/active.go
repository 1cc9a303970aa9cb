package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrActive means that some process is waiting for a model's reply, which it will want to store.
var ErrActive = errors.New("a request to a model is under way; try again when it has finished")

func (s *Store) activity() *flock.Flock { return flock.New(filepath.Join(s.Home, "active.lock")) }

// alone runs work while no other deletion, backup or maintenance does, and no request to a model. Saves go on.
// Work gets an empty folder beside the database, which the next work clears if this one is killed.
func (s *Store) alone(ctx context.Context, work func(staging string) error) (err error) {
	if s.missing() {
		return s.explain(ErrEmpty)
	}
	turn, mark := flock.New(s.maintenanceLock()), s.activity()
	if err := s.await(ctx, turn.TryLockContext); err != nil {
		return s.explain(err)
	}
	defer func() { err = errors.Join(err, turn.Unlock()) }()
	if free, err := mark.TryLock(); err != nil {
		return s.explain(err)
	} else if !free {
		return ErrActive
	}
	defer func() { err = errors.Join(err, mark.Unlock()) }()
	return s.explain(staged(filepath.Join(s.Home, "maintenance.tmp"), work))
}

func (s *Store) maintenanceLock() string { return filepath.Join(s.Home, "maintenance.lock") }

// Active marks, for all processes, that a request to a model is under way. Deletion, backup and maintenance do not
// start until it is released, or its process ends. If one of them has started, Active waits for it.
func (s *Store) Active(ctx context.Context) (release func(), err error) {
	mark := s.activity()
	if err = os.MkdirAll(s.Home, 0o700); err == nil {
		_, err = mark.TryRLockContext(ctx, retryInterval)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return func() { _ = mark.Unlock() }, nil
}
