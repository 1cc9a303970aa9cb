package external

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
	"forge-lsp/analysis/text"
	"forge-lsp/internal/coprocess"
)

// Checked is the outcome of trying a plugin against the protocol.
type Checked struct {
	Trials []Trial `json:"trials"`
	// Findings are what it says of the files, as we read that.
	Findings []Finding `json:"findings"`
}

// Trial is one thing that the protocol asks.
type Trial struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
	// Log is the end of the plugin's standard error, after a failure.
	Log string `json:"log,omitzero"`
}

// Finding is one item of a result. Lines and columns count from 1.
type Finding struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Kind   string `json:"kind"`
	Text   string `json:"text"`
}

// checker runs its trials on a process of its own, so that none can switch the plugin off.
type checker struct {
	Options
	Checked
	worker *worker
}

// Check tries the plugin on some of its files.
func (p *Plugin) Check(files []plugin.Source) Checked {
	c := checker{Options: p.options}
	defer func() {
		if c.worker != nil {
			c.worker.Stop()
		}
	}()
	if !c.try("it answers initialize", func() (string, error) {
		return fmt.Sprintf("protocol %d, version %q, positions in %s", c.worker.Protocol, c.worker.Version, c.worker.Positions), nil
	}) {
		return c.Checked
	}
	c.try("it refuses an unknown method", func() (string, error) {
		_, err := c.worker.Call("unknown", struct{}{}, c.Timeout)
		if refusal, answered := errors.AsType[*coprocess.Error](err); answered && refusal.Code == methodNotFound {
			return "", nil
		}
		return "", fmt.Errorf("it must answer with the error code %d, but %w", methodNotFound, cmp.Or(err, errors.New("it gave a result")))
	})
	results := make([]*result, len(files))
	if !c.try("it analyses its files", func() (detail string, err error) {
		if len(files) == 0 {
			return "", fmt.Errorf("no file here matches %s; name a folder that has some", strings.Join(c.Files, " or "))
		}
		for i, file := range files {
			if results[i], err = c.analyze(file); err != nil {
				return "", err
			}
			c.Findings = append(c.Findings, findingsOf(file, results[i])...)
		}
		return fmt.Sprintf("files: %d, findings: %d", len(files), len(c.Findings)), nil
	}) {
		return c.Checked
	}
	// The file that it has most to say about shows most.
	best := 0
	for i := range files {
		if results[i].size() > results[best].size() {
			best = i
		}
	}
	c.tryVersions(files[best], results[best])
	return c.Checked
}

const methodNotFound = -32601

func (r *result) size() int {
	return len(r.SQL) + len(r.Symbols) + len(r.References) + len(r.Derivations) + len(r.Diagnostics) + len(r.Gaps)
}

func (c *checker) tryVersions(file plugin.Source, first *result) {
	c.try("it answers the same again", func() (string, error) {
		again, err := c.analyze(file)
		if err == nil && !reflect.DeepEqual(again, first) {
			err = fmt.Errorf("on %s, its second answer differs from its first, so it could not be cached", file.Path)
		}
		return "", err
	})
	c.try("it reads the text that it is sent", func() (string, error) {
		empty, err := c.analyze(plugin.Source{Path: file.Path})
		if err == nil && first.size() > 0 && reflect.DeepEqual(empty, first) {
			err = fmt.Errorf("on %s, it finds the same in an empty text", file.Path)
		}
		return "", err
	})
	c.try("it takes half-typed text", func() (string, error) {
		const cuts = 8
		for i := 1; i < cuts; i++ {
			if _, err := c.analyze(plugin.Source{Path: file.Path, Text: file.Text[:len(file.Text)*i/cuts]}); err != nil {
				return "", fmt.Errorf("given the first %d bytes %w", len(file.Text)*i/cuts, err)
			}
		}
		return "", nil
	})
	c.try("it counts positions as it says", func() (string, error) { return c.tryPositions(file) })
}

