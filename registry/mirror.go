package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"forge-lsp/analysis"
)

// Mirror keeps what one workspace needs of a database as files: in the analysis, and on
// disk, where an editor can open them and the next start finds them. It implements live.Feed.
type Mirror struct {
	address Address
	// folder is the analysis's name for directory.
	folder, directory string
	// read returns the files, by path within the folder, or nil if they have not changed.
	read func(context.Context, *Client, *analysis.Snapshot) (map[string]string, error)

	// needs, if set, reports whether a change to the workspace calls for other files.
	needs func(*analysis.Snapshot) bool

	mu     sync.Mutex
	client *Client
	files  map[string]string
	// problem is why the files may be out of date.
	problem string
}

func newMirror(address Address, folder, parent, root string) *Mirror {
	sum := sha256.Sum256([]byte(address.String() + "\x00" + root))
	return &Mirror{address: address, folder: folder, directory: filepath.Join(parent, fmt.Sprintf("%x", sum[:8]), strings.TrimSuffix(folder, ":"))}
}

// Place returns the name of the mirror's folder in the analysis, and on disk.
func (m *Mirror) Place() (folder, directory string) { return m.folder, m.directory }

// Known returns the files as they were last seen, marked as out of date.
func (m *Mirror) Known() map[string]*analysis.Input {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files = map[string]string{}
	changes, copies := map[string]*analysis.Input{}, os.DirFS(m.directory)
	_ = fs.WalkDir(copies, ".", func(path string, _ fs.DirEntry, _ error) error { // what cannot be read is fetched again
		if data, err := fs.ReadFile(copies, path); err == nil && m.folder+"/"+path != analysis.StatusOf(m.folder) && filepath.Ext(path) != ".tmp" {
			m.files[path], changes[m.folder+"/"+path] = string(data), &analysis.Input{Text: string(data)}
		}
		return nil
	})
	m.report(changes, m.address.String()+" has not answered yet")
	return changes
}

// Needs reports whether the workspace has changed in a way that calls for a Refresh.
func (m *Mirror) Needs(current *analysis.Snapshot) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.problem == "" && m.needs != nil && m.needs(current)
}

// How long a database may take to show that it is there, and then to be read.
const (
	answerTimeout = 3 * time.Second
	readTimeout   = 2 * time.Minute
)

// Refresh returns the files that have changed. If it fails, they include the one that says so.
func (m *Mirror) Refresh(ctx context.Context, current *analysis.Snapshot) (map[string]*analysis.Input, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	changes := map[string]*analysis.Input{}
	files, err := m.fetch(ctx, current)
	if err != nil {
		m.disconnect()
		m.report(changes, m.address.redact(err.Error()))
		return changes, errors.New(m.problem)
	}
	m.report(changes, "")
	if files == nil {
		return changes, nil
	}
	// A copy that cannot be written costs only the jump to it.
	for path, text := range files {
		if old, known := m.files[path]; !known || old != text {
			changes[m.folder+"/"+path] = &analysis.Input{Text: text}
			name := filepath.Join(m.directory, filepath.FromSlash(path))
			_ = errors.Join(writeWhole(name, []byte(text)), os.Chmod(name, 0o400))
		}
	}
	for path := range m.files {
		if _, kept := files[path]; !kept {
			changes[m.folder+"/"+path] = nil
			_ = os.Remove(filepath.Join(m.directory, filepath.FromSlash(path)))
		}
	}
	m.files = maps.Clone(files)
	return changes, nil
}

func (m *Mirror) fetch(ctx context.Context, current *analysis.Snapshot) (_ map[string]string, err error) {
	answering, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	if m.client != nil && m.client.Ping(answering) != nil {
		if m.disconnect(); answering.Err() != nil {
			return nil, fmt.Errorf("%s does not answer", m.address)
		}
	}
	if m.client == nil {
		if m.client, err = m.address.Connect(ctx); err != nil {
			return nil, err
		}
	}
	reading, stop := context.WithTimeout(ctx, readTimeout)
	defer stop()
	// A lock that someone else holds must not pass for "up to date".
	if _, err := m.client.Exec(reading, `SET lock_timeout = '3s'`); err != nil {
		return nil, err
	}
	return m.read(reading, m.client, current)
}

// report adds the status file to some changes, or takes it away.
func (m *Mirror) report(changes map[string]*analysis.Input, problem string) {
	if problem == m.problem {
		return
	}
	path := analysis.StatusOf(m.folder)
	name := filepath.Join(m.directory, strings.TrimPrefix(path, m.folder))
	if m.problem, changes[path] = problem, nil; problem == "" {
		_ = os.Remove(name)
		return
	}
	changes[path] = &analysis.Input{Problem: "the " + strings.TrimSuffix(m.folder, ":") + "'s last known state is in use, and is stale: " + problem}
	_ = writeWhole(name, nil) // for an editor to show the warning in
}

func (m *Mirror) disconnect() {
	if m.client != nil {
		m.client.Close()
		m.client = nil
	}
}

// Close ends the connection.
func (m *Mirror) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.disconnect()
}
