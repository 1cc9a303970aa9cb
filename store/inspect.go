package store

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// Inspection is the state of a home.
type Inspection struct {
	OK     bool             `json:"ok"`
	Store  string           `json:"store"`
	Schema int              `json:"schema"`
	Bytes  int64            `json:"bytes"`
	Rows   map[string]int64 `json:"rows"`
	// Orphans counts, for each link that is broken, the rows that lack their other end.
	Orphans  map[string]int64 `json:"orphans"`
	Blobs    int              `json:"blobs"`
	BadBlobs []string         `json:"bad_blobs"`
	// Notes are what is amiss, and yet leaves the revisions whole.
	Notes []string `json:"notes"`
}

// link says that a column names a row of another table, in the same workspace.
type link struct {
	table, column, parent, key string
	optional                   bool
}

var links = []link{
	{"source_files", "ingestion_id", "ingestion_runs", "ingestion_id", false},
	{"statements", "file_id", "source_files", "file_id", false},
	{"diagnostics", "file_id", "source_files", "file_id", false},
	{"operations", "statement_id", "statements", "statement_id", false},
	{"operation_assets", "operation_id", "operations", "operation_id", false},
	{"operation_assets", "asset_id", "assets", "asset_id", false},
	{"asset_aliases", "asset_id", "assets", "asset_id", false},
	{"edges", "source_id", "assets", "asset_id", false},
	{"edges", "target_id", "assets", "asset_id", false},
	{"edges", "statement_id", "statements", "statement_id", false},
	{"edges", "run_id", "analysis_runs", "run_id", false},
	{"column_usages", "asset_id", "assets", "asset_id", false},
	{"column_references", "asset_id", "assets", "asset_id", false},
	{"column_derivations", "target_column_id", "column_references", "column_id", false},
	{"column_derivations", "statement_id", "statements", "statement_id", false},
	{"column_derivations", "run_id", "analysis_runs", "run_id", false},
	{"column_derivations", "workspace_id", "column_analysis", "workspace_id", false},
	{"column_dependencies", "source_column_id", "column_references", "column_id", false},
	{"column_dependencies", "derivation_id", "column_derivations", "derivation_id", false},
	{"column_analysis", "run_id", "analysis_runs", "run_id", false},
	{"artifact_version", "artifact_id", "artifact", "id", false},
	{"artifact_version", "file_id", "source_files", "file_id", false},
	{"artifact_reference", "from_version_id", "artifact_version", "id", false},
	{"artifact_reference", "target_artifact_id", "artifact", "id", true},
	{"artifact_reference", "target_version_id", "artifact_version", "id", true},
	{"xsd_namespace", "version_id", "artifact_version", "id", false},
}

func (w *writer) orphans(l link) int64 {
	return w.count(fmt.Sprintf(`SELECT count(*) FROM %s c ANTI JOIN %s p ON c.workspace_id = p.workspace_id AND c.%s = p.%s WHERE c.%[3]s IS NOT NULL OR NOT %[5]t`,
		quoted(l.table), l.parent, l.column, l.key, l.optional))
}

// Inspect reads the whole store, at whatever schema it has, and changes nothing.
func (s *Store) Inspect(ctx context.Context) (found Inspection, err error) {
	err = s.batch(ctx, ctx, readOnly, with(ctx, func(w *writer) error {
		found, err = s.inspect(w)
		return err
	}))
	return found, err
}

func (s *Store) inspect(w *writer) (found Inspection, err error) {
	found = Inspection{Store: s.File(), Schema: w.schema(), Bytes: s.size(), Rows: map[string]int64{}, Orphans: map[string]int64{}}
	for _, table := range w.texts(`SELECT table_name FROM duckdb_tables() WHERE NOT temporary AND schema_name = 'main'`) {
		found.Rows[table], _ = w.fingerprint(table, "true")
	}
	all := slices.Clone(links)
	for _, table := range w.ownedTables() {
		all = append(all, link{table, "workspace_id", "workspaces", "workspace_id", false})
	}
	for _, l := range all {
		if found.Rows[l.table] == 0 {
			continue
		}
		if count := w.orphans(l); count > 0 {
			found.Orphans[l.table+"."+l.column+" → "+l.parent] = count
		}
	}
	named := w.namedBlobs()
	found.Blobs = len(named)
	if found.BadBlobs, err = s.badBlobs(w.ctx, named); err != nil {
		return found, err
	}
	found.OK, found.Notes = len(found.Orphans)+len(found.BadBlobs) == 0, s.notes(w, found.Schema)
	return found, nil
}

func (s *Store) size() int64 {
	if info, err := os.Stat(s.File()); err == nil {
		return info.Size()
	}
	return 0
}

// notes does not fail the inspection for what no command can mend, as that would rule out all later backups.
func (s *Store) notes(w *writer, schema int) (notes []string) {
	// A file comes back with its branch, and its records count again.
	if count := w.orphans(link{"llm_records", "file_id", "source_files", "file_id", true}); count > 0 {
		notes = append(notes, fmt.Sprintf("requests to a model whose file is not in the store now: %d", count))
	}
	if schema < 4 {
		return notes
	}
	for _, workspace := range w.workspaces() {
		w.own(workspace.ID)
		note := func(what, id string, err error) {
			if err != nil {
				notes = append(notes, fmt.Sprintf("%s %s of %s cannot be restored, as %v", what, ShortID(id), workspace.Name, err))
			}
		}
		archives, err := s.archives(w)
		if err != nil {
			notes = append(notes, err.Error())
		}
		for _, archive := range archives {
			if archive.InJournal {
				_, err := s.openArchive(w, archive.ID, false)
				note("the journal's copy of archive", archive.ID, err)
			}
			_, err := s.openArchive(w, archive.ID, true)
			note("the second copy of archive", archive.ID, err)
		}
		for _, id := range w.texts(`SELECT recovery_id FROM temporary_recovery WHERE workspace_id = $1`) {
			_, _, err := w.openTemporary(id)
			note("swept file", id, err)
		}
	}
	return notes
}
