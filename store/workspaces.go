package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"forge-lsp/analysis/disk"
)

// Workspace is a root folder that the store has rows for.
type Workspace struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Root        string    `json:"root"`
	Description string    `json:"description,omitzero"`
	Files       int       `json:"files"`
	Assets      int       `json:"assets"`
	SavedAt     time.Time `json:"saved_at"`
}

// Workspaces lists them by their roots.
func (s *Store) Workspaces(ctx context.Context) (all []Workspace, err error) {
	err = s.read(ctx, func(w *writer) error {
		all = w.workspaces()
		return nil
	})
	return all, err
}

func (w *writer) workspaces() (all []Workspace) {
	var row Workspace
	w.each(`SELECT workspace_id, coalesce(name, ''), coalesce(root, ''), coalesce(description, ''),
			(SELECT count(*) FROM source_files f WHERE f.workspace_id = w.workspace_id),
			(SELECT count(*) FROM assets a WHERE a.workspace_id = w.workspace_id),
			coalesce((SELECT max(r.created_at) FROM analysis_runs r WHERE r.workspace_id = w.workspace_id), created_at, now())
		FROM workspaces w ORDER BY root`,
		[]any{&row.ID, &row.Name, &row.Root, &row.Description, &row.Files, &row.Assets, &row.SavedAt}, func() { all = append(all, row) })
	return all
}

// describe returns the writer's own workspace.
func (w *writer) describe() Workspace {
	for _, workspace := range w.workspaces() {
		if workspace.ID == w.workspace {
			return workspace
		}
	}
	return Workspace{}
}

// find enters the workspace that a user means by a folder, or else by a name or an ID.
func (w *writer) find(typed string) error {
	root, err := filepath.Abs(typed)
	if err != nil || w.enter(root) {
		return err
	}
	ids := w.texts(`SELECT workspace_id FROM workspaces WHERE ? IN (name, workspace_id, left(workspace_id, ?))`, validText(typed), shortDigits)
	switch len(ids) {
	case 0:
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			if around := w.around(root); around != "" {
				return refuse("%s is not a stored workspace, but lies within one; name that instead: %s", root, around)
			}
			return refuse("%s is not a stored workspace; run forge-lsp index there, or see forge-lsp store workspaces list", root)
		}
		return refuse("there is no workspace %q; see forge-lsp store workspaces list", typed)
	case 1:
		w.own(ids[0])
		return nil
	default:
		return refuse("more than one workspace is called %q; name it by its folder or its ID", typed)
	}
}

// around returns the root of the nearest workspace that a folder lies within, or "".
func (w *writer) around(folder string) string {
	roots := setOf(w.texts(`SELECT root FROM workspaces`))
	folder = disk.Resolved(folder)
	for parent := filepath.Dir(folder); parent != folder; folder, parent = parent, filepath.Dir(parent) {
		if roots[validText(parent)] {
			return parent
		}
	}
	return ""
}

// change is write for a workspace that must be there.
func (s *Store) change(ctx context.Context, workspace string, work func(*writer) error) error {
	if s.missing() {
		return s.explain(ErrEmpty)
	}
	return s.write(ctx, func(w *writer) error {
		if err := w.find(workspace); err != nil {
			return err
		}
		return work(w)
	})
}

// Deletion is what deleting a workspace removes.
type Deletion struct {
	Workspace Workspace        `json:"workspace"`
	Rows      map[string]int64 `json:"rows"`
	// Files counts those in its recovery folder.
	Files int `json:"recovery_files"`
	// Preview stands for all of that, and changes with any of it.
	Preview string `json:"preview"`
	// Backup is set once the workspace is deleted.
	Backup string `json:"backup,omitzero"`
}

// PreviewDeletion changes nothing.
func (s *Store) PreviewDeletion(ctx context.Context, workspace string) (deletion Deletion, err error) {
	err = s.read(ctx, func(w *writer) error {
		if err = w.find(workspace); err == nil {
			deletion, err = s.preview(w)
		}
		return err
	})
	return deletion, err
}

func (s *Store) preview(w *writer) (Deletion, error) {
	deletion := Deletion{Workspace: w.describe(), Rows: map[string]int64{}}
	var parts []string
	for _, table := range w.ownedTables() {
		rows, digest := w.fingerprint(table, "workspace_id = $1")
		if parts = append(parts, digest); rows > 0 {
			deletion.Rows[table] = rows
		}
	}
	folder, err := s.recoveryFolder(w.workspace)
	if err != nil {
		return deletion, err
	}
	files, err := regularFiles(folder)
	for _, file := range files {
		parts = append(parts, fmt.Sprint(file.Name(), file.Size()))
	}
	deletion.Files, deletion.Preview = len(files), ShortID(hash(parts...))
	return deletion, err
}

// ownedTables asks the database, so that no table of a later migration is forgotten.
func (w *writer) ownedTables() []string {
	return w.texts(`SELECT table_name FROM duckdb_columns() JOIN duckdb_tables() t USING (table_oid, table_name)
		WHERE column_name = 'workspace_id' AND NOT t.temporary AND t.database_name = current_database() AND t.schema_name = 'main' ORDER BY 1`)
}

// fingerprint reads every value of some rows, and so has DuckDB check the sum of each block that holds one.
func (w *writer) fingerprint(table, filter string) (rows int64, digest string) {
	w.each("SELECT count(*), coalesce(sum(hash(*COLUMNS(*))), 0)::TEXT FROM "+quoted(table)+" WHERE "+filter, []any{&rows, &digest}, func() {})
	return rows, digest
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// DeleteWorkspace backs up the home, and removes a workspace that has the name and is as it was previewed.
func (s *Store) DeleteWorkspace(ctx context.Context, workspace, name, preview string) (deletion Deletion, err error) {
	confirm := func(w *writer) (err error) {
		switch deletion, err = s.preview(w); {
		case err != nil:
			return err
		case name != deletion.Workspace.Name:
			return refuse("nothing was deleted: the workspace's name is %q, not %q", deletion.Workspace.Name, name)
		case preview != deletion.Preview:
			return refuse("nothing was deleted: the workspace has changed since that preview; preview it again")
		}
		return nil
	}
	err = s.alone(ctx, func(staging string) error {
		if err := s.change(ctx, workspace, confirm); err != nil {
			return err
		}
		backup, err := s.backUp(ctx, staging)
		if err != nil {
			return refuse("nothing was deleted, as there could be no backup: %w", s.explain(err))
		}
		// A save that came during the backup would not be in it.
		err = s.change(ctx, deletion.Workspace.ID, func(w *writer) error {
			if err := confirm(w); err != nil {
				return err
			}
			for _, table := range w.ownedTables() {
				w.exec("DELETE FROM " + quoted(table) + " WHERE workspace_id = $1")
			}
			return nil
		})
		if err != nil {
			return err
		}
		deletion.Backup = backup.File
		folder, err := s.recoveryFolder(deletion.Workspace.ID)
		if err != nil {
			return err
		}
		return errors.Join(os.RemoveAll(folder), os.RemoveAll(s.NoticeFile(deletion.Workspace.Root)))
	})
	return deletion, err
}
