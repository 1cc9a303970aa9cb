package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"forge-lsp/internal/lspclient"
)

// serveCapable serves an archive's files to a client that takes UTF-8 positions, nested symbols and requests to refresh.
func serveCapable(t *testing.T, archive *txtar.Archive) *lspclient.Client {
	t.Helper()
	root, refreshes := t.TempDir(), lspclient.Object{"refreshSupport": true}
	must(t, txtar.Write(archive, root))
	client := serve(t, root, t.TempDir(), lspclient.Object{"rootPath": root, "capabilities": lspclient.Object{
		"general":      lspclient.Object{"positionEncodings": []string{"utf-8"}},
		"textDocument": lspclient.Object{"documentSymbol": lspclient.Object{"hierarchicalDocumentSymbolSupport": true}},
		"workspace":    lspclient.Object{"codeLens": refreshes, "inlayHint": refreshes, "semanticTokens": refreshes},
	}})
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

// TestCapableClient plays the outline, and again the sessions whose ranges must come out the same in UTF-8.
func TestCapableClient(t *testing.T) {
	for _, name := range []string{"outline", "sessions/tokens", "sessions/hints"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(testdata, name+".txtar")
			archive, err := txtar.ParseFile(file)
			must(t, err)
			archive.Comment = []byte(play(t, serveCapable(t, archive), "", string(archive.Comment)))
			if *update && name == "outline" {
				write(t, file, string(txtar.Format(archive)))
			}
		})
	}
}

// TestReadingHalfTypedText asks about many beginnings of each example. The client rejects ranges that overlap or do not nest.
func TestReadingHalfTypedText(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile(testdata + "/outline.txtar")
	must(t, err)
	client := serveCapable(t, archive)
	for _, file := range archive.Files {
		content := string(file.Data)
		for cut := range content {
			if cut%7 != 0 {
				continue
			}
			must(t, client.Open(file.Name, content[:cut]))
			for _, verb := range []string{"symbols", "tokens", "hints", "lenses"} {
				if _, err := client.Run(verb + " " + file.Name); err != nil {
					t.Fatalf("%s of %q: %v", verb, content[:cut], err)
				}
			}
		}
		must(t, client.Discard(file.Name))
	}
}

func TestRefreshesFollowOtherFiles(t *testing.T) {
	t.Parallel()
	client := serveCapable(t, txtar.Parse([]byte(`
-- table.sql --
CREATE TABLE t (a int);
-- star.sql --
SELECT * FROM t;
`)))
	asked := func() string {
		notices := strings.Join(client.Notices(), "\n")
		return fmt.Sprintf("%d lenses, %d hints, %d tokens",
			strings.Count(notices, "codeLens/refresh"), strings.Count(notices, "inlayHint/refresh"), strings.Count(notices, "semanticTokens/refresh"))
	}
	edit := func(command string) {
		shows(t, client, "edit "+command)()
		shows(t, client, "diagnostics")()
	}
	// Each count would show a needless refresh from an earlier edit, too.
	edit("table.sql ; => ; -- a comment")
	edit("star.sql ; => ; -- a comment")
	edit("table.sql a int => a int, b int")
	expect(t, "0 lenses, 1 hints, 1 tokens", asked)
	edit("star.sql ; => ; TABLE t;")
	expect(t, "1 lenses, 1 hints, 1 tokens", asked)
}

func TestSearchIsBoundedAndKeepsTheBest(t *testing.T) {
	t.Parallel()
	archive := &txtar.Archive{}
	for i := range 300 {
		archive.Files = append(archive.Files, txtar.File{Name: fmt.Sprintf("t%d.sql", i), Data: fmt.Appendf(nil, "CREATE TABLE t%d (t int);", i)})
	}
	found := strings.Split(shows(t, serveCapable(t, archive), "search t1")(), "\n")
	if len(found) != 100 || found[0] != "struct public.t1 @ t1.sql:1" || found[99] != "struct public.t188 @ t188.sql:1" {
		t.Errorf("got %d matches:\n%s", len(found), strings.Join(found, "\n"))
	}
}
