package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"forge-lsp/graph"
	"forge-lsp/registry"
)

const (
	pushedCount     = 10_000
	registryCount   = 100_100
	registryEdges   = 5
	registryVersion = "1.0.0"
)

// timeRegistry needs an empty database, and leaves it so.
func timeRegistry(dsn, scratch string) (err error) {
	ctx := context.Background()
	address, err := registry.ParseAddress(dsn)
	if err != nil {
		return err
	}
	client, err := address.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	if made, err := client.Init(ctx); err != nil || !made {
		return errors.Join(err, fmt.Errorf("%s must have no registry yet", address))
	}
	defer func() {
		_, dropped := client.Exec(ctx, `DROP SCHEMA model_forge CASCADE`)
		err = errors.Join(err, dropped)
	}()

	ours, empty := filepath.Join(scratch, "ours"), filepath.Join(scratch, "empty")
	if err := errors.Join(writeArtifacts(ours, pushedCount, pushedCount), os.MkdirAll(empty, 0o700)); err != nil {
		return err
	}
	run := func(title, folder string, arguments ...string) {
		if err == nil {
			var result timing
			if result, err = timeIn(folder, 1, *binary, append(arguments, "--dsn", dsn)...); err == nil {
				row(title, "%s", result)
			}
		}
	}
	run("`registry push` of 10,000 artifacts with 50,000 edges", ours, "registry", "push")
	run("a second push of them", ours, "registry", "push")
	run("`registry pull` of them", empty, "registry", "pull")
	if err == nil {
		_, err = client.Push(ctx, otherRecords(), false)
	}
	if err == nil {
		err = timeLoad(ctx, client)
	}
	run("`check` of the 10,000 with that registry", ours, "check")
	run("`registry delete --cascade --apply` of the 10,000", ours, "registry", "delete", allURN, "--cascade", "--apply")
	return err
}

// otherRecords are those of other repositories, which bring the registry to its full size.
func otherRecords() (records []graph.Record) {
	random := rand.New(rand.NewPCG(3, 3))
	for n := pushedCount; n < registryCount; n++ {
		record := graph.Record{Logical: elementURN(n), Version: registryVersion, Kind: "element", Content: fmt.Sprintf(`{"title":"Element %d"}`, n)}
		for range registryEdges {
			record.Edges = append(record.Edges, graph.Edge{To: elementURN(pushedCount + random.IntN(registryCount-pushedCount)), Type: graph.SchemaRef})
		}
		records = append(records, record)
	}
	return records
}

func timeLoad(ctx context.Context, client *registry.Client) error {
	var edges int
	if err := client.QueryRow(ctx, `SELECT count(*) FROM model_forge.artifact_reference`).Scan(&edges); err != nil {
		return err
	}
	start := time.Now()
	loaded, err := client.Load(ctx, nil)
	if err != nil {
		return err
	}
	row(fmt.Sprintf("loading a registry of %d artifacts with %d edges", len(loaded.Artifacts), edges), "%s", rounded(time.Since(start)))
	return latency("asking it for news", 20, func(int) error {
		_, err := client.Load(ctx, loaded)
		return err
	})
}
