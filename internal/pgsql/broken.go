package pgsql

import (
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
)

// brokenHeadBytes is how much of a broken statement is read to find its subject.
const brokenHeadBytes = 4096

// brokenHead is what the first words of a statement that does not parse say.
type brokenHead struct {
	creation
	alters bool
	schema string // as written
	token  int
}

func readBrokenHead(tokens *lex.Tokens, path SearchPath) (head brokenHead) {
	at, isTemporary := 1, false
	for tokens.Is(at, "or", "replace", "global", "local", "temp", "temporary", "unlogged", "foreign", "recursive", "materialized") {
		isTemporary = isTemporary || tokens.Is(at, "temp", "temporary")
		at++
	}
	kind := facts.Table
	switch {
	case !tokens.Is(0, "create", "alter") || !tokens.Is(at, "table", "view"):
		return head
	case tokens.Is(at-1, "materialized"):
		kind = facts.MaterializedView
	case tokens.Is(at, "view"):
		kind = facts.View
	}
	at = tokens.Accept(tokens.Accept(tokens.Accept(at+1, "if", "not", "exists"), "if", "exists"), "only")
	if !tokens.IsName(at) || tokens.Is(at, "as") {
		return head
	}
	if head.token = tokens.LastPart(at); head.token > at {
		head.schema = tokens.Name(head.token - 2)
	}
	head.name = facts.Name{Schema: path.home(head.schema), Local: strings.ToValidUTF8(tokens.Name(head.token), "?")}
	if isTemporary {
		head.name = temporary(head.name.Local)
	}
	if head.alters = tokens.Is(0, "alter"); !head.alters {
		head.kind = kind
	}
	return head
}

func (b *binder) reportProblem(problem *script.Problem) {
	switch problem.Kind {
	case script.Mistake:
		b.report(problem.Span, facts.Error, facts.Syntax, "%s", problem.Message)
	case script.TooLarge:
		b.report(b.tokens.Span(0), facts.Warning, facts.NotAnalysed, "%s, and is not analysed", problem.Message)
	case script.Templated:
		b.report(problem.Span, facts.Hint, facts.NotAnalysed, "%s", problem.Message)
	}
}

func (b *binder) broken() {
	if b.parsed.Problem == nil { // a psql command
		return
	}
	if b.reportProblem(b.parsed.Problem); b.parsed.Tree != nil {
		return
	}
	b.gap(b.tokens.Span(0), "a statement that could not be parsed", lex.Words(b.tokens.Text)...)
	switch head := readBrokenHead(&b.tokens, b.searchPath); {
	case b.id != "":
		asset := &facts.Asset{ID: b.id, Name: head.name, Kind: head.kind, Open: true}
		if existing := b.existing(head.name); existing != nil {
			asset.ID = existing.ID
		}
		b.define(asset, b.tokens.Span(head.token))
		b.publish(asset)
	case head.alters:
		if found := b.find(head.schema, head.name.Local, exactly); found.defined() {
			b.publish(found.asset.Opened())
		}
	}
}