// tryPositions puts a wide letter before all that is found, in place of a plain one. Each finding must then stay in its line and column.
func (c *checker) tryPositions(file plugin.Source) (string, error) {
	const wide, attempts = "\U0001D400", 12 // four bytes, two units of UTF-16, one character
	var plain []Finding
	for _, finding := range c.Findings {
		if finding.File == file.Path {
			plain = append(plain, finding)
		}
	}
	tried := 0
	for at, r := range file.Text {
		if r < 'a' || r > 'z' || at > 0 && file.Text[at-1] >= 'a' && file.Text[at-1] <= 'z' {
			continue
		}
		if tried++; tried > attempts || plain == nil || text.New(file.Text[:at]).Line(int32(at)) >= plain[len(plain)-1].Line {
			break
		}
		widened := plugin.Source{Path: file.Path, Text: file.Text[:at] + wide + file.Text[at+1:]}
		found, err := c.analyze(widened)
		if err != nil {
			return "", fmt.Errorf("with a letter beyond ASCII %w", err)
		}
		// The letter may have changed what the text means. Then another is tried.
		moved := findingsOf(widened, found)
		if !slices.EqualFunc(plain, moved, func(a, b Finding) bool { return a.Kind == b.Kind }) {
			continue
		}
		if !slices.EqualFunc(plain, moved, func(a, b Finding) bool { return a.Line == b.Line && a.Column == b.Column }) {
			return "", fmt.Errorf("on %s, its ranges move after a letter beyond ASCII, so it does not count %s", file.Path, c.worker.Positions)
		}
		return "", nil
	}
	return "not tried: it takes a file with a comment above what is found", nil
}

func (c *checker) analyze(file plugin.Source) (*result, error) {
	found, _, err := c.worker.analyze(file, c.Timeout)
	if err != nil {
		return nil, fmt.Errorf("on %s, %w", file.Path, err)
	}
	return found, nil
}

// try runs a trial, in a fresh process if the last one failed.
func (c *checker) try(name string, trial func() (detail string, err error)) bool {
	var err error
	if c.worker == nil {
		c.worker, err = startWorker(c.Program, c.Timeout)
	}
	outcome := Trial{Name: name}
	if err == nil {
		outcome.Detail, err = trial()
	}
	if outcome.Passed = err == nil; err != nil {
		if outcome.Detail = err.Error(); c.worker != nil {
			c.worker.Stop()
			outcome.Log, c.worker = c.worker.Log(), nil
		}
	}
	c.Trials = append(c.Trials, outcome)
	return outcome.Passed
}

func (t target) String() string {
	return strings.Trim(t.Schema+"."+t.Table+"."+t.Column, ".")
}

// findingsOf shows what each range covers, so that an author sees one that is off.
func findingsOf(file plugin.Source, found *result) (findings []Finding) {
	lines := text.New(file.Text)
	add := func(at extent, kind, shown string) {
		position := lines.Position(at[0], text.Characters)
		findings = append(findings, Finding{file.Path, position.Line + 1, position.Column + 1, kind, strings.Join(strings.Fields(shown), " ")})
	}
	covered := func(at extent) string { return " at «" + brief(at.span().Of(file.Text)) + "»" }
	for _, s := range found.SQL {
		var sql strings.Builder
		for i, part := range newDraft(s, file.Text).parts {
			if sql.WriteString(part.Text); part.from.Hole {
				sql.WriteString("«" + s.Parts[i].Hole + "»")
			}
		}
		add(s.Parts[0].Range, map[bool]string{false: "sql", true: "sql guess"}[s.Guess], sql.String())
	}
	for _, s := range found.Symbols {
		add(s.Range, "symbol", target{Schema: s.Schema, Table: s.Table}.String()+covered(s.Range))
		for _, c := range s.Columns {
			add(c.Range, "symbol", target{Schema: s.Schema, Table: s.Table, Column: c.Name}.String()+covered(c.Range))
		}
	}
	for _, r := range found.References {
		add(r.Range, map[bool]string{false: "read", true: "write"}[r.Write], r.String()+covered(r.Range))
	}
	for _, d := range found.Derivations {
		add(d.Range, "derivation", fmt.Sprintf("%s from %s%s", d.To, d.From, covered(d.Range)))
	}
	for _, d := range found.Diagnostics {
		add(d.Range, d.Severity, d.Message+covered(d.Range))
	}
	for _, g := range found.Gaps {
		add(g.Range, "gap", g.Reason)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return findings
}
