//go:build unix

package registry_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"forge-lsp/graph"
	"forge-lsp/internal/rig"
	"forge-lsp/registry"
)

var operations = flag.Int("operations", 2000, "how many pushes and cascades the clients play together")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t testing.TB, dsn string) *registry.Client {
	t.Helper()
	address, err := registry.ParseAddress(dsn)
	must(t, err)
	client, err := address.Connect(t.Context())
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func newRegistry(t testing.TB) (string, *registry.Client) {
	t.Helper()
	dsn := rig.Postgres(t)
	client := connect(t, dsn)
	_, err := client.Init(t.Context())
	must(t, err)
	return dsn, client
}

func urn(n int) string { return fmt.Sprintf("urn:core:c:o:element:d:A%d", n) }

func record(n int, contents ...int) graph.Record {
	r := graph.Record{Logical: urn(n), Version: "1.0.0", Kind: "element", Content: fmt.Sprintf(`{"title":"A%d"}`, n)}
	for _, content := range contents {
		r.Edges = append(r.Edges, graph.Edge{To: urn(content) + []string{"", ":1.0.0", ":latest"}[content%3], Type: graph.SchemaRef})
	}
	return r
}

func keepNothing([]graph.Record) error { return nil }

// cascade does what registry delete --cascade --apply does.
func cascade(ctx context.Context, client *registry.Client, journal registry.Journal, logical string, keep func([]graph.Record) error) (removed []string, err error) {
	all, err := client.Load(ctx, nil)
	if err != nil {
		return nil, err
	}
	plan, found, err := journal.Plan(client, all, logical, true)
	if err != nil || !found || plan.Blockers != nil {
		return nil, err
	}
	removed, _, err = journal.Apply(ctx, client, logical, plan, keep)
	return removed, err
}

func TestClientsLeaveNothingDangling(t *testing.T) {
	t.Parallel()
	const clients, artifacts, roots = 8, 60, 12
	dsn, watcher := newRegistry(t)
	// Every push brings all that it refers to, so any edge without a target is the work of a delete.
	_, err := watcher.Exec(t.Context(), `
		CREATE TABLE dangled (urn text);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO dangled VALUES (NEW.target_urn); RETURN NEW; END $$;
		CREATE TRIGGER note AFTER INSERT OR UPDATE ON model_forge.artifact_reference FOR EACH ROW WHEN (NEW.target_artifact_id IS NULL) EXECUTE FUNCTION note()`)
	must(t, err)
	shape, contents := rand.New(rand.NewPCG(1, 0)), make([][]int, artifacts)
	for n := range artifacts - 1 {
		for range 1 + shape.IntN(2) {
			low := max(n+1, roots)
			contents[n] = append(contents[n], low+shape.IntN(artifacts-low))
		}
	}
	closure := func(n int) (records []graph.Record) {
		for queue := []int{n}; len(queue) > 0; queue = queue[1:] {
			records, queue = append(records, record(queue[0], contents[queue[0]]...)), append(queue, contents[queue[0]]...)
		}
		return records
	}

	var (
		working                       sync.WaitGroup
		left, written, deleted, drops atomic.Int64
	)
	left.Store(int64(*operations))
	address, _ := registry.ParseAddress(dsn + " application_name=client")
	for i := range clients {
		random, journal := rand.New(rand.NewPCG(2, uint64(i))), registry.Journal(t.TempDir())
		operate := func(client *registry.Client, n int, push bool) error {
			if !push {
				removed, err := cascade(t.Context(), client, journal, urn(n), keepNothing)
				deleted.Add(int64(len(removed)))
				return err
			}
			changes, err := client.Push(t.Context(), closure(n), false)
			if err == nil && slices.ContainsFunc(changes, registry.Change.Writes) {
				written.Add(1)
			}
			return err
		}
		working.Go(func() {
			var client *registry.Client
			for left.Add(-1) >= 0 {
				n, push := random.IntN(roots+roots/2), random.IntN(5) < 2
				for done := false; !done && !t.Failed(); {
					var err error
					if client == nil || client.IsClosed() {
						if client, err = address.Connect(t.Context()); err != nil {
							continue // killed on its way in
						}
					}
					if err = operate(client, n, push); err != nil && client.Ping(t.Context()) == nil {
						t.Errorf("on a live connection: %v", err)
					} else if done = err == nil; !done {
						drops.Add(1)
					}
				}
			}
			if client != nil {
				client.Close()
			}
		})
	}
	for killer := rand.New(rand.NewPCG(3, 0)); left.Load() > 0 && !t.Failed(); time.Sleep(time.Duration(killer.IntN(60)) * time.Millisecond) {
		_, err := watcher.Exec(t.Context(), `SELECT pg_terminate_backend(pid) FROM (SELECT pid FROM pg_stat_activity WHERE application_name = 'client' OFFSET $1 LIMIT 1) AS one`, killer.IntN(clients))
		must(t, err)
	}
	working.Wait()

	var dangled, deadlocks int
	must(t, watcher.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM dangled), sum(deadlocks) FROM pg_stat_database`).Scan(&dangled, &deadlocks))
	t.Logf("%d pushes wrote, %d artifacts were deleted, %d operations lost their connection", written.Load(), deleted.Load(), drops.Load())
	if dangled > 0 || deadlocks > 0 {
		t.Errorf("%d edges dangled, and there were %d deadlocks", dangled, deadlocks)
	}
	if written.Load() == 0 || deleted.Load() == 0 || drops.Load() == 0 {
		t.Error("too little happened")
	}
}

func TestAnInterruptedCascadeGoesOn(t *testing.T) {
	t.Parallel()
	dsn, other := newRegistry(t)
	for survivors := 4; survivors > 0; survivors-- {
		_, err := other.Push(t.Context(), []graph.Record{record(0, 1, 2), record(1, 3), record(2, 3, 4), record(3), record(4), record(5, 4)}, false)
		must(t, err)
		client, journal, calls := connect(t, dsn), registry.Journal(t.TempDir()), 4
		first, err := cascade(t.Context(), client, journal, urn(0), func([]graph.Record) (err error) {
			if calls--; calls < survivors {
				_, err = other.Exec(t.Context(), `SELECT pg_terminate_backend($1, 5000)`, client.PgConn().PID())
			}
			return err
		})
		if err == nil || len(first) != 4-survivors {
			t.Fatalf("removed %v, with the error %v", first, err)
		}
		rest, err := cascade(t.Context(), connect(t, dsn), journal, urn(0), keepNothing)
		must(t, err)
		if all := append(first, rest...); !slices.Equal(all, []string{urn(0), urn(1), urn(2), urn(3)}) {
			t.Errorf("removed %v, and then %v", first, rest)
		}
	}
}

// Model Forge takes only the lock of the artifact that it writes.
func TestADeleteWaitsForAnotherProgramsEdge(t *testing.T) {
	t.Parallel()
	dsn, client := newRegistry(t)
	_, err := client.Push(t.Context(), []graph.Record{record(0), record(1)}, false)
	must(t, err)
	writer, watcher := connect(t, dsn), connect(t, dsn)
	_, err = writer.Exec(t.Context(), `BEGIN;
		INSERT INTO model_forge.artifact_reference (id, from_version_id, target_urn, target_artifact_id, reference_type, created_at)
		SELECT gen_random_uuid(), v.id, target.logical_urn, target.id, 'schema-ref', now()
		FROM model_forge.artifact target, model_forge.artifact_version v WHERE target.name = 'A0' AND v.artifact_id <> target.id`)
	must(t, err)
	var deleting sync.WaitGroup
	deleting.Go(func() {
		if removed, err := cascade(t.Context(), client, registry.Journal(t.TempDir()), urn(0), keepNothing); err != nil || removed != nil {
			t.Errorf("removed %v, with the error %v", removed, err)
		}
	})
	for waits := false; !waits && !t.Failed(); time.Sleep(5 * time.Millisecond) {
		must(t, watcher.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)`).Scan(&waits))
	}
	_, err = writer.Exec(t.Context(), `COMMIT`)
	deleting.Wait()
	must(t, err)
}
