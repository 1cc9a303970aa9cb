package main

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"forge-lsp/internal/shapes"
)

// finds runs a command in a folder. Findings are no failure.
func finds(t *testing.T, root, home string, arguments ...string) string {
	t.Helper()
	cmd := command(home, arguments...)
	cmd.Dir = root
	out, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() != 1 {
		t.Fatalf("%v: %v\n%.2000s", arguments, err, exit.Stderr)
	}
	return string(out)
}

// TestShapes gives every command and request each shape. Those that double at each level are at their full size.
func TestShapes(t *testing.T) {
	for _, shape := range slices.Concat(shapes.SQL, shapes.Artifacts) {
		t.Run(shape.Name, func(t *testing.T) {
			t.Parallel()
			root, home, size := t.TempDir(), t.TempDir(), min(max(shape.Size/100, 2), shapes.Levels)
			if shape.Size == shapes.Levels {
				size = shape.Size
			}
			must(t, shape.Write(root, size))
			if out := finds(t, root, home, "check"); shape.Problem == "" && shape.Name != "cycle" && strings.Contains(out, ": error:") {
				t.Errorf("check finds:\n%.2000s", out)
			}
			for _, arguments := range shape.Commands() {
				finds(t, root, home, arguments...)
			}
			client := serve(t, root, home, nil)
			must(t, client.AskEverything(shape.File, shape.Cursor, func(_ string, ask func(*jsontext.Value) error) error { return ask(new(jsontext.Value)) }))
			must(t, client.Close())
		})
	}
}

func TestPastALimitTheRestIsAnalysed(t *testing.T) {
	for _, shape := range slices.Concat(shapes.SQL, shapes.Artifacts) {
		if shape.Problem != "not-analysed" {
			continue
		}
		t.Run(shape.Name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			must(t, shape.Write(root, min(shape.Size, 100_000)))
			write(t, filepath.Join(root, "rest.sql"), "CREATE TABLE rest (a int); SELECT b FROM rest;")
			if out := finds(t, root, t.TempDir(), "check"); !strings.Contains(out, "not-analysed") || !strings.Contains(out, "unresolved-column") {
				t.Errorf("check finds:\n%.2000s", out)
			}
		})
	}
}

func TestFilesTooLarge(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	write(t, filepath.Join(root, "t.sql"), "CREATE TABLE t (a int);")
	write(t, filepath.Join(root, "huge.sql"), "")
	must(t, os.Truncate(filepath.Join(root, "huge.sql"), 300<<20))
	if out := finds(t, root, t.TempDir(), "delete", "t.a"); !strings.HasPrefix(out, "unknown") || !strings.Contains(out, "larger than 256 MiB") {
		t.Errorf("delete says:\n%s", out)
	}
}

// TestRowsOfADump requires the INSERTs that are read as data to hold their columns, and to be renamed with them.
func TestRowsOfADump(t *testing.T) {
	t.Parallel()
	const rows = 25_000
	root := t.TempDir()
	var dump strings.Builder
	for n := range rows {
		fmt.Fprintf(&dump, "INSERT INTO t (id, label) VALUES (%d, 'it''s; label');\n", n)
	}
	write(t, filepath.Join(root, "t.sql"), "CREATE TABLE t (id int, label text);")
	write(t, filepath.Join(root, "data.sql"), dump.String()+"INSERT INTO t (id, label) VALUES (1, 'a', 'b');\nINSERT INTO t (id, lable) VALUES (1, 'a');\n")
	if out := finds(t, root, t.TempDir(), "check"); !strings.Contains(out, fmt.Sprintf("data.sql:%d:", rows+2)) {
		t.Errorf("check misses the statement after the rows:\n%s", out)
	}
	write(t, filepath.Join(root, "data.sql"), dump.String())
	if out := finds(t, root, t.TempDir(), "delete", "t.label"); !strings.HasPrefix(out, "blocked") {
		t.Errorf("delete says:\n%s", out)
	}
	client := serve(t, root, t.TempDir(), nil)
	shows(t, client, "applyRename t.sql |label => title")()
	if got := client.Text("data.sql").Content; got != strings.ReplaceAll(dump.String(), "id, label", "id, title") {
		t.Errorf("%d of %d rows are renamed", strings.Count(got, "title"), rows)
	}
	must(t, client.Close())
}
