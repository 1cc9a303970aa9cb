package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"forge-lsp/analysis"
	"forge-lsp/graph"
	"forge-lsp/lsp"
	"forge-lsp/plugins/artifact"
	"forge-lsp/registry"
	"forge-lsp/store"
)

// outsideOf connects to nothing yet.
func outsideOf(root string) (outside lsp.Outside, err error) {
	wanted, err := connectionsOf(root)
	if err != nil || wanted.Registry+wanted.Catalog == "" {
		return outside, err
	}
	home, err := store.DefaultHome()
	if err != nil {
		return outside, err
	}
	mirrors := filepath.Join(home, "mirrors")
	if wanted.Catalog != "" {
		address, err := registry.ParseAddress(wanted.Catalog)
		if err != nil {
			return outside, err
		}
		outside.Feeds = append(outside.Feeds, registry.MirrorCatalog(address, mirrors, root))
	}
	if wanted.Registry == "" {
		return outside, nil
	}
	address, err := registry.ParseAddress(wanted.Registry)
	if err != nil {
		return outside, err
	}
	if outside.Feeds = append(outside.Feeds, registry.MirrorArtifacts(address, mirrors, root, artifact.Unpack)); wanted.PublishOnSave {
		outside.Publish = func(ctx context.Context, records []graph.Record) ([]string, error) {
			return publish(ctx, address, records)
		}
	}
	return outside, nil
}

func publish(ctx context.Context, address registry.Address, records []graph.Record) (written []string, err error) {
	client, err := address.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	changes, err := client.Push(ctx, records, false)
	for _, change := range changes {
		if change.Writes() {
			written = append(written, change.URN())
		}
	}
	return written, err
}

// withOutside adds what the user's registry and live catalog have for the workspace. One that cannot be reached is stale.
func (w workspace) withOutside(ctx context.Context) (workspace, error) {
	outside, err := outsideOf(w.root)
	if err != nil {
		return w, err
	}
	for _, feed := range outside.Feeds {
		changes := feed.Known()
		news, err := feed.Refresh(ctx, w.Snapshot)
		if feed.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "forge-lsp: going on with the last known state:", printable(err.Error()))
		}
		maps.Copy(changes, news)
		w.Snapshot = w.session.Apply(analysis.Changes{Disk: changes})
	}
	return w, nil
}
