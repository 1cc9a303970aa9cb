package pgsql

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/lex"
	"forge-lsp/internal/pgsql/script"
	"forge-lsp/internal/pgsql/tree"
)

// BindQuery binds a SELECT that another kind of document holds. It also returns the relations that it reads.
func BindQuery(sql string, env plugin.Env) (found *facts.Facts, relations []*facts.Asset) {
	statement, problem := parseQuery(sql)
	if problem != nil {
		return &facts.Facts{
			Subject:     noSlot,
			Gaps:        []facts.Gap{{Span: problem.Span, Reason: "a query that could not be read", Names: lex.Words(sql)}},
			Diagnostics: []facts.Diagnostic{{Span: problem.Span, Severity: facts.Error, Code: facts.Syntax, Message: problem.Message}},
		}, nil
	}
	b := binders.Get().(*binder)
	defer binders.Put(b)
	b.reset(&task{parsed: statement.Parsed}, statement.Span.Of(sql), env)
	b.bareQuery(rootOf(b.parsed), nil)
	for _, input := range b.out.Operations[0].Inputs {
		relations = append(relations, b.assets[input])
	}
	return b.finish(), relations
}

func parseQuery(sql string) (script.Statement, *script.Problem) {
	switch statements := script.Parse(sql, nil).Statements; {
	case len(statements) > 0 && statements[0].Problem != nil:
		return statements[0], statements[0].Problem
	case len(statements) == 1 && rootOf(statements[0].Parsed).Kind() == tree.SelectStmt:
		return statements[0], nil
	default:
		return script.Statement{}, &script.Problem{Message: "this is more than one query"}
	}
}

// Tables returns the tables that have a name in any schema or, if none does, those that used to.
func Tables(env plugin.Env, local string) (present, former []*facts.Asset) {
	b := binder{env: env}
	for _, declared := range env.Declared(facts.Name{Schema: plugin.Any, Local: local}) {
		for _, answer := range env.Resolve(declared.Asset.Name) {
			if answer.Gone {
				former = append(former, answer.Asset)
			} else if !slices.ContainsFunc(present, func(table *facts.Asset) bool { return table.ID == answer.Asset.ID }) {
				present = append(present, b.found(answer, 0).asset)
			}
		}
	}
	if present != nil {
		return present, nil
	}
	if found, declared := b.sinkTable(defaultSearchPath.home(""), local, exactly); declared {
		present = append(present, found.asset)
	}
	return present, former
}

// sinkTable finds the table that a sink declares. It is in whichever schema it is sought in.
func (b *binder) sinkTable(schema, local string, how search) (meaning, bool) {
	answers := b.answers(facts.Name{Space: facts.SinkTable, Local: local}, how)
	if len(answers) == 0 || answers[0].Gone || b.env.Populated(facts.Name{Schema: plugin.Any, Local: local}) {
		return meaning{}, false
	}
	table := answers[0].Asset
	return meaning{asset: b.withAdditions(table, facts.Name{Schema: schema, Local: local}), origin: answers[0].Origin}, true
}
