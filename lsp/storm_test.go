package lsp

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/analysis/plugin"
	"forge-lsp/plugins/sql"
)

// startIn serves a folder with some files, opens one of them, and returns its URI.
func startIn(t *testing.T, language plugin.Plugin, files map[string]string, open string) (wire, uri.URI) {
	root := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w := connect(t, func(transport io.ReadWriteCloser) {
		_ = Serve(context.Background(), transport, Options{Plugins: analysis.Plugins{language}, Log: quiet})
	})
	document := uri.File(filepath.Join(root, open))
	w.send(`"id":0,"method":"initialize","params":{"rootUri":%q,"capabilities":{}}`, uri.File(root))
	w.expect(`"capabilities"`)
	w.send(`"method":"initialized","params":{}`)
	w.send(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":%q,"languageId":"sql","version":0,"text":%q}}`, document, files[open])
	return w, document
}

// TestStorm sends edits, requests and cancellations without waiting. It is meant for the race detector.
func TestStorm(t *testing.T) {
	const rounds, table = 600, "CREATE TABLE t (amount int, other int);"
	files := map[string]string{"t.sql": table}
	for n := range 40 {
		files[fmt.Sprintf("v%d.sql", n)] = fmt.Sprintf("CREATE VIEW v%d AS SELECT * FROM t JOIN v%d USING (amount, other);", n, (n+1)/2)
	}
	w, document := startIn(t, sql.Plugin{}, files, "t.sql")
	change := func(version int, text string) {
		w.send(`"method":"textDocument/didChange","params":{"textDocument":{"uri":%q,"version":%d},"contentChanges":[{"text":%q}]}`, document, version, text)
	}
	ask := func(id int, method string) {
		w.send(`"id":%d,"method":%q,"params":{"textDocument":{"uri":%q},"position":{"line":0,"character":17},"newName":"sum","query":"v","context":{"includeDeclaration":true,"triggerKind":1}}`, id, method, document)
	}
	methods := strings.Fields(`textDocument/hover textDocument/references textDocument/completion textDocument/rename textDocument/codeLens
		textDocument/semanticTokens/full textDocument/documentSymbol workspace/symbol forge/graph forge/deletePlan`)
	random := rand.New(rand.NewPCG(1, 2))
	for id := 1; id <= rounds; id++ {
		at := random.IntN(len(table))
		change(id, table[:at]+[]string{"", "x", " ", ",", ");", "'"}[random.IntN(6)]+table[at:])
		ask(id, methods[random.IntN(len(methods))])
		if random.IntN(2) == 0 {
			w.send(`"method":"$/cancelRequest","params":{"id":%d}`, id-random.IntN(3))
		}
	}
	for answered := map[int]bool{}; len(answered) < rounds; {
		message, id := <-w.received, 0
		if _, err := fmt.Sscanf(message, `{"jsonrpc":"2.0","id":%d`, &id); strings.Contains(message, "internal error") || strings.Contains(message, "-32603") || err == nil && answered[id] {
			t.Fatal(message)
		} else if err == nil && !strings.Contains(message, `"method":`) {
			answered[id] = true
		}
	}
	change(rounds+1, table)
	ask(rounds+1, "textDocument/references")
	w.expect("t.sql", "v1.sql", "v39.sql")
}

// stallingAt parses one file only once it is released.
type stallingAt struct {
	stalling
	path string
}

func (s stallingAt) Parse(source plugin.Source, previous plugin.Unit) plugin.Unit {
	if source.Path == s.path {
		return s.stalling.Parse(source, previous)
	}
	return s.Plugin.Parse(source, previous)
}

func TestHoverDuringALongFirstIndex(t *testing.T) {
	slow := stallingAt{stalling{release: make(chan struct{})}, "t.sql"}
	w, document := startIn(t, slow, map[string]string{
		"t.sql": "CREATE TABLE t (a int);\n--" + strings.Repeat("x", 4<<20),
		"v.sql": "CREATE VIEW v AS SELECT a + 1 AS b FROM t;",
	}, "v.sql")
	hover := func() {
		w.send(`"id":1,"method":"textDocument/hover","params":{"textDocument":{"uri":%q},"position":{"line":0,"character":33}}`, document)
	}
	hover()
	if message := <-w.received; !strings.Contains(message, "a + 1") || !strings.Contains(message, "Still indexing") || strings.Contains(message, "othing") {
		t.Errorf("the first message is %s", message)
	}
	close(slow.release)
	w.send(`"id":2,"method":"workspace/symbol","params":{"query":"t"}`)
	w.expect(`"id":2`)
	hover()
	w.expect("a + 1", "t.sql")
}
