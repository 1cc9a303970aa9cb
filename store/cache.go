package store

import (
	"bytes"
	"context"
	"database/sql"
	"time"

	"github.com/klauspost/compress/s2"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/analysis/plugin"
)

// cachePatience is how long a reader waits for a busy store before it parses for itself.
const cachePatience = 300 * time.Millisecond

// Cache returns the parses stored for the workspace at root. A store that is
// missing, busy or damaged is an empty cache; Save is what reports its faults.
func (s *Store) Cache(ctx context.Context, root string) analysis.Cache {
	wait, cancel := context.WithTimeout(ctx, cachePatience)
	defer cancel()
	entries := map[string][]byte{}
	err := s.batch(ctx, wait, readOnly, func(connection *sql.Conn) error {
		var (
			key    string
			result sql.RawBytes // the driver has made a copy already
		)
		return each(ctx, connection, `
			SELECT cache_key, result FROM parse_cache WHERE cache_key IN (
				SELECT f.metadata ->> 'cache_key' FROM source_files f JOIN workspaces w USING (workspace_id) WHERE w.root = ?)`,
			[]any{validText(disk.Resolved(root))}, []any{&key, &result}, func() { entries[key] = result })
	})
	if err != nil || len(entries) == 0 {
		return nil
	}
	return func(document *analysis.Document, decode func([]byte)) {
		packed, found := entries[s.cacheKey(document)]
		if !found {
			return
		}
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		if encoded, err := s2.Decode((*buffer)[:cap(*buffer)], packed); err == nil {
			*buffer = encoded
			decode(encoded)
		}
	}
}

func (s *Store) cacheKey(document *analysis.Document) string {
	const settings = "{}" // no setting affects a parse
	return hash(s.ParserVersion+plugin.VersionOf(document.Plugin), document.Hash(), document.Path, document.Plugin.Name(), settings)
}

// moveCacheKeys is for the files whose other rows stay.
func (r *revision) moveCacheKeys(files []*source) {
	if len(files) == 0 {
		return
	}
	r.exec(`CREATE TEMP TABLE moved (file_id TEXT, old_key TEXT, new_key TEXT)`)
	for _, file := range files {
		r.addShared("moved", file.id, file.stored.cacheKey, file.cacheKey)
	}
	r.exec(`UPDATE source_files SET metadata = replace(metadata, old_key, new_key)
		FROM moved WHERE workspace_id = $1 AND moved.file_id = source_files.file_id`)
}

// writeCache stores the parses that are missing, and drops those that files have outgrown.
func (r *revision) writeCache(files []*source, outgrown []*storedFile) {
	if len(outgrown) > 0 {
		r.exec(`CREATE TEMP TABLE outgrown (cache_key TEXT, content_hash TEXT)`)
		for _, old := range outgrown {
			r.addShared("outgrown", old.cacheKey, old.hash)
		}
		// Another workspace may have the same file.
		r.exec(`DELETE FROM parse_cache WHERE cache_key IN (SELECT cache_key FROM outgrown
			EXCEPT SELECT metadata ->> 'cache_key' FROM source_files SEMI JOIN outgrown USING (content_hash))`)
	}
	stored := setOf(r.texts(`SELECT cache_key FROM parse_cache`))
	addEach(&r.writer, files, func(out *rows, file *source) {
		if stored[file.cacheKey] || file.Unit == nil {
			return
		}
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		if *buffer = file.Unit.Encode((*buffer)[:0]); len(*buffer) > 0 {
			// Packed here, an entry stays small all the way through DuckDB, and is unpacked on the core that needs it.
			out.addShared("parse_cache", file.cacheKey, pack(*buffer))
		}
	})
}

func pack(encoded []byte) []byte {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = s2.EncodeSnappy((*buffer)[:cap(*buffer)], encoded)
	return bytes.Clone(*buffer)
}
