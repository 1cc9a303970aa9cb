package store

import (
	"forge-lsp/analysis"
	"forge-lsp/columns"
)

func (w *writer) claims() (claims []analysis.Claim) {
	for _, record := range w.records("outcome = 'merged'") {
		claims = append(claims, record.Claims...)
	}
	return claims
}

// keepAssistance is the last step of a save: it brings what rests on a model into line with the files.
func (s *Store) keepAssistance(w *writer, root string, saved *analysis.Snapshot) {
	var rows int
	w.each(`SELECT (SELECT count(*) FROM llm_records WHERE workspace_id = $1) + (SELECT count(*) FROM llm_profiles WHERE workspace_id = $1)`, []any{&rows}, func() {})
	var now Assistance
	if rows > 0 {
		// A record outlasts its file, which may only be on another branch.
		w.exec(`UPDATE llm_records SET file_id = f.file_id FROM (
				SELECT record_id, f.file_id FROM llm_records r LEFT JOIN source_files f ON f.workspace_id = $1 AND f.relative_path = (r.details ->> 'path')
				WHERE r.workspace_id = $1 AND r.file_id IS DISTINCT FROM f.file_id
			) f WHERE llm_records.record_id = f.record_id`)
		if now = w.assistance(); now.Claims != nil {
			w.writeClaims(saved.WithClaims(now.Claims).Inferences())
		}
	}
	if w.err == nil {
		w.err = s.announce(root, now)
	}
}

// writeClaims leaves an llm operation and an inferred edge for each claim that holds, and no others.
// The joins keep out any whose file or assets the store does not have yet; the save that brings them makes up for that.
func (w *writer) writeClaims(holding []analysis.Inference) {
	w.exec(`CREATE OR REPLACE TEMP TABLE holding (record TEXT, path TEXT, hash TEXT, start_byte INTEGER,
		source_database TEXT, source TEXT, target_database TEXT, target TEXT, kind TEXT, confidence DOUBLE, warnings TEXT)`)
	for _, i := range holding {
		w.addShared("holding", i.Record, i.Path, i.Hash, i.Step().Span.Start, i.From.Database(), i.From.Name.String(), i.To.Database(), i.To.Name.String(),
			i.Operation, i.Confidence, warningsOf(i.Record))
	}
	w.exec(`CREATE OR REPLACE TEMP TABLE claimed AS
		SELECT DISTINCT ON (operation_id) statement_id, f.file_id, a.asset_id AS source_id, b.asset_id AS target_id, h.kind, confidence, warnings,
			left(sha256(concat_ws(chr(31), statement_id, record, a.asset_id, b.asset_id, h.kind)), 32) AS operation_id
		FROM holding h
		JOIN source_files f ON (f.workspace_id, f.relative_path, f.content_hash) = ($1, h.path, h.hash)
		JOIN statements s ON (s.workspace_id, s.file_id, s.start_byte) = ($1, f.file_id, h.start_byte)
		JOIN assets a ON (a.workspace_id, a.database, a.canonical_name) = ($1, source_database, source)
		JOIN assets b ON (b.workspace_id, b.database, b.canonical_name) = ($1, target_database, target)
		WHERE (NOT a.temporary OR (a.metadata ->> 'job') = h.path) AND (NOT b.temporary OR (b.metadata ->> 'job') = h.path)
		ORDER BY operation_id, confidence`)
	const stored = `SELECT operation_id FROM operations WHERE workspace_id = $1 AND method = 'llm'`
	w.deleteOperations(stored + ` EXCEPT SELECT operation_id FROM claimed`)
	missing := w.texts(`SELECT operation_id FROM claimed EXCEPT ` + stored)
	if missing == nil {
		return
	}
	w.stage("missing", missing)
	const from = ` FROM claimed WHERE operation_id IN (FROM missing)`
	w.exec(`INSERT INTO operations SELECT $1, operation_id, statement_id, kind, 'llm', confidence, warnings` + from)
	w.exec(`INSERT INTO operation_assets SELECT $1, operation_id, unnest([target_id, source_id]), unnest(['output', 'input'])` + from)
	w.exec(`INSERT INTO edges SELECT $1, left(sha256(concat_ws(chr(31), operation_id, source_id, target_id)), 32), source_id, target_id, kind, 'llm', confidence, $2,
		operation_id, statement_id, file_id, (SELECT run_id FROM column_analysis WHERE workspace_id = $1)`+from, columns.Inferred.String())
}

// warningsOf also ties an operation to its record.
func warningsOf(record string) string {
	return toJSON([]string{"claimed by a model in record " + record})
}

func (w *writer) deleteOperations(query string, arguments ...any) {
	ids := w.texts(query, arguments...)
	for _, table := range []string{"edges", "operation_assets", "operations"} {
		w.deleteWhere(table, "operation_id", ids)
	}
}
