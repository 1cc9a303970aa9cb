//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"forge-lsp/internal/lspclient"
)

// eagerServer tends the store, and tries a failed save again, after a moment's quiet.
func eagerServer(home string) *exec.Cmd {
	server := command(home, "serve")
	server.Env = append(server.Env, "DATAFORGE_IDLE=100ms")
	return server
}

func TestServersAndCommandsShareOneHome(t *testing.T) {
	t.Parallel()
	const saves = 8
	home, shared, indexed := t.TempDir(), t.TempDir(), t.TempDir()
	write(t, filepath.Join(indexed, "c.sql"), "CREATE TABLE c (a int);")
	run := func(arguments ...string) {
		cmd := command(home, arguments...)
		cmd.Dir = indexed
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %v\n%s", arguments, err, out)
		}
	}
	run("index")
	var clients []*lspclient.Client
	for i, root := range []string{shared, shared, t.TempDir(), t.TempDir()} {
		write(t, filepath.Join(root, fmt.Sprint(i, ".sql")), "-- end")
		client, err := lspclient.Start(eagerServer(home), root, nil)
		must(t, err)
		clients = append(clients, client)
	}
	// Each save adds a table, which the next request must find.
	save := func(i, n int) {
		file, table := fmt.Sprint(i, ".sql"), fmt.Sprintf("t%d_%d", i, n)
		for _, step := range []string{"edit " + file + " -- end => CREATE TABLE " + table + " (a int); -- end", "save " + file, "definition " + file + " |" + table} {
			if shown, err := clients[i].Run(step); err != nil || strings.HasPrefix(step, "definition") && !strings.Contains(shown, "«"+table) {
				t.Errorf("server %d: %s: %q, %v", i, step, shown, err)
			}
		}
	}

	// A request that waited for the store would wait for ever here.
	lock := flock.New(filepath.Join(home, "dataforge.duckdb.lock"))
	must(t, lock.Lock())
	for i := range clients {
		save(i, 0)
		save(i, 1)
	}
	must(t, lock.Unlock())

	var work sync.WaitGroup
	for i := range clients {
		work.Go(func() {
			for n := 2; n < saves; n++ {
				save(i, n)
				time.Sleep(time.Duration(n*(i+1)) * 20 * time.Millisecond)
			}
		})
	}
	for _, stream := range []string{`inspect, runs list, query FROM"assets", workspaces list, export, inspect`, "backup, settings keep_runs 1, history archive, compact, clear-cache, maintain"} {
		work.Go(func() {
			for arguments := range strings.SplitSeq(stream, ", ") {
				run(append([]string{"store"}, strings.Fields(arguments)...)...)
			}
			run("index")
		})
	}
	work.Wait()
	expect(t, fmt.Sprintf("tables\n1\n%d\n%[1]d\n%d", saves, 2*saves), func() string {
		return query(home, "SELECT count(*) AS tables FROM assets GROUP BY workspace_id ORDER BY 1")
	})
	for i, client := range clients {
		if must(t, client.Close()); len(client.Notices()) > 0 {
			t.Errorf("server %d said: %v", i, client.Notices())
		}
	}
	run("store", "inspect")
}

func TestAnIdleServerTendsTheStore(t *testing.T) {
	t.Parallel()
	root, home := t.TempDir(), t.TempDir()
	write(t, filepath.Join(root, "a.sql"), "CREATE TABLE old (a int);")
	must(t, command(home, "index", root).Run())
	write(t, filepath.Join(root, "a.sql"), "CREATE TABLE new (a int);")
	client, err := lspclient.Start(eagerServer(home), root, nil)
	must(t, err)
	defer func() { must(t, client.Close()) }()
	expect(t, "name\nnew", func() string { return query(home, "SELECT name FROM assets") })
	expect(t, "1 blob, compacted", func() string {
		blobs, _ := os.ReadDir(filepath.Join(home, "blobs"))
		if _, err := os.Stat(filepath.Join(home, "compacted-size")); err != nil {
			return err.Error()
		}
		return counted(len(blobs), "blob") + ", compacted"
	})
}

func setModes(t *testing.T, folder string, mode fs.FileMode) {
	must(t, filepath.WalkDir(folder, func(name string, _ fs.DirEntry, _ error) error { return os.Chmod(name, mode) }))
}

