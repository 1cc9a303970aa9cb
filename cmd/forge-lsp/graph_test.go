package main

import (
	"path/filepath"
	"strings"
	"testing"

	"forge-lsp/internal/lspclient"
)

func TestGraphRequests(t *testing.T) {
	root, err := filepath.Abs(testdata + "/example")
	must(t, err)
	home := t.TempDir()
	client := serve(t, root, home, nil)
	defer func() { must(t, client.Close()) }()

	var page struct {
		HTML string `json:"html"`
	}
	must(t, client.Ask("forge/graphPage", "sql/mart/revenue.sql", "AS |total", &page))
	printed, err := command(home, "lineage", "mart.revenue.total", root, "--format", "html").Output()
	must(t, err)
	if page.HTML != string(printed) {
		t.Error("forge/graphPage differs from lineage --format html")
	}

	err = client.Call("forge/graph", lspclient.Object{"roots": []string{"not base64"}}, nil)
	if err == nil || !strings.Contains(err.Error(), "does not come from this server") {
		t.Errorf("a malformed ID gave %v", err)
	}
}
