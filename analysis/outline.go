package analysis

import (
	"cmp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Heading is an entry in a file's outline.
type Heading struct {
	Name string
	// Detail is an asset's kind or a column's type.
	Detail string
	Class  Class
	// Extent holds Span, which is that of the name, and the extents of the children.
	Span, Extent facts.Span
	Children     []*Heading
}

// Outline returns what a file defines, in the order of its text.
func (s *Snapshot) Outline(path string) (headings []*Heading) {
	file := s.File(path)
	for i := 0; file != nil && i < len(file.Steps); {
		first, statement := Site{file, i}, outliner{Snapshot: s, byID: map[columns.ID]*Heading{}}
		for ; i < len(file.Steps) && first.sameStatement(Site{file, i}); i++ {
			statement.add(Site{file, i})
		}
		headings = append(headings, statement.finish(first)...)
	}
	return headings
}

// outliner gathers the headings of one statement.
type outliner struct {
	*Snapshot
	// main holds the assets that it defines or adds columns to, and minor its parts, CTEs and variables.
	main, minor []*Heading
	byID        map[columns.ID]*Heading
}

func (o *outliner) heading(m mark, name, detail string) *Heading {
	span := m.Locate(m.span).Span
	heading := &Heading{Name: name, Detail: detail, Class: o.classAt(m), Span: span, Extent: span}
	if id := m.symbol().ID; id.Asset != "" {
		o.byID[id] = heading
	}
	return heading
}

func (o *outliner) add(site Site) {
	step, ctes, types := site.Step(), map[columns.Slot]*Heading{}, declaredTypes(site.Step())
	for i := range step.Symbols {
		m := site.definition(columns.Slot(i))
		switch symbol := m.symbol(); {
		case !symbol.Defined() || o.byID[symbol.ID] != nil:
		case symbol.Kind == facts.AssetSymbol:
			o.addAsset(m)
		case symbol.Kind == facts.CTESymbol:
			ctes[m.slot] = o.heading(m, symbol.Name, "CTE")
			o.minor = append(o.minor, ctes[m.slot])
		case symbol.Kind != facts.ColumnSymbol:
		case symbol.ID.Asset != "":
			o.addColumn(m, types[symbol.ID])
		case ctes[symbol.Parent] != nil:
			ctes[symbol.Parent].Children = append(ctes[symbol.Parent].Children, o.column(m, symbol.Name, ""))
		case o.classAt(m) == VariableClass && m.spelled():
			o.minor = append(o.minor, o.heading(m, symbol.Name, ""))
		}
	}
}

func declaredTypes(step Step) map[columns.ID]string {
	if len(step.Effects) == 0 {
		return nil
	}
	types := map[columns.ID]string{}
	for _, effect := range step.Effects {
		for _, column := range effect.Asset.Columns {
			types[columns.ID{Asset: effect.Asset.ID, Key: column.Key}] = column.Type
		}
	}
	return types
}

func (o *outliner) addAsset(m mark) {
	asset := o.assetOf(m)
	heading := o.heading(m, asset.Name.String(), strings.TrimSpace(asset.Kind.Prose()+" "+asset.Version))
	if heading.Class == ArtifactClass {
		heading.Name = o.Label(m.symbol().ID)
	}
	if heading.Class != PartClass {
		o.main = append(o.main, heading)
	} else if m.spelled() {
		o.minor = append(o.minor, heading)
	}
}

func (o *outliner) addColumn(m mark, declaredType string) {
	symbol := m.symbol()
	if o.byID[symbol.ID.Whole()] == nil { // the statement alters a table
		table := mark{m.Site, symbol.Parent, m.span, false}
		if i := slices.IndexFunc(m.Step().References, func(r facts.Reference) bool { return r.Symbol == symbol.Parent }); i >= 0 {
			table.span = m.Step().References[i].Span
		}
		o.addAsset(table)
	}
	parent, name := o.byID[symbol.ID.Whole()], symbol.Name
	if parent.Class == RoutineClass && !m.spelled() {
		return
	}
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && parent.Class == ArtifactClass {
		if outer := o.byID[columns.ID{Asset: symbol.ID.Asset, Key: columns.Key(name[:dot])}]; outer != nil {
			parent, name = outer, name[dot+1:]
		}
	}
	parent.Children = append(parent.Children, o.column(m, name, declaredType))
}

// column returns a heading that takes in the expression beside the name, if there is one.
func (o *outliner) column(m mark, name, declaredType string) *Heading {
	heading := o.heading(m, name, declaredType)
	if derivations := m.Step().Derivations.Of(m.slot); len(derivations) > 0 {
		if expression := derivations[0].Expression; expression.End > 0 && expression.Start <= m.span.Start {
			heading.Extent = hull(heading.Extent, m.Locate(expression).Span)
		}
	}
	return heading
}

// finish puts everything under the one thing that the statement is about, if there is such a thing.
func (o *outliner) finish(first Site) []*Heading {
	all := slices.Concat(o.main, o.minor)
	if len(o.main) == 1 || definesArtifact(first) && len(o.main) > 0 || len(all) == 1 && all[0].Class == PartClass {
		head := all[0]
		head.Extent, head.Children, all = first.Step().Span, append(head.Children, all[1:]...), all[:1]
	}
	return arrangeHeadings(all)
}

// arrangeHeadings widens each heading to hold its children, and sorts them. An OUT parameter, which is both a column and a variable, stays once.
func arrangeHeadings(headings []*Heading) []*Heading {
	for _, heading := range headings {
		heading.Children = arrangeHeadings(heading.Children)
		heading.Extent = hull(heading.Extent, heading.Span)
		for _, child := range heading.Children {
			heading.Extent = hull(heading.Extent, child.Extent)
		}
	}
	slices.SortStableFunc(headings, func(a, b *Heading) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return slices.CompactFunc(headings, func(a, b *Heading) bool { return a.Span == b.Span && a.Name == b.Name })
}

func hull(a, b facts.Span) facts.Span {
	return facts.Span{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
}
