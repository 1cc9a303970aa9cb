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

func TestAFolderThatCannotBeReadIsAGap(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		mode                    os.FileMode
		file, settings, verdict string
	}{
		"unlisted":        {0, "", "", "unknown"},
		"only listed":     {0o444, "", "", "unknown"},
		"partly included": {0, "forge-lsp.toml", `include = ["*.json", "t.sql", "locked/deeper/*.sql"]`, "unknown"},
		"not included":    {0, "forge-lsp.toml", `include = ["b.json", "t.sql", "lock"]`, "safe"},
		"excluded":        {0, "forge-lsp.toml", `exclude = ["locked"]`, "safe"},
		"ignored":         {0, ".gitignore", "locked/*", "safe"},
	} {
		folder := t.TempDir()
		in := func(name string) string { return filepath.Join(folder, "workspace", name) }
		write(t, in("t.sql"), "CREATE TABLE t (a int);")
		write(t, in("b.json"), `{"$id": "urn:core:a:b:element:d:B"}`)
		if write(t, in("locked/v.sql"), "SELECT a FROM t;"); want.file != "" {
			write(t, in(want.file), want.settings)
		}
		setModes(t, folder, 0o755)
		must(t, os.Chmod(in("locked"), want.mode))
		for _, target := range []string{"t.a", "urn:core:a:b:element:d:B"} {
			_ = os.Remove(filepath.Join(folder, "forge-lsp"))
			deletion := command(filepath.Join(folder, "home"), "delete", target, in("."))
			asNobody(t, deletion, folder)
			if out, _ := deletion.CombinedOutput(); !strings.HasPrefix(string(out), want.verdict) {
				t.Errorf("%s: delete %s says %s, want %s", name, target, out, want.verdict)
			}
		}
		must(t, os.Chmod(in("locked"), 0o755))
	}
}
