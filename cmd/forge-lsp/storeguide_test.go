package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsQueriesFindSomething(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	must(t, command(home, "index", filepath.Join(testdata, "example")).Run())
	manual, err := os.ReadFile("../../docs/store.md")
	must(t, err)
	queries := regexp.MustCompile(`(?s)forge-lsp store query "(.*?)"`).FindAllSubmatch(manual, -1)
	if len(queries) == 0 {
		t.Fatal("the manual has no queries")
	}
	for _, found := range queries {
		if out, err := command(home, "store", "query", string(found[1]), "--format", "json").CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "[{") {
			t.Errorf("%s\n%s", found[1], out)
		}
	}
}
