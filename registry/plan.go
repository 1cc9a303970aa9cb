package registry

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"github.com/jackc/pgx/v5"

	"forge-lsp/graph"
)

// State is how a record stands to a registry.
type State string

// The states.
const (
	Unchanged  State = "unchanged"
	New        State = "new"
	NewVersion State = "new-version"
	// Behind means that the registry has it, and a later version too.
	Behind State = "behind"
	// Changed means that the registry has other content under its version.
	Changed State = "changed"
)

// Change is what a push does with one record, whose version is settled by now.
type Change struct {
	graph.Record
	State State
	// Current is the registry's highest version, before the push.
	Current string
}

// Writes reports whether a push stores the record.
func (c Change) Writes() bool { return c.State == New || c.State == NewVersion }

// stored is what a registry has under one logical URN.
type stored struct {
	id                 uuid.UUID
	current, highWater string
	versions           map[string]storedVersion
}

type storedVersion struct {
	id   uuid.UUID
	hash string
}

func contentHash(record graph.Record) string {
	sum := sha256.Sum256([]byte(record.Content))
	return hex.EncodeToString(sum[:])
}

// inventory holds an entry for each logical URN that was asked about.
type inventory map[string]*stored

func takeInventory(ctx context.Context, tx pgx.Tx, records []graph.Record) (inventory, error) {
	all := inventory{}
	for _, record := range records {
		all[record.Logical] = &stored{}
		for _, edge := range record.Edges {
			if target, ok := graph.ParseURN(edge.To); ok {
				all[target.Logical] = &stored{}
			}
		}
	}
	var (
		names            = []any{slices.Collect(maps.Keys(all))}
		logical, version string
		artifact         stored
		row              storedVersion
	)
	err := each(ctx, tx, `
		SELECT a.logical_urn, a.id, coalesce(a.current_version, ''), coalesce(v.version, ''), v.id, coalesce(r.content_hash, '')
		FROM model_forge.artifact a LEFT JOIN model_forge.artifact_version v ON v.artifact_id = a.id
		LEFT JOIN model_forge.artifact_representation r ON r.version_id = v.id AND r.format = v.primary_format
		WHERE a.logical_urn = ANY ($1)`, names, []any{&logical, &artifact.id, &artifact.current, &version, &row.id, &row.hash}, func() {
		if entry := all[logical]; entry.versions == nil {
			*entry = stored{id: artifact.id, current: artifact.current, versions: map[string]storedVersion{}}
		}
		if version != "" {
			all[logical].versions[version] = row
		}
	})
	if err != nil {
		return nil, err
	}
	if marked, err := hasTable(ctx, tx, "version_high_water"); !marked {
		return all, err
	}
	return all, each(ctx, tx, `SELECT logical_urn, version FROM model_forge.version_high_water WHERE logical_urn = ANY ($1)`,
		names, []any{&logical, &version}, func() { all[logical].highWater = version })
}

// Compare returns what pushing some records would do, each after those that it refers to.
func (c *Client) Compare(ctx context.Context, records []graph.Record) (changes []Change, err error) {
	if records, err = inDependencyOrder(records); err != nil {
		return nil, err
	}
	err = c.read(ctx, func(tx pgx.Tx) error {
		changes, _, err = compare(ctx, tx, records)
		return err
	})
	return changes, err
}

