// Package shapes generates workspaces that are large in one way each. The benchmarks
// time them at full size, and the tests run them smaller.
package shapes

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Levels is the size of the shapes that double at each level.
const Levels = 60

// Shape is one kind of workspace.
type Shape struct {
	// Title has a %d for the size.
	Name, Title string
	Size        int
	// Files returns the contents by path.
	Files func(size int) map[string]string
	// Target is a name to give the commands, and Cursor a place in File to ask the server about.
	Target, File, Cursor string
	// Problem is the code of the diagnostic that it should get at full size, if any.
	Problem string
}

// Write puts the workspace into a folder.
func (s Shape) Write(root string, size int) (err error) {
	for path, text := range s.Files(size) {
		name := filepath.Join(root, filepath.FromSlash(path))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
	}
	return err
}

// series fills a format in for each number from 1 to count, and joins the results. [1] is the number, and [2] the one before.
func series(count int, format, separator string) string {
	var text strings.Builder
	for n := 1; n <= count; n++ {
		if n > 1 {
			text.WriteString(separator)
		}
		text.WriteString(fill(format, n))
	}
	return text.String()
}

func fill(format string, n int) string {
	return strings.ReplaceAll(strings.ReplaceAll(format, "[1]", strconv.Itoa(n)), "[2]", strconv.Itoa(n-1))
}

// spread adds a file for each number from 1 to count.
func spread(files map[string]string, count int, path, text string) map[string]string {
	for n := 1; n <= count; n++ {
		files[fill(path, n)] = fill(text, n)
	}
	return files
}

func nested(open, middle, end string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
}

// Commands returns the arguments of every command that analyses the current folder, but for check.
func (s Shape) Commands() [][]string {
	return [][]string{
		{"export"}, {"export", "--format=openlineage"}, {"unused"}, {"layout"},
		{"lineage", s.Target}, {"lineage", s.Target, "--downstream"}, {"lineage", s.Target, "--format=html"},
		{"dependents", s.Target, "--depth=0"}, {"dependencies", s.Target, "--depth=0"}, {"delete", s.Target, "--cascade"}, {"index"},
	}
}
