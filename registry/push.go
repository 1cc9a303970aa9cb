package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"uuid"

	"github.com/jackc/pgx/v5"

	"forge-lsp/graph"
)

// Refusals returns why a push may not do what was compared, or nil.
func Refusals(changes []Change, withPasswords bool) error {
	var all []error
	for _, change := range changes {
		if change.State == Changed {
			all = append(all, fmt.Errorf("%s: the registry has other content for %s, and a version never changes; bump the version in its id", change.File, change.URN()))
		} else if change.Writes() && change.Secret != "" && !withPasswords {
			all = append(all, fmt.Errorf("%s: %q holds a password, which all who use the registry could read; write ${NAME} in its place, or push with --allow-passwords", change.File, change.Secret))
		}
	}
	return errors.Join(all...)
}

// mostLocks keeps a large push within PostgreSQL's table of locks.
const mostLocks = 1000

// Push stores the records that are new, all of them or none.
func (c *Client) Push(ctx context.Context, records []graph.Record, withPasswords bool) (changes []Change, err error) {
	if changes, err = c.Compare(ctx, records); err != nil {
		return nil, err
	}
	var writing []string
	for _, change := range changes {
		if change.Writes() {
			writing = append(writing, change.Logical)
		}
	}
	if err = Refusals(changes, withPasswords); err != nil || writing == nil {
		return changes, err
	}
	records, _ = inDependencyOrder(records)
	err = c.write(ctx, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, writing[:min(len(writing), mostLocks)]); err != nil {
			return err
		}
		// Readers go on. A delete or another push could take a target away, or miss an edge that waits for it.
		if _, err := tx.Exec(ctx, `LOCK TABLE model_forge.artifact IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		p := pusher{ctx: ctx, tx: tx, now: time.Now(), rows: map[string][][]any{}}
		if changes, p.inventory, err = compare(ctx, tx, records); err != nil {
			return err
		}
		if err := Refusals(changes, withPasswords); err != nil {
			return err
		}
		return p.store(slices.DeleteFunc(slices.Clone(changes), func(change Change) bool { return !change.Writes() }))
	})
	if err == nil && len(writing) >= largePush {
		// Until PostgreSQL notices the growth, it plans the checks of a delete for tables that are small. The push stands if this is refused.
		_, _ = c.Exec(ctx, `ANALYZE (SKIP_LOCKED) model_forge.artifact, model_forge.artifact_version, model_forge.artifact_reference, model_forge.artifact_representation`)
	}
	return changes, err
}

const largePush = 1000

// pusher writes within the lock. Its inventory includes what it has written.
type pusher struct {
	ctx context.Context
	tx  pgx.Tx
	now time.Time
	inventory
	// namespaces leads from an XML namespace to its Element's logical URN.
	namespaces map[string]string
	rows       map[string][][]any
}

var tables = []struct {
	name    string
	columns []string
}{
	{"artifact", []string{"id", "logical_urn", "artifact_type", "name", "current_version", "updated_at", "created_at"}},
	{"artifact_version", []string{"id", "artifact_id", "version", "primary_format", "created_at"}},
	{"artifact_representation", []string{"id", "version_id", "format", "content_type", "content_jsonb", "content_text", "content_hash", "generation", "created_at"}},
	{"artifact_reference", []string{"id", "from_version_id", "target_urn", "target_artifact_id", "target_version_id", "reference_type", "reference_name", "sort_order", "created_at"}},
}

func (p *pusher) add(table string, values ...any) {
	p.rows[table] = append(p.rows[table], append(values, p.now))
}

// store makes IDs of version 7. They rise, which keeps the writes to their indexes together.
func (p *pusher) store(writes []Change) error {
	for _, write := range writes {
		p.addVersion(write)
	}
	if err := p.readNamespaces(writes); err != nil {
		return err
	}
	for _, write := range writes {
		for _, edge := range write.Edges {
			urn, artifact, version := p.resolve(edge.To)
			p.add("artifact_reference", uuid.NewV7(), p.inventory[write.Logical].versions[write.Version].id, urn, artifact, version, string(edge.Type), nullable(edge.Name), edge.Order)
		}
	}
	for _, table := range tables {
		if _, err := p.tx.CopyFrom(p.ctx, pgx.Identifier{"model_forge", table.name}, table.columns, pgx.CopyFromRows(p.rows[table.name])); err != nil {
			return err
		}
	}
	for _, finish := range []func([]Change) error{p.raiseVersions, p.claimNamespaces, p.fillWaitingEdges} {
		if err := finish(writes); err != nil {
			return err
		}
	}
	return nil
}

func nullable[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

func (p *pusher) addVersion(write Change) {
	have, version := p.inventory[write.Logical], storedVersion{id: uuid.NewV7()}
	if have.id == uuid.Nil() {
		have.id, have.versions = uuid.NewV7(), map[string]storedVersion{}
		p.add("artifact", have.id, write.Logical, write.Kind, write.Name(), write.Version, p.now)
	}
	have.versions[write.Version], have.current = version, higher(have.current, write.Version)
	format, contentType, document, text := "core-json", "application/json", write.Content, ""
	if write.XSD {
		format, contentType, document, text = "xsd", "application/xml", "", write.Content
	} else if write.Kind == "element" {
		format = "jsonschema"
	}
	p.add("artifact_version", version.id, have.id, write.Version, format)
	p.add("artifact_representation", uuid.NewV7(), version.id, format, contentType, nullable(document), nullable(text), contentHash(write.Record), "stored")
}

// readNamespaces finds the Elements that the written XSDs import by a plain namespace.
func (p *pusher) readNamespaces(writes []Change) error {
	var imported []string
	for _, write := range writes {
		for _, edge := range write.Edges {
			if edge.Type == graph.XSDImport {
				imported = append(imported, edge.To)
			}
		}
	}
	var (
		namespace, logical string
		id                 uuid.UUID
	)
	p.namespaces = map[string]string{}
	err := each(p.ctx, p.tx, `SELECT namespace, logical_urn, a.id FROM model_forge.xsd_namespace JOIN model_forge.artifact a ON a.id = artifact_id WHERE namespace = ANY ($1)`,
		[]any{imported}, []any{&namespace, &logical, &id}, func() {
			if p.namespaces[namespace] = logical; p.inventory[logical] == nil {
				p.inventory[logical] = &stored{id: id}
			}
		})
	for _, write := range writes {
		if write.Namespace != "" {
			p.namespaces[write.Namespace] = write.Logical
		}
	}
	return err
}

// resolve returns how an edge's target is stored. Either ID may be nil.
func (p *pusher) resolve(written string) (urn string, artifact, version any) {
	target, isURN := graph.ParseURN(written)
	if logical := p.namespaces[written]; !isURN && logical != "" {
		written, target = logical, graph.URN{Logical: logical}
	}
	have := p.inventory[target.Logical]
	if have == nil {
		return written, nil, nil
	}
	return written, nullable(have.id), nullable(have.versions[target.Version].id)
}

func (p *pusher) raiseVersions(writes []Change) error {
	current, marks := map[string]string{}, map[string]string{}
	for _, write := range writes {
		have := p.inventory[write.Logical]
		current[write.Logical], marks[write.Logical] = have.current, higher(have.highWater, have.current)
	}
	if _, err := p.tx.Exec(p.ctx, `
		UPDATE model_forge.artifact SET current_version = value, updated_at = $2 FROM jsonb_each_text($1)
		WHERE logical_urn = key AND (current_version, updated_at) IS DISTINCT FROM (value, $2)`, current, p.now); err != nil {
		return err
	}
	if marked, err := hasTable(p.ctx, p.tx, "version_high_water"); !marked {
		return err
	}
	_, err := p.tx.Exec(p.ctx, `
		INSERT INTO model_forge.version_high_water (logical_urn, version) SELECT key, value FROM jsonb_each_text($1)
		ON CONFLICT (logical_urn) DO UPDATE SET version = excluded.version`, marks)
	return err
}

func (p *pusher) claimNamespaces(writes []Change) error {
	var batch pgx.Batch
	for _, write := range writes {
		if have := p.inventory[write.Logical]; write.XSD && write.Version == have.current {
			batch.Queue(`DELETE FROM model_forge.xsd_namespace WHERE artifact_id = $1 OR namespace = $2`, have.id, write.Namespace)
			batch.Queue(`INSERT INTO model_forge.xsd_namespace (namespace, artifact_id, version_id, updated_at) SELECT $1, $2, $3, $4 WHERE $1 <> ''`,
				write.Namespace, have.id, have.versions[write.Version].id, p.now)
		}
	}
	return p.tx.SendBatch(p.ctx, &batch).Close()
}

// fillWaitingEdges reads each URN here, as one of an older generation may be the start of another's.
func (p *pusher) fillWaitingEdges(writes []Change) error {
	var artifacts, pins []string
	for _, write := range writes {
		if write.State == NewVersion {
			artifacts, pins = append(artifacts, p.inventory[write.Logical].id.String()), append(pins, write.URN())
		}
	}
	var (
		id      uuid.UUID
		written string
		batch   pgx.Batch
	)
	if err := each(p.ctx, p.tx, `
		SELECT id, target_urn FROM model_forge.artifact_reference
		WHERE target_artifact_id IS NULL OR target_artifact_id = ANY ($1::uuid[]) AND target_version_id IS NULL AND split_part(target_urn, '#', 1) = ANY ($2)`,
		[]any{artifacts, pins}, []any{&id, &written}, func() {
			if urn, artifact, version := p.resolve(written); artifact != nil {
				batch.Queue(`UPDATE model_forge.artifact_reference SET target_urn = $2, target_artifact_id = $3, target_version_id = $4 WHERE id = $1`, id, urn, artifact, version)
			}
		}); err != nil {
		return err
	}
	return p.tx.SendBatch(p.ctx, &batch).Close()
}