func compare(ctx context.Context, tx pgx.Tx, records []graph.Record) ([]Change, inventory, error) {
	all, err := takeInventory(ctx, tx, records)
	if err != nil {
		return nil, nil, err
	}
	changes := make([]Change, len(records))
	var (
		doubtful  []int
		versions  []uuid.UUID
		documents []string
		// same holds, for each record, the highest stored version that has its content.
		same = make([]string, len(records))
	)
	for i, record := range records {
		have, hash := all[record.Logical], contentHash(record)
		changes[i] = Change{record, NewVersion, have.current}
		if _, taken := have.versions[record.Version]; taken {
			changes[i].State = Changed
		} else if have.id == uuid.Nil() {
			changes[i].State = New
		}
		// A file with no version may be an old copy, which must not undo what others have pushed since.
		for version, rival := range have.versions {
			if record.Version != "" && version != record.Version {
				continue
			}
			if rival.hash == hash {
				same[i] = higher(same[i], version)
			} else {
				doubtful, versions, documents = append(doubtful, i), append(versions, rival.id), append(documents, record.Content)
			}
		}
	}
	// Another writer, or a pull, spells the same document in another way.
	var (
		number  int
		version string
	)
	if err := each(ctx, tx, `
		SELECT given.number, v.version FROM unnest($1::int[], $2::uuid[], $3::text[]) AS given (number, version_id, content)
		JOIN model_forge.artifact_representation r USING (version_id) JOIN model_forge.artifact_version v ON v.id = version_id AND r.format = v.primary_format
		WHERE CASE WHEN jsonb_typeof(r.content_jsonb) = 'object' AND starts_with(given.content, '{')
		           THEN r.content_jsonb - '{id,$id,$schema}'::text[] = given.content::jsonb - '{id,$id,$schema}'::text[]
		           ELSE replace(r.content_text, E'\r\n', E'\n') = given.content END`,
		[]any{doubtful, versions, documents}, []any{&number, &version}, func() { same[number] = higher(same[number], version) }); err != nil {
		return nil, nil, err
	}
	highest := map[string]string{}
	for _, change := range changes {
		highest[change.Logical] = higher(highest[change.Logical], change.Version)
	}
	for i := range changes {
		switch change := &changes[i]; {
		case same[i] != "":
			if change.State, change.Version = Unchanged, same[i]; graph.CompareVersions(change.Current, higher(highest[change.Logical], same[i])) > 0 {
				change.State = Behind
			}
		case change.Version == "":
			change.Version = all[change.Logical].next(highest[change.Logical])
		}
	}
	return changes, all, nil
}

func higher(a, b string) string {
	if a == "" || graph.CompareVersions(b, a) > 0 {
		return b
	}
	return a
}

// next chooses a version as Model Forge does: a patch above all that there are, or a new major for a URN that was in use before.
func (s *stored) next(pushed string) string {
	var numbers [3]int
	for i, part := range strings.SplitN(higher(higher(s.current, s.highWater), pushed), ".", len(numbers)) {
		numbers[i], _ = strconv.Atoi(part) // what is no number counts as 0
	}
	if s.id == uuid.Nil() && pushed == "" {
		return fmt.Sprintf("%d.0.0", numbers[0]+1)
	}
	return fmt.Sprintf("%d.%d.%d", numbers[0], numbers[1], numbers[2]+1)
}

// inDependencyOrder also drops the second of two equal records, and refuses two that differ under one identity.
func inDependencyOrder(records []graph.Record) (ordered []graph.Record, err error) {
	byLogical := map[string][]graph.Record{}
	for _, record := range records {
		versions := byLogical[record.Logical]
		if i := slices.IndexFunc(versions, func(other graph.Record) bool { return other.Version == record.Version }); i < 0 {
			byLogical[record.Logical] = append(versions, record)
		} else if versions[i].Content != record.Content {
			return nil, fmt.Errorf("%s and %s differ, but both are %s; give one an id or a version of its own", versions[i].File, record.File, record.URN())
		}
	}
	var visit func(logical string)
	visit = func(logical string) {
		versions := byLogical[logical]
		delete(byLogical, logical)
		for _, version := range versions {
			for _, edge := range version.Edges {
				target, _ := graph.ParseURN(edge.To)
				visit(target.Logical)
			}
		}
		slices.SortStableFunc(versions, func(a, b graph.Record) int { return graph.CompareVersions(a.Version, b.Version) })
		ordered = append(ordered, versions...)
	}
	for _, record := range records {
		visit(record.Logical)
	}
	return ordered, nil
}
