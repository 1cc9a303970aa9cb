//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"forge-lsp/internal/rig"
)

// TestPluginGuide follows the first section of docs/plugins.md: it saves each file, and runs each command.
func TestPluginGuide(t *testing.T) {
	t.Parallel()
	rig.Program(t, "python3")
	guide, err := os.ReadFile("../../docs/plugins.md")
	must(t, err)
	section, _, _ := strings.Cut(string(guide), "\n## Settings")
	root, own := t.TempDir(), t.TempDir()
	folders := map[string]string{".sql": root, ".report": root, ".py": own, ".toml": own}
	for _, block := range regexp.MustCompile("(?s)`([\\w.]+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1) {
		write(t, filepath.Join(folders[filepath.Ext(block[1])], block[1]), block[2])
	}
	_, console, _ := strings.Cut(section, "```console\n")
	console, _, _ = strings.Cut(console, "```")
	steps := strings.Split(console, "$ forge-lsp ")[1:]
	if len(steps) == 0 {
		t.Fatal("the guide has no commands")
	}
	for _, step := range steps {
		typed, want, _ := strings.Cut(step, "\n")
		run := command(t.TempDir(), strings.Fields(typed)...)
		run.Dir, run.Env = root, append(run.Env, "FORGE_LSP_SETTINGS="+filepath.Join(own, "settings.toml"))
		if got, err := run.CombinedOutput(); string(got) != want {
			t.Errorf("%s (%v) prints:\n%s\nand the guide has:\n%s", typed, err, got, want)
		}
	}
}
