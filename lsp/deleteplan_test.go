package lsp

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/plugins/artifact"
)

// nextFromServer returns the next message with which the server tells, asks or edits.
func (w wire) nextFromServer() string {
	for message := range w.received {
		if strings.Contains(message, `"method":"window/`) || strings.Contains(message, `"method":"workspace/`) {
			return message
		}
	}
	return "the connection closed"
}

func TestAPlansCommandDeletesOnlyWhatWasPreviewed(t *testing.T) {
	root, trash := t.TempDir(), disk.Trash(t.TempDir())
	save := func(name, content string) {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("holder.json", `{"$id": "urn:core:t:o:element:d:Holder", "$ref": "urn:core:t:o:element:d:Held"}`)
	save("held.json", `{"$id": "urn:core:t:o:element:d:Held"}`)
	options := Options{Plugins: analysis.Plugins{artifact.Plugin{}}, Log: quiet, NewTrash: func() (disk.Trash, error) { return trash, nil }}
	w := connect(t, func(transport io.ReadWriteCloser) { _ = Serve(context.Background(), transport, options) })
	w.send(`"id":1,"method":"initialize","params":{"rootUri":%q,"capabilities":{"workspace":{"workspaceEdit":{"resourceOperations":["delete"]}}}}`, uri.File(root))
	w.expect(`"capabilities"`)
	w.send(`"method":"initialized","params":{}`)
	w.send(`"id":2,"method":"forge/deletePlan","params":{"textDocument":{"uri":%q},"cascade":true}`, uri.File(filepath.Join(root, "holder.json")))
	var arguments string
	for message := range w.received {
		if strings.Contains(message, `"id":2`) {
			arguments = regexp.MustCompile(`"arguments":\[.*?\]`).FindString(message)
			break
		}
	}

	save("late.json", `{"$id": "urn:core:t:o:element:d:Late", "$ref": "urn:core:t:o:element:d:Held"}`)
	w.send(`"id":3,"method":"workspace/executeCommand","params":{"command":%q,%s}`, deleteCommand, arguments)
	if got := w.nextFromServer(); !strings.Contains(got, "changed since the preview") {
		t.Fatalf("a plan that would now keep a file was not refused: %s", got)
	}

	save("late.json", `{}`)
	w.send(`"id":4,"method":"workspace/executeCommand","params":{"command":%q,%s}`, deleteCommand, arguments)
	if got := w.nextFromServer(); !strings.Contains(got, "workspace/applyEdit") || strings.Count(got, `"kind":"delete"`) != 2 {
		t.Fatalf("want both files deleted with no question, got %s", got)
	}
}
