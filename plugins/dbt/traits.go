package dbt

import (
	"slices"
	"strings"

	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/lex"
)

// templateTraits are those of any file but YAML and JSON. Most edits to a model leave them as they are, and so need no new plan.
type templateTraits struct {
	// config is the part of a model that decides its settings.
	config string
	// withBlocks is the template, if it has macros or snapshots.
	withBlocks *jinja.Template
	// foreign means that its SQL has something that PostgreSQL lacks.
	foreign bool
}

func traitsOf(template *jinja.Template) templateTraits {
	traits := templateTraits{config: configIn(template, template.Nodes)}
	for _, node := range template.Nodes {
		if node.Kind == jinja.Block {
			traits.withBlocks = template
		}
		traits.foreign = traits.foreign || node.Kind == jinja.Text && isForeign(node.Span.Of(template.Text))
	}
	return traits
}

// configIn returns the statements that call config and, if those use variables, the ones before them that set any.
func configIn(template *jinja.Template, nodes []*jinja.Node) string {
	var kept, pending strings.Builder
	for i, node := range nodes {
		configures, variables, sets := false, 0, false
		jinja.Walk(nodes[i:i+1], func(inner *jinja.Node) {
			owner, name := inner.Callee()
			configures, sets = configures || owner == "" && name == "config", sets || inner.Kind == jinja.Set || inner.Kind == jinja.Capture || inner.Kind == jinja.Do
			if inner.Kind == jinja.Variable && inner.Name != "config" && inner.Name != "var" {
				variables++
			}
		})
		switch {
		case node.Kind == jinja.Block:
		case configures && variables > 0:
			kept.WriteString(pending.String())
			pending.Reset()
			fallthrough
		case configures:
			kept.WriteString(node.Span.Of(template.Text))
		case sets:
			pending.WriteString(node.Span.Of(template.Text))
		}
	}
	return kept.String()
}

var foreignFunctions = []string{
	"iff", "nvl", "ifnull", "zeroifnull", "div0", "try_cast", "safe_cast", "safe_divide", "countif", "count_if", "listagg", "to_varchar", "flatten",
	"dateadd", "datediff", "date_diff", "date_sub", "timestamp_diff", "timestamp_trunc", "convert_timezone", "exclude", "struct", "strftime",
}

func isForeign(sql string) bool {
	previous := ""
	for token := lex.Next(sql, 0); token.Kind != lex.End; token = lex.Next(sql, int(token.End)) {
		raw := sql[token.Start:token.End]
		is := func(word string) bool { return strings.EqualFold(previous, word) }
		if raw == "`" || raw == "(" && slices.ContainsFunc(foreignFunctions, is) || token.Kind == lex.Word && (is("qualify") || is("by") && strings.EqualFold(raw, "all")) {
			return true
		}
		previous = raw
	}
	return false
}

// looksForeign judges a project whose profile is not at hand. One model may only have a mistake.
func looksForeign(files []placedFile) bool {
	models, foreign := 0, 0
	for _, f := range files {
		if f.role == roleModel {
			if models++; f.Traits.(templateTraits).foreign {
				foreign++
			}
		}
	}
	return foreign >= max(2, models/20)
}
