//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestThingsThatAreNoText(t *testing.T) {
	t.Parallel()
	root, noise := t.TempDir(), make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	in := func(name string) string { return filepath.Join(root, name) }
	write(t, in("t.sql"), "CREATE TABLE t (a int); SELECT b FROM t;")
	for _, name := range []string{"noise.sql", "noise.json", "noise.xsd"} {
		write(t, in(name), string(noise))
	}
	must(t, os.Mkdir(in("folder.sql"), 0o700))
	for _, name := range []string{"pipe.sql", "forge-lsp.toml", ".gitignore"} {
		must(t, syscall.Mkfifo(in(name), 0o600))
	}
	for name, target := range map[string]string{"loop": ".", "self.sql": "self.sql", "dangling.sql": "nothing", "topipe.sql": "pipe.sql"} {
		must(t, os.Symlink(target, in(name)))
	}
	out := finds(t, root, t.TempDir(), "check")
	if !strings.Contains(out, "t.sql:1:32") || strings.Count(out, "noise.sql") != 1 || strings.Contains(out, "loop") {
		t.Errorf("check finds:\n%.3000s", out)
	}
}

func TestFilesThatVanish(t *testing.T) {
	t.Parallel()
	root, home := t.TempDir(), t.TempDir()
	write(t, filepath.Join(root, "t.sql"), "CREATE TABLE t (a int);")
	var (
		done     atomic.Bool
		churning sync.WaitGroup
	)
	churning.Go(func() {
		for folder := filepath.Join(root, "passing"); !done.Load(); _ = os.RemoveAll(folder) {
			_ = os.Mkdir(folder, 0o700)
			for n := range 50 {
				_ = os.WriteFile(filepath.Join(folder, fmt.Sprint(n, ".sql")), []byte("SELECT a FROM t;"), 0o600)
			}
		}
	})
	client := serve(t, root, home, nil)
	for range 20 {
		if out := finds(t, root, home, "check"); strings.Contains(out, "passing") {
			t.Errorf("check finds:\n%s", out)
		}
	}
	done.Store(true)
	churning.Wait()
	write(t, filepath.Join(root, "last.sql"), "SELECT a FROM t;")
	expect(t, "last.sql:1: SELECT «a» FROM t;", shows(t, client, "references t.sql (|a"))
	must(t, client.Close())
}