// asNobody makes permissions count, which for root they do not. All that the server needs must be in its folder.
func asNobody(t *testing.T, server *exec.Cmd, folder string) {
	if os.Geteuid() == 0 {
		program := filepath.Join(folder, "forge-lsp")
		must(t, os.Link(server.Path, program))
		must(t, os.Chmod(filepath.Dir(folder), 0o755))
		server.Path, server.Dir, server.SysProcAttr = program, folder, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
}

func TestWorksFromMemoryWhenTheStoreFails(t *testing.T) {
	t.Parallel()
	alter := func(statements string) func(*testing.T, string, *exec.Cmd) {
		return func(t *testing.T, file string, _ *exec.Cmd) {
			database, err := sql.Open("duckdb", file)
			must(t, err)
			_, err = database.Exec(statements)
			must(t, err)
			must(t, database.Close())
		}
	}
	rewrite := func(change func(data string) string) func(*testing.T, string, *exec.Cmd) {
		return func(t *testing.T, file string, _ *exec.Cmd) {
			data, err := os.ReadFile(file)
			must(t, err)
			write(t, file, change(string(data)))
		}
	}
	const damaged, headers = "left as it is; move it away to start a new one, or restore a backup", 3 << 12
	for name, fault := range map[string]struct {
		remedy string
		cause  func(t *testing.T, file string, server *exec.Cmd)
	}{
		// A limit on the size of files fails a write as a full disk does, and needs no mount.
		"full disk": {"its disk is full, and it keeps its last revision; free some space", func(_ *testing.T, _ string, server *exec.Cmd) {
			server.Path, server.Args = "/bin/sh", []string{"sh", "-c", "trap '' XFSZ; ulimit -f 1 && exec forge-lsp serve"}
		}},
		"read-only home": {"read-only or not yours, and is left as it is; make it writable", func(t *testing.T, file string, server *exec.Cmd) {
			home := filepath.Dir(file)
			setModes(t, filepath.Dir(home), 0o755)
			setModes(t, home, 0o555)
			t.Cleanup(func() { setModes(t, home, 0o755) })
			asNobody(t, server, filepath.Dir(home))
		}},
		"junk":       {damaged, rewrite(func(string) string { return strings.Repeat("junk", 9000) })},
		"empty file": {damaged, rewrite(func(string) string { return "" })},
		"truncated":  {damaged, rewrite(func(data string) string { return data[:len(data)/2] })},
		"spoilt blocks": {damaged, rewrite(func(data string) string {
			return data[:headers] + strings.ReplaceAll(data[headers:], "CREATE", "create")
		})},
		"SQLite":  {damaged, rewrite(func(string) string { return "SQLite format 3\x00" + strings.Repeat("\x00", 2*headers) })},
		"foreign": {"another program, and is left as it is; set DATAFORGE_HOME", alter("DROP TABLE workspaces")},
		"newer":   {"left as it is; upgrade", alter("INSERT INTO schema_migrations SELECT max(version) + 1, now() FROM schema_migrations")},
		// Migration 3 works, and must be undone when 4 finds its table there.
		"failed migration": {"migration 4 failed, and the store is left as it is; go back to", alter("DELETE FROM schema_migrations WHERE version > 2; DROP TABLE history_archives")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			root, home := filepath.Join(folder, "w"), filepath.Join(folder, "home")
			file, server := filepath.Join(home, "dataforge.duckdb"), eagerServer(home)
			write(t, filepath.Join(root, "a.sql"), "CREATE TABLE t (a int);")
			must(t, command(home, "index", root).Run())
			must(t, command(home, "store", "compact").Run())
			fault.cause(t, file, server)
			before, err := os.ReadFile(file)
			must(t, err)

			write(t, filepath.Join(root, "a.sql"), "CREATE TABLE t (a int); SELECT a FROM t;")
			client, err := lspclient.Start(server, root, nil)
			must(t, err)
			expect(t, "1", func() string { return fmt.Sprint(len(client.Notices())) })
			shows(t, client, "edit a.sql int => text")()
			shows(t, client, "save a.sql")()
			expect(t, "a.sql:1: CREATE TABLE t («a» text); SELECT a FROM t;", shows(t, client, "definition a.sql SELECT |a"))
			must(t, client.Close())
			if notices := client.Notices(); len(notices) != 1 || !strings.Contains(notices[0], fault.remedy) || !strings.Contains(notices[0], "carries on from memory") {
				t.Errorf("want one message with %q, got %q", fault.remedy, notices)
			}
			if after, _ := os.ReadFile(file); string(after) != string(before) {
				t.Error("the file was changed")
			}
			if name == "full disk" || name == "read-only home" {
				expect(t, "code\nCREATE TABLE t (a int)", func() string { return strings.TrimSuffix(query(home, "SELECT code FROM statements"), ";") })
			}
		})
	}
}

func TestStoresTheLastSaveOnceTheFaultIsMended(t *testing.T) {
	t.Parallel()
	root, home := t.TempDir(), t.TempDir()
	write(t, filepath.Join(root, "a.sql"), "CREATE TABLE t (a int);")
	write(t, filepath.Join(home, "dataforge.duckdb"), "junk")
	client, err := lspclient.Start(eagerServer(home), root, nil)
	must(t, err)
	defer func() { must(t, client.Close()) }()
	expect(t, "1", func() string { return fmt.Sprint(len(client.Notices())) })
	must(t, os.Remove(filepath.Join(home, "dataforge.duckdb")))
	expect(t, "name\nt", func() string { return query(home, "SELECT name FROM assets") })
}
