package external

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/coprocess"
)

// Protocol is the version of the messages in this file. docs/plugins.md promises them to authors.
const Protocol = 1

// The limits of one file.
const (
	maxFileBytes = 8 << 20
	maxRanges    = 200_000
	maxSQLBytes  = 32 << 20
)

type initializeParams struct {
	Protocol int `json:"protocol"`
}

// greeting is the result of initialize.
type greeting struct {
	Protocol  int    `json:"protocol"`
	Version   string `json:"version"`
	Positions string `json:"positions"`
}

type analyzeParams struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// result is that of analyze.
type result struct {
	SQL         []snippet    `json:"sql,omitempty"`
	Symbols     []symbol     `json:"symbols,omitempty"`
	References  []reference  `json:"references,omitempty"`
	Derivations []derivation `json:"derivations,omitempty"`
	Diagnostics []diagnostic `json:"diagnostics,omitempty"`
	Gaps        []gap        `json:"gaps,omitempty"`
}

// extent is a start and an end: in the plugin's unit as it arrives, and in bytes once it is checked.
type extent []int32

func (e extent) span() facts.Span { return facts.Span{Start: e[0], End: e[1]} }

type snippet struct {
	Parts []part `json:"parts"`
	Guess bool   `json:"guess,omitzero"`
}

type part struct {
	Range extent  `json:"range"`
	Text  *string `json:"text,omitzero"`
	Hole  string  `json:"hole,omitzero"`
}

type symbol struct {
	Range  extent `json:"range"`
	Schema string `json:"schema,omitzero"`
	Table  string `json:"table"`
	Doc    string `json:"doc,omitzero"`
	// Columns is nil if they are not known.
	Columns []column `json:"columns,omitzero"`
}

type column struct {
	Range extent `json:"range"`
	Name  string `json:"name"`
	Type  string `json:"type,omitzero"`
	Doc   string `json:"doc,omitzero"`
}

type target struct {
	Range  extent `json:"range"`
	Schema string `json:"schema,omitzero"`
	Table  string `json:"table"`
	Column string `json:"column,omitzero"`
}

type reference struct {
	target
	Write bool `json:"write,omitzero"`
}

type derivation struct {
	Range extent   `json:"range"`
	To    target   `json:"to"`
	From  []target `json:"from"`
}

