package artifact

import (
	"cmp"
	"encoding/json/jsontext"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/graph"
	"forge-lsp/internal/pgsql/lex"
)

// define binds an artifact's identity, fields and references.
func (b *builder) define() {
	b.out.Symbols = make([]facts.Symbol, 0, 1+len(b.asset.Columns)+len(b.References))
	b.out.References, b.out.Edges = make([]facts.Reference, 0, len(b.References)), make([]facts.Edge, 0, len(b.References))
	b.out.Subject = b.symbol(b.asset)
	b.out.Symbols[b.out.Subject].Definition = b.Span
	b.out.Effects = []facts.Effect{{Name: b.asset.Name, Asset: b.asset}}
	b.out.Notes = []facts.Note{{Symbol: b.out.Subject, Title: b.Title, Comment: b.Description}}
	b.eachField(func(f *field, _ string) {
		at := b.column(b.asset, f.path)
		if b.out.Symbols[at].Definition = f.Span; f.Description != "" {
			b.out.Notes = append(b.out.Notes, facts.Note{Symbol: at, Comment: f.Description})
		}
	})
	if b.file.Problem == nil {
		b.out.Diagnostics = slices.Clone(b.Flaws)
	}
	if root := b.model == b.file.models[0]; root && b.file.Problem != nil {
		b.broken()
	} else if root {
		b.doubtMentions()
	}
	superseded := b.checkIdentity()
	for _, r := range b.References {
		found := b.resolve(r, b.env)
		if found.message != "" {
			b.report(r.Span, found.severity, facts.UnresolvedReference, "%s", found.message)
		}
		if found.name == (facts.Name{}) {
			continue
		}
		target, status := found.asset, columns.Verified
		if target == nil {
			target, status = &facts.Asset{ID: found.name.ExternalID(""), Name: found.name}, columns.Inferred
		} else if b.checkKind(r, target); !superseded {
			b.checkPin(r, found)
		}
		b.referToRivals(r, found)
		at := b.symbol(target)
		if b.refer(at, r.Span, facts.Read, status); !r.Repeat {
			b.out.Edges = append(b.out.Edges, facts.Edge{Edge: r.Edge, Span: r.Span, Target: at, Resolved: found.asset != nil, Near: found.near})
		}
	}
	b.followPointers(b.Shape)
	for _, entry := range b.Definitions {
		b.followPointers(entry.Shape)
	}
}

// referToRivals holds each artifact that an ambiguous title may mean.
func (b *builder) referToRivals(r reference, found resolution) {
	for _, rival := range found.rivals {
		b.refer(b.symbol(rival), r.Span, facts.ReadStar, columns.Inferred)
	}
	if found.rivals != nil {
		b.report(r.Span, facts.Warning, facts.DuplicateIdentity, "%q may mean %s or %s; use the URN", r.To, found.asset.Name, found.rivals[0].Name)
	}
}

// followPointers records each field that a $ref within a shape points at or through.
func (b *builder) followPointers(s *shape) {
	b.eachPointer(s, func(pointer *shape, holder placed, name string, _ int) {
		if i := slices.IndexFunc(holder.Fields, func(f *field) bool { return f.Name == name }); i >= 0 {
			b.refer(b.field(member{holder.Fields[i], holder.owner}), pointer.Pointer, facts.ReadStar, columns.Verified)
		} else {
			b.report(pointer.Pointer, facts.Warning, facts.UnresolvedField, "%s has no field %q", cmp.Or(holder.owner.Title, holder.owner.Name), name)
		}
	})
}

// eachPointer visits each property that a $ref within a shape names, with where in the $ref that name ends.
func (b *builder) eachPointer(s *shape, visit func(pointer *shape, holder placed, name string, end int)) {
	if s == nil {
		return
	}
	const step = "/properties/"
	for rest := s.Ref; s.Pointer != (facts.Span{}) && strings.Contains(rest, step); {
		cut := strings.LastIndex(rest, step)
		name, _, _ := strings.Cut(rest[cut+len(step):], "/")
		rest = rest[:cut]
		if holder := b.follow(b.model, rest); holder.owner != nil && holder.shape != nil && holder.owner.file.Problem == nil {
			visit(s, holder, unescapePointer(name), cut+len(step)+len(name))
		}
	}
	for _, f := range s.Fields {
		b.eachPointer(f.Shape, visit)
	}
	for _, inner := range slices.Concat(s.Parents, s.Variants) {
		b.eachPointer(inner, visit)
	}
}

