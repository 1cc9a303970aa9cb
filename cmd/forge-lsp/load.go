package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
	"forge-lsp/analysis/disk"
	"forge-lsp/columns"
)

// workspace is a folder, analysed once.
type workspace struct {
	*analysis.Snapshot
	root string
	// The fields below are what it was made from.
	scanner *disk.Scanner
	inputs  map[string]*analysis.Input
	session *analysis.Session
}

// cacheWorthBytes is the amount of source that takes as long to parse as the store takes to open.
const cacheWorthBytes = 1 << 20

// load analyses the folder named by the first of arguments, or else the current one.
func load(ctx context.Context, arguments []string, storing bool) (workspace, error) {
	w, err := loadAlone(ctx, arguments, storing)
	if err != nil {
		return w, err
	}
	return w.withOutside(ctx)
}

// loadAlone is load without a registry or live catalog.
func loadAlone(ctx context.Context, arguments []string, storing bool) (workspace, error) {
	root, err := rootOf(arguments)
	if err != nil {
		return workspace{}, err
	}
	plugins := pluginsOf(root)
	scanner := &disk.Scanner{Root: root, Plugins: plugins, Measured: expectSources}
	changes := analysis.Changes{}
	if changes.Disk, err = scanner.Scan(nil); err != nil {
		return workspace{}, err
	}
	if scanner.Measured = nil; storing {
		expectStoring(len(changes.Disk))
	}
	size := 0
	for _, input := range changes.Disk {
		size += len(input.Text)
	}
	if opened, err := openStore(); err == nil && (storing || size >= cacheWorthBytes || slowToAnalyse(changes.Disk)) {
		changes.Cache = opened.Cache(ctx, root)
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		var finish func()
		changes.Progress, finish = progress(len(changes.Disk))
		defer finish()
	}
	session := analysis.NewSession(plugins)
	return workspace{session.Apply(changes), root, scanner, changes.Disk, session}, nil
}

// rootOf returns the folder named by the first of arguments, or else the current one.
func rootOf(arguments []string) (string, error) {
	folder := append(arguments[:len(arguments):len(arguments)], ".")[0]
	root, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(root); err != nil {
		return "", fmt.Errorf("cannot read the folder %s: %w", folder, errors.Unwrap(err))
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is a file; name the folder of the whole workspace, since its files refer to each other", folder)
	}
	return root, nil
}

// loadSettled is load for a command whose answer would mislead without the workspace's settings.
func loadSettled(ctx context.Context, arguments []string) (workspace, error) {
	w, err := load(ctx, arguments, false)
	if err != nil {
		return w, err
	}
	w, err = w.withClaims()
	return w, cmp.Or(err, w.settled())
}

func (w workspace) settled() error {
	if problems := w.Diagnostics(config.FileName); len(problems) > 0 {
		return fmt.Errorf("%s: %s", problems[0].Place(), problems[0].Message)
	}
	return nil
}

// progress shows a bar, but only once the work has taken long enough to notice.
func progress(total int) (report func(done, total int), finish func()) {
	var (
		bar     *progressbar.ProgressBar
		created sync.Once
		start   = time.Now()
	)
	report = func(done, _ int) {
		if time.Since(start) > 300*time.Millisecond {
			created.Do(func() {
				bar = progressbar.NewOptions(total+1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("analysing"),
					progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
			})
			_ = bar.Set(done)
		}
	}
	return report, func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
}

// loadNamed handles the arguments NAME [DIR].
func loadNamed(ctx context.Context, arguments []string) (workspace, []columns.ID, error) {
	w, err := loadSettled(ctx, arguments[1:])
	if err != nil {
		return w, nil, err
	}
	ids, err := w.Find(cmp.Or(w.fileNamed(arguments[0]), arguments[0]))
	return w, ids, err
}

// fileNamed returns the path of a file, which may be named as the shell completes it, or else "".
func (w workspace) fileNamed(name string) string {
	if w.File(name) != nil {
		return name
	}
	if absolute, err := filepath.Abs(name); err == nil {
		if path, within := disk.Relative(w.root, absolute); within && w.File(path) != nil {
			return path
		}
	}
	return ""
}