type diagnostic struct {
	Range    extent `json:"range"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

type gap struct {
	Range  extent   `json:"range"`
	Reason string   `json:"reason"`
	Names  []string `json:"names,omitempty"`
}

var (
	positionUnits = []string{"bytes", "characters", "utf-16"}
	severities    = []string{"error", "warning", "info", "hint"}
)

// decode refuses unknown keys, since one that is misspelt would hide a dependent.
func decode(raw jsontext.Value, into any) error {
	if raw.Kind() != '{' {
		return fmt.Errorf("its result is %s, and not an object", coprocess.Excerpt(string(raw)))
	}
	err := json.Unmarshal(raw, into, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	mistake, placed := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, json.ErrUnknownName) && placed:
		return fmt.Errorf("its result has the unknown key %.160s", mistake.JSONPointer)
	case placed:
		return fmt.Errorf("in its result, %.160s has the wrong type", mistake.JSONPointer)
	default:
		return err
	}
}

func readGreeting(raw jsontext.Value) (greeting, error) {
	var hello greeting
	// Another version may have other keys.
	if _ = json.Unmarshal(raw, &hello); hello.Protocol != Protocol {
		return hello, fmt.Errorf(`its result needs "protocol": %d, the version that this forge-lsp speaks, but is %s`, Protocol, coprocess.Excerpt(string(raw)))
	}
	err := decode(raw, &hello)
	if err == nil && !slices.Contains(positionUnits, hello.Positions) {
		err = fmt.Errorf("its positions must be one of %q", positionUnits)
	}
	return hello, err
}

// sendable puts _ for each byte that is not UTF-8, which keeps every offset.
func sendable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	mended := []byte(text)
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)) {
			mended[at] = '_'
		}
	}
	return string(mended)
}

// readResult checks a result against the text that was sent, and turns its ranges into bytes.
func readResult(raw jsontext.Value, text, positions string) (*result, error) {
	found := &result{}
	if err := decode(raw, found); err != nil {
		return nil, err
	}
	v := validator{text: text, positions: positions}
	for i, s := range found.SQL {
		v.snippet(s, i)
	}
	for i, s := range found.Symbols {
		v.target(target{s.Range, s.Schema, s.Table, ""}, "symbols", i)
		for n, c := range s.Columns {
			v.extent(c.Range, "symbols", i, "columns", n)
			v.require(c.Name != "" && !strings.Contains(c.Name+c.Type, "\x00"), "needs a name, with no NUL in it", "symbols", i, "columns", n)
		}
	}
	for i, r := range found.References {
		v.target(r.target, "references", i)
	}
	for i, d := range found.Derivations {
		v.extent(d.Range, "derivations", i)
		v.target(d.To, "derivations", i, "to")
		v.require(d.To.Column != "" && d.To.Column != "*", "needs one column", "derivations", i, "to")
		for n, from := range d.From {
			v.target(from, "derivations", i, "from", n)
			v.require(from.Column != "" && from.Column != "*", "needs one column", "derivations", i, "from", n)
		}
	}
	for i, d := range found.Diagnostics {
		v.extent(d.Range, "diagnostics", i)
		v.require(d.Message != "" && slices.Contains(severities, d.Severity), "needs a message, and the severity error, warning, info or hint", "diagnostics", i)
	}
	for i, g := range found.Gaps {
		v.extent(g.Range, "gaps", i)
		v.require(g.Reason != "", "needs a reason", "gaps", i)
	}
	return found, v.err
}

// validator keeps the first mistake, with the path to it.
type validator struct {
	text, positions string
	// offsets holds the byte at each position, or -1 within a character.
	offsets          []int32
	ranges, sqlBytes int
	err              error
}

func (v *validator) require(holds bool, otherwise string, path ...any) {
	if !holds && v.err == nil {
		v.err = fmt.Errorf("in its result, "+strings.Repeat("/%v", len(path))+" %s", append(path, otherwise)...)
	}
}

func (v *validator) snippet(s snippet, i int) {
	v.require(len(s.Parts) > 0, "has no parts", "sql", i)
	for n, p := range s.Parts {
		v.extent(p.Range, "sql", i, "parts", n)
		v.require(p.Hole == "" || p.Text == nil && holeKinds[p.Hole] != 0, `must have a text, or the hole "value", "name" or "sql", or neither`, "sql", i, "parts", n)
		if v.err == nil && p.Text == nil && p.Hole == "" {
			v.sqlBytes += int(p.Range[1] - p.Range[0])
			v.require(v.sqlBytes <= maxSQLBytes, fmt.Sprintf("is past the limit of %d MiB of SQL", maxSQLBytes>>20), "sql", i)
		}
	}
}

func (v *validator) target(t target, path ...any) {
	v.extent(t.Range, path...)
	v.require(t.Table != "" && !strings.Contains(t.Schema+t.Table+t.Column, "\x00"), "needs a table, and no NUL in its names", path...)
}

func (v *validator) extent(e extent, path ...any) {
	v.ranges++
	v.require(v.ranges <= maxRanges, fmt.Sprintf("is past the limit of %d ranges", maxRanges), path...)
	if v.require(len(e) == 2, "needs a range of two numbers", path...); v.err != nil {
		return
	}
	start, end := v.offset(e[0]), v.offset(e[1])
	if start < 0 || end < start {
		v.require(false, fmt.Sprintf("has the range [%d, %d], which is backwards, splits a character or lies outside the text (counting %s)", e[0], e[1], v.positions), path...)
	}
	e[0], e[1] = start, end
}

// offset returns -1 for a position that is none.
func (v *validator) offset(position int32) int32 {
	if v.positions == "bytes" {
		if position < 0 || int(position) > len(v.text) || int(position) < len(v.text) && !utf8.RuneStart(v.text[position]) {
			return -1
		}
		return position
	}
	if v.offsets == nil {
		v.offsets = make([]int32, 0, len(v.text)+1)
		for at, r := range v.text {
			if v.offsets = append(v.offsets, int32(at)); utf16.RuneLen(r) == 2 && v.positions == "utf-16" {
				v.offsets = append(v.offsets, -1)
			}
		}
		v.offsets = append(v.offsets, int32(len(v.text)))
	}
	if position < 0 || int(position) >= len(v.offsets) {
		return -1
	}
	return v.offsets[position]
}