// checkIdentity reports a duplicate, and returns whether there is a later version.
func (b *builder) checkIdentity() (superseded bool) {
	if !strings.HasPrefix(b.Name, graph.URNPrefix) || strings.Contains(b.Name, "#") {
		return false
	}
	reported := false
	for _, other := range b.env.Declared(b.asset.Name) {
		superseded = superseded || graph.CompareVersions(other.Asset.Version, b.Version) > 0
		if file, _, _ := strings.Cut(string(other.Asset.ID), "\x00"); other.Asset.ID != b.asset.ID && other.Asset.Version == b.Version && !reported {
			reported = true
			b.report(b.Span, facts.Warning, facts.DuplicateIdentity, "%s has the same URN and version, and references cannot tell the two apart", file)
		}
	}
	return superseded
}

func (b *builder) checkKind(r reference, target *facts.Asset) {
	wanted := []string{kindElement, kindDataStructure}
	switch {
	case r.File || r.Type == graph.DataSetRef && r.Name == kindDataStructure:
	case r.Type == graph.PipelineNode:
		wanted = []string{nodeReferences[r.Name].kind}
	case r.Type == graph.DataSetRef:
		wanted = []string{r.Name}
	}
	if !slices.Contains(wanted, string(target.Kind)) {
		b.report(r.Span, facts.Error, facts.WrongKind, "the target's kind is %s, but here it must be %s", target.Kind, strings.Join(wanted, " or "))
	}
}

func (b *builder) checkPin(r reference, found resolution) {
	if found.current == nil || found.asset.Version == "" || graph.CompareVersions(found.current.Version, found.asset.Version) <= 0 {
		return
	}
	b.report(r.Span, facts.Info, facts.OutdatedPin, "this pins version %s, and the workspace has %s", found.asset.Version, found.current.Version)
	b.out.Diagnostics[len(b.out.Diagnostics)-1].Fix = &facts.Fix{
		Title: "Pin version " + found.current.Version,
		Text:  strings.Replace(r.Span.Of(b.text), found.name.Local+":"+found.asset.Version, found.name.Local+":"+found.current.Version, 1),
	}
}

// broken makes a gap of every name in a document that cannot be read: a URN, a title, a namespace, a file or a table.
func (b *builder) broken() {
	problem := b.file.Problem
	if problem.Limit && !b.file.Doubtful {
		b.report(problem.Span, facts.Warning, facts.NotAnalysed, "%s", problem.Message)
	} else if !b.file.Doubtful {
		b.report(problem.Span, facts.Error, facts.Syntax, "%s", problem.Message)
	}
	names := append(lex.Words(b.text), facts.AnyField)
	for _, match := range mentionPattern.FindAllString(b.text, -1) {
		if parsed, ok := graph.ParseURN(match); ok {
			names = append(names, parsed.Logical)
		}
	}
	// A stray quote swaps what is inside and outside of strings, so both count.
	seen := map[string]bool{}
	for _, quote := range []string{`"`, `'`} {
		for piece := range strings.SplitSeq(b.text, quote) {
			if seen[piece] {
				continue
			}
			seen[piece] = true
			if unescaped, err := jsontext.AppendUnquote(nil, `"`+piece+`"`); err == nil {
				location, _, _ := strings.Cut(string(unescaped), "#")
				names = append(names, string(unescaped), path.Join(b.file.folder, location), facts.ColumnsOf(location[strings.LastIndexByte(location, '.')+1:]))
			}
		}
	}
	slices.Sort(names)
	b.out.Gaps = []facts.Gap{{Span: problem.Span, Reason: "a document that could not be read to its end", Names: slices.Compact(names)}}
}
