package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRemovalStopsWhenAHolderAppears(t *testing.T) {
	root := t.TempDir()
	t.Setenv("DATAFORGE_HOME", t.TempDir())
	element := func(name, content string) {
		write(t, filepath.Join(root, name+".json"), `{"$id": "urn:core:t:o:element:d:`+name+`", "$ref": "urn:core:t:o:element:d:`+content+`"}`)
	}
	element("top", "leaf")
	element("leaf", "leaf")
	w, err := load(t.Context(), []string{root}, false)
	must(t, err)
	planned := w.FileVerdict([]string{"top.json"}, true).Files
	if len(planned) != 2 {
		t.Fatalf("the plan has %d files", len(planned))
	}

	element("newcomer", "leaf")
	removal := remover{workspace: w}
	if err := removal.remove(planned); err == nil || !strings.Contains(err.Error(), "now blocked") {
		t.Fatalf("the removal ended with %v", err)
	}
	_, err = os.Stat(filepath.Join(root, "leaf.json"))
	must(t, err)
}
