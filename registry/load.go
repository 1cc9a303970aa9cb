package registry

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"uuid"

	"github.com/jackc/pgx/v5"

	"forge-lsp/graph"
)

// Artifact is one of a registry's, with the edges of its current version. Only those hold anything.
type Artifact struct {
	ID                     uuid.UUID
	Logical, Kind, Current string
	holders, contents      []*Artifact
}

// Graph is a whole registry without its content.
type Graph struct {
	Artifacts map[string]*Artifact // by logical URN
	// waiting holds, by logical URN, what refers to an artifact that is not there.
	waiting map[string][]*Artifact
	// tableUsers holds the sources and sinks by each word, in lower case, that may be the name of a table.
	tableUsers map[string][]*Artifact
	// stamp changes with every write.
	stamp string
}

const stampQuery = `SELECT concat_ws(' ', count(*), max(updated_at), sum(hashtext(id::text || current_version))) || (SELECT count(*) FROM model_forge.artifact_version) FROM model_forge.artifact`

// Load reads the graph. If previous is still up to date it returns that.
func (c *Client) Load(ctx context.Context, previous *Graph) (g *Graph, err error) {
	err = c.read(ctx, func(tx pgx.Tx) error {
		g = &Graph{Artifacts: map[string]*Artifact{}, waiting: map[string][]*Artifact{}, tableUsers: map[string][]*Artifact{}}
		if err := tx.QueryRow(ctx, stampQuery).Scan(&g.stamp); err != nil {
			return err
		}
		if previous != nil && previous.stamp == g.stamp {
			g = previous
			return nil
		}
		return g.load(ctx, tx)
	})
	return g, err
}

var sqlWord = regexp.MustCompile(`[\pL\pN_$]+`)

func (g *Graph) load(ctx context.Context, tx pgx.Tx) error {
	var (
		row             Artifact
		version, target [16]byte
		missing         string
	)
	byID, byVersion := map[[16]byte]*Artifact{}, map[[16]byte]*Artifact{}
	if err := each(ctx, tx, `
		SELECT a.id, logical_urn, artifact_type, coalesce(current_version, ''), coalesce(v.id, a.id)
		FROM model_forge.artifact a LEFT JOIN model_forge.artifact_version v ON v.artifact_id = a.id AND v.version = a.current_version`,
		nil, []any{(*[16]byte)(&row.ID), &row.Logical, &row.Kind, &row.Current, &version}, func() {
			artifact := new(row)
			g.Artifacts[row.Logical], byID[row.ID], byVersion[version] = artifact, artifact, artifact
		}); err != nil {
		return err
	}
	var tables, condition string
	if err := each(ctx, tx, `
		SELECT a.id, lower(concat_ws('.', content_jsonb ->> 'tableName', content_jsonb ->> 'table', content_jsonb ->> 'lookupTable')),
		       lower(concat_ws(' ', content_jsonb ->> 'columns', content_jsonb ->> 'where', content_jsonb ->> 'lookupKey'))
		FROM model_forge.artifact a JOIN model_forge.artifact_version v ON v.artifact_id = a.id AND v.version = a.current_version
		JOIN model_forge.artifact_representation ON version_id = v.id AND format = primary_format WHERE artifact_type IN ('datasource', 'datasink')`,
		nil, []any{&target, &tables, &condition}, func() {
			for _, word := range append(strings.Split(strings.ReplaceAll(tables, `"`, ""), "."), sqlWord.FindAllString(tables+" "+condition, -1)...) {
				g.tableUsers[word] = append(g.tableUsers[word], byID[target])
			}
		}); err != nil {
		return err
	}
	type pair struct{ from, to *Artifact }
	linked := map[pair]bool{}
	return each(ctx, tx, `
		SELECT from_version_id, coalesce(target_artifact_id, from_version_id), CASE WHEN target_artifact_id IS NULL THEN target_urn ELSE '' END
		FROM model_forge.artifact_reference`, nil, []any{&version, &target, &missing}, func() {
		from, to := byVersion[version], byID[target]
		if from == nil {
			return
		}
		if urn, isURN := graph.ParseURN(missing); isURN {
			if to = g.Artifacts[urn.Logical]; to == nil {
				g.waiting[urn.Logical] = append(g.waiting[urn.Logical], from)
			}
		}
		const few = 16 // most have too few edges to be worth a map
		if to == nil || slices.Contains(from.contents[:min(few, len(from.contents))], to) || linked[pair{from, to}] {
			return
		}
		if len(from.contents) >= few {
			linked[pair{from, to}] = true
		}
		from.contents, to.holders = append(from.contents, to), append(to.holders, from)
	})
}

