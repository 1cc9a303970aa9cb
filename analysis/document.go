// Package analysis turns files into immutable snapshots, and answers questions
// about them in terms that belong to no editor. It does no I/O.
//
// A file passes through four stages: parse (document.go), plan (plan.go), bind
// (sequence.go, env.go) and link (snapshot.go, deletions.go).
package analysis

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"unsafe"

	"forge-lsp/analysis/plugin"
	"forge-lsp/analysis/text"
)

// Input is the content of a file or of an editor's buffer.
type Input struct {
	Text string
	// Raw is the file's bytes, when they differ from Text.
	Raw string
	// Problem says why the file could not be read.
	Problem string
}

// Document is one version of one file, parsed.
type Document struct {
	Path    string
	Text    *text.Text
	Plugin  plugin.Plugin
	Unit    plugin.Unit // nil when there is a Problem
	Problem string
	// Cached means that Unit came from the parse cache.
	Cached bool
	// Guest marks a buffer with no file in the workspace. It sees the
	// workspace, but declares nothing to it.
	Guest bool

	// unsaved marks a buffer that differs from its file.
	unsaved bool

	raw    string
	hashed sync.Once
	hash   string
}

// Raw returns the bytes that the document was read from.
func (d *Document) Raw() string {
	if d.raw != "" {
		return d.raw
	}
	return d.Text.Content
}

// Hash returns the SHA-256 of Raw, in hex.
func (d *Document) Hash() string {
	d.hashed.Do(func() {
		raw := d.Raw()
		sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(raw), len(raw))) // only read, so it needs no copy
		d.hash = hex.EncodeToString(sum[:])
	})
	return d.hash
}

func (d *Document) traits() plugin.Traits {
	if d.Unit == nil {
		return nil
	}
	return d.Unit.Traits()
}

// Cache lends decode the encoded unit that an earlier run made of a document, if it has one.
type Cache func(document *Document, decode func(encoded []byte))

// Plugins are the languages of a workspace. The first to claim a path gets it, unless a project does.
type Plugins []plugin.Plugin

// Claims reports whether any plugin reads files with this path.
func (all Plugins) Claims(path string) bool { return all.claimant(path) != nil }

func (all Plugins) claimant(path string) plugin.Plugin {
	for _, candidate := range all {
		if candidate.Claims(path) {
			return candidate
		}
	}
	return nil
}

// parse returns nil for a file that no plugin recognises.
func (c *Claims) parse(path string, input *Input, previous *Document, cache Cache) (document *Document) {
	owner := c.Owner(path)
	if owner == nil || input == nil {
		return nil
	}
	document = &Document{Path: path, Text: text.New(input.Text), Plugin: owner, Problem: input.Problem, raw: input.Raw}
	source := plugin.Source{Path: path, Text: input.Text}
	if screener, screens := owner.(plugin.Screener); screens && input.Problem == "" {
		document.Problem = screener.Unreadable(source)
	}
	if document.Problem != "" {
		return document
	}
	defer func() {
		if cause := recover(); cause != nil {
			document.Unit, document.Problem = nil, fmt.Sprint("internal error: ", cause)
		}
	}()
	if cache != nil {
		cache(document, func(encoded []byte) {
			// An entry that does not decode is only a miss.
			if unit, err := owner.Decode(source, encoded); err == nil {
				document.Unit, document.Cached = unit, true
			}
		})
		if document.Cached {
			return document
		}
	}
	var earlier plugin.Unit
	if previous != nil && previous.Plugin == owner {
		earlier = previous.Unit
	}
	if document.Unit = owner.Parse(source, earlier); document.Unit == nil {
		return nil
	}
	return document
}
