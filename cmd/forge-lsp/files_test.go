package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// TestFilesAsPeopleSaveThem requires the example to give the same graph and the same problems, however it is saved.
func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			must(t, err)
			return encoded
		}
	}
	result := func(save func(string) string) string {
		root, example := t.TempDir(), os.DirFS(testdata+"/example")
		must(t, fs.WalkDir(example, ".", func(path string, _ fs.DirEntry, err error) error {
			if data, unreadable := fs.ReadFile(example, path); unreadable == nil {
				write(t, filepath.Join(root, path), save(string(data)))
			}
			return err
		}))
		var all []byte
		for _, verb := range []string{"export", "check"} {
			out, err := command(t.TempDir(), verb, root).Output()
			must(t, err)
			all = append(all, out...)
		}
		return string(all)
	}
	want := result(func(text string) string { return text })
	for name, save := range map[string]func(string) string{
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":                func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"byte-order mark":   func(text string) string { return "\uFEFF" + text },
		"UTF-16LE":          utf16(unicode.LittleEndian),
		"UTF-16BE":          utf16(unicode.BigEndian),
		"no last semicolon": func(text string) string { return strings.TrimRight(text, ";\n") },
		"Latin-1 in prose":  strings.NewReplacer("billing", "b\xefll\xefng", "rider", "r\xefder", "controller", "c\xf6ntroller").Replace,
		"other letter case": strings.NewReplacer("SELECT", "select", "raw.trip t", "RAW.Trip T").Replace,
	} {
		if got := result(save); got != want {
			t.Errorf("%s gives:\n%s\nwant:\n%s", name, got, want)
		}
	}
}