// holdersOf returns what refers to a logical URN, whether or not the registry has it.
func (g *Graph) holdersOf(logical string) []*Artifact {
	if artifact := g.Artifacts[logical]; artifact != nil {
		return artifact.holders
	}
	return g.waiting[logical]
}

// recordsQuery needs a WHERE clause.
const recordsQuery = `
	SELECT a.logical_urn, v.version, a.artifact_type, coalesce(r.content_jsonb ->> 'title', a.name), v.primary_format = 'xsd',
	       coalesce(r.content_jsonb::text, r.content_text, ''), coalesce((SELECT min(namespace) FROM model_forge.xsd_namespace n WHERE v.primary_format = 'xsd' AND n.artifact_id = a.id), ''),
	       array(SELECT target_urn FROM model_forge.artifact_reference WHERE from_version_id = v.id)
	FROM model_forge.artifact a JOIN model_forge.artifact_version v ON v.artifact_id = a.id
	JOIN model_forge.artifact_representation r ON r.version_id = v.id AND r.format = v.primary_format `

// readRecords gives edges nothing but their targets.
func readRecords(ctx context.Context, tx pgx.Tx, condition string, argument any) (records []graph.Record, err error) {
	var (
		row     graph.Record
		targets []string
	)
	err = each(ctx, tx, recordsQuery+condition, []any{argument},
		[]any{&row.Logical, &row.Version, &row.Kind, &row.Title, &row.XSD, &row.Content, &row.Namespace, &targets}, func() {
			record := row
			for _, target := range targets {
				record.Edges = append(record.Edges, graph.Edge{To: target})
			}
			records = append(records, record)
		})
	return records, err
}

// Fetch returns what some URNs or XML namespaces lead to, in no order. What is not there is left out. It
// goes on to whatever those refer to, as far as follow allows.
func (c *Client) Fetch(ctx context.Context, targets []string, follow func(from graph.Record, target graph.URN) bool) (records []graph.Record, err error) {
	err = c.read(ctx, func(tx pgx.Tx) error {
		asked, have := map[string]bool{}, map[string]bool{}
		for len(targets) > 0 {
			var wanted []map[string]string
			for _, target := range targets {
				if !asked[target] {
					urn, _ := graph.ParseURN(target)
					if asked[target] = true; !urn.Pinned() {
						urn.Version = ""
					}
					wanted = append(wanted, map[string]string{"logical": urn.Logical, "version": urn.Version, "namespace": target})
				}
			}
			found, err := readRecords(ctx, tx, `WHERE v.id IN (
				SELECT v.id FROM jsonb_to_recordset(coalesce($1::jsonb, '[]')) AS wanted (logical text, version text, namespace text)
				LEFT JOIN model_forge.xsd_namespace n ON wanted.logical = '' AND n.namespace = wanted.namespace
				LEFT JOIN model_forge.artifact by_namespace ON by_namespace.id = n.artifact_id
				JOIN model_forge.artifact a ON a.logical_urn = coalesce(by_namespace.logical_urn, wanted.logical)
				JOIN model_forge.artifact_version v ON v.artifact_id = a.id AND v.version = coalesce(nullif(wanted.version, ''), a.current_version))`, wanted)
			if targets = nil; err != nil {
				return err
			}
			for _, record := range found {
				if have[record.URN()] {
					continue
				}
				have[record.URN()], records = true, append(records, record)
				for _, edge := range record.Edges {
					if target, _ := graph.ParseURN(edge.To); !asked[edge.To] && follow(record, target) {
						targets = append(targets, edge.To)
					}
				}
			}
		}
		return nil
	})
	slices.SortFunc(records, graph.CompareRecords)
	return records, err
}
