package lsp

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/analysis/live"
	"forge-lsp/graph"
)

// Outside is what a folder is connected to.
type Outside struct {
	Feeds []live.Feed
	// Publish, if set, is given the artifacts of each file that the user saves. It returns the URNs that it wrote.
	Publish func(context.Context, []graph.Record) ([]string, error)
}

// fileOf returns where a path of the analysis is on disk.
func (o Outside) fileOf(root, path string) string {
	for _, feed := range o.Feeds {
		if folder, directory := feed.Place(); strings.HasPrefix(path, folder+"/") {
			root, path = directory, strings.TrimPrefix(path, folder+"/")
		}
	}
	return filepath.Join(root, filepath.FromSlash(path))
}

// pathOf undoes fileOf.
func (o Outside) pathOf(root, file string) (path string, within bool) {
	for _, feed := range o.Feeds {
		folder, directory := feed.Place()
		if path, within := disk.Relative(directory, file); within {
			return folder + "/" + path, true
		}
	}
	return disk.Relative(root, file)
}

// publishTimeout also bounds how long a shutdown waits for the registry.
const publishTimeout = 15 * time.Second

func (w *workspace) publish(path string) {
	w.publishing.Lock()
	defer w.publishing.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
	defer cancel()
	written, err := w.publishSaved(ctx, path)
	if err != nil {
		w.server.warn("Not published: " + inert(err.Error()))
	} else if written != nil {
		w.server.notify("window/showMessage", &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: "Published " + inert(strings.Join(written, ", "))})
	}
}

func (w *workspace) publishSaved(ctx context.Context, path string) ([]string, error) {
	if err := w.Rescan(ctx); err != nil {
		return nil, err
	}
	var records []graph.Record
	failure := make(chan error, 1)
	w.Borrow(func(session *analysis.Session) {
		var err error
		if file := session.Saved().File(path); file != nil {
			records, err = session.Records([]*analysis.File{file})
		}
		failure <- err
	})
	select {
	case err := <-failure:
		if err != nil || records == nil {
			return nil, err
		}
		return w.outside.Publish(ctx, records)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
