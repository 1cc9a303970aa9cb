package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/internal/pgsql/tree"
)

// pairing is a foreign key as seen from one of its tables: its own columns, and those that they equal in the other.
type pairing struct {
	other       columns.AssetID
	own, theirs []columns.Key
}

func (b *binder) pairings(of *source) (found []pairing) {
	if of.name == "" || len(of.scopes) != 1 || !b.isPhysical(of.scopes[0]) {
		return nil
	}
	table := b.assets[of.scopes[0].slot].ID
	for _, key := range b.probe.catalog.AllHolders(table) {
		if key.Kind != kindForeignKey {
			continue
		}
		var p pairing
		for _, hold := range key.Holds {
			if hold.On.IsColumn() && hold.Follows {
				p.own = append(p.own, hold.On.Key)
			} else if hold.On.IsColumn() {
				p.other, p.theirs = hold.On.Asset, append(p.theirs, hold.On.Key)
			}
		}
		if len(p.own) != len(p.theirs) {
			continue
		}
		if key.Owner == table {
			found = append(found, p)
		}
		if p.other == table {
			found = append(found, pairing{key.Owner, p.theirs, p.own})
		}
	}
	return found
}

// condition spells a pairing, or returns "" if a side lacks one of its columns.
func (b *binder) condition(p pairing, own, other *source) string {
	spell := func(s *source, key columns.Key) string {
		if i := slices.IndexFunc(s.columns, func(c column) bool { return c.key == key }); i >= 0 {
			return Quote(s.name) + "." + Quote(s.columns[i].name)
		}
		return ""
	}
	terms := make([]string, len(p.own))
	for i := range terms {
		left, right := spell(own, p.own[i]), spell(other, p.theirs[i])
		if terms[i] = left + " = " + right; left == "" || right == "" {
			return ""
		}
	}
	return strings.Join(terms, " "+keyword("AND", b.tokens.Text)+" ")
}

// suggestConditions offers the foreign keys between the sources of a level, where a condition starts at a token.
func (b *binder) suggestConditions(token int, in *level) {
	if in == nil || !b.tokens.Is(token-1, "on", "where", "and") || b.tokens.Is(token+1, "=", ".") {
		return
	}
	for i, own := range in.sources {
		rank := rankNear
		if b.clause == facts.InJoin && i < len(in.sources)-1 || i == 0 {
			continue
		} else if b.tokens.Is(token-1, "on") {
			rank = rankLikeliest
		}
		for _, p := range b.pairings(own) {
			for _, other := range in.sources[:i] {
				if other.name == "" || len(other.scopes) != 1 || b.out.Symbols[other.scopes[0].slot].ID.Asset != p.other {
					continue
				}
				if text := b.condition(p, own, other); text != "" {
					b.probe.offered.Add(plugin.Suggestion{Text: text, Detail: "foreign key", Kind: plugin.SuggestJoin, Rank: rank})
				}
			}
		}
	}
}

// suggestJoins offers, after JOIN, each table that a foreign key leads to, with its condition.
func (b *binder) suggestJoins(node tree.Node, in *level) {
	token := b.tokenOf(node)
	unfinished := b.tokens.Is(token+1, "on") && b.tokens.Is(token+2, "true")
	if !b.tokens.Is(token-1, "join") || !unfinished || b.probe.offered.Near {
		return
	}
	for _, own := range in.sources {
		for _, p := range b.pairings(own) {
			table := b.probe.catalog.Final(p.other)
			if table == nil || in.source("", table.Name.Local) != nil {
				continue
			}
			written := Quote(table.Name.Local)
			if !slices.Contains(b.searchPath.candidates(""), table.Name.Schema) {
				written = Quote(table.Name.Schema) + "." + written
			}
			if text := b.condition(pairing{own: p.theirs, theirs: p.own}, b.levelOf(b.assetOnce(table)).sources[0], own); text != "" {
				b.probe.offered.Add(plugin.Suggestion{
					Text: written + " " + keyword("ON", b.tokens.Text) + " " + text, Name: table.Name.Local, Detail: "foreign key", Kind: plugin.SuggestJoin, Rank: rankLikeliest,
				})
			}
		}
	}
}
