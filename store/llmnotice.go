package store

import (
	"context"
	"database/sql"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/assist/provider"
)

// Opening DuckDB takes longer than a small command does, and may have to wait.
// So what every command and hover needs to know of model assistance is also in
// a small file, the notice. It is only a copy: each save and each upkeep write it anew if it differs.

const noticeFolder = "assist"

// Assistance is the content of a notice. A workspace with neither profiles nor claims has none.
type Assistance struct {
	Profiles []provider.Profile `json:"profiles"`
	Claims   []analysis.Claim   `json:"claims"`
}

// NoticeFile returns where the notice of the workspace at root is, if it has one.
func (s *Store) NoticeFile(root string) string {
	return filepath.Join(s.Home, noticeFolder, hash(validText(disk.Resolved(root)))+".json")
}

// Assistance reads a workspace's notice, and never opens the database.
func (s *Store) Assistance(root string) (assistance Assistance, err error) {
	file := s.NoticeFile(root)
	if info, _ := os.Stat(file); info == nil { // also in a home that is out of reach
		return assistance, nil
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &assistance)
	}
	if err != nil {
		return Assistance{}, fmt.Errorf("the merged claims cannot be read from %s, which forge-lsp index writes anew: %w", file, err)
	}
	return assistance, nil
}

func (w *writer) assistance() Assistance { return Assistance{w.profiles(), w.claims()} }

// announce must be called with the store's lock held.
func (s *Store) announce(root string, now Assistance) error {
	file := s.NoticeFile(root)
	if now.Profiles == nil && now.Claims == nil {
		return os.RemoveAll(file)
	}
	content := toJSON(now)
	if old, _ := os.ReadFile(file); string(old) == content {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(file+".tmp", []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(file+".tmp", file)
}

func (s *Store) mendNotices(ctx context.Context) error {
	return s.read(ctx, func(w *writer) (err error) {
		for _, root := range w.texts(`SELECT root FROM workspaces WHERE workspace_id IN (SELECT workspace_id FROM llm_records UNION SELECT workspace_id FROM llm_profiles)`) {
			if !w.enter(root) {
				continue
			}
			if now := w.assistance(); w.err == nil {
				err = errors.Join(err, s.announce(root, now))
			}
		}
		return err
	})
}

// changeAssistance runs change as one transaction, and then writes the notice. An error of change's own is the user's, and not the store's.
func (s *Store) changeAssistance(ctx context.Context, root string, change func(*writer) error) error {
	var refusal error
	err := s.batch(ctx, ctx, readWrite, func(connection *sql.Conn) error {
		w := newWriter(ctx, connection)
		var now Assistance
		err := w.transact(func(w *writer) error {
			w.enter(root)
			if err := change(w); err != nil && w.err == nil {
				refusal = err
				return err
			}
			w.expireRecords(time.Now())
			now = w.assistance()
			return nil
		})
		if err != nil {
			return err
		}
		return s.announce(root, now)
	})
	if refusal != nil {
		return refusal
	}
	return err
}
