//go:build unix

// Package rig gives tests the real programs that they run against.
package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program finds an installed program. Users may lack it, but CI must not.
func Program(t testing.TB, name string) string {
	t.Helper()
	// Debian keeps PostgreSQL's server programs off the PATH.
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	if path, err := exec.LookPath(name); err == nil {
		candidates = append(candidates, path)
	}
	if len(candidates) == 0 {
		Unavailable(t, name+" is not installed")
	}
	return candidates[len(candidates)-1]
}

// Python finds one that has some modules, with commas between their names.
func Python(t testing.TB, modules string) string {
	t.Helper()
	python := Program(t, "python3")
	if exec.Command(python, "-c", "import "+modules).Run() != nil {
		Unavailable(t, "python3 lacks "+modules)
	}
	return python
}

// Unavailable skips the test, or fails it in CI.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}
