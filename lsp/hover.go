package lsp

import (
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// VS Code shows about a dozen lines of a hover without scrolling, so each of its parts has a budget.
const (
	shownColumns     = 20
	shownWriters     = 3
	shownExpressions = 3
	shownNames       = 4
	expressionLength = 300
	commentLength    = 400
)

func renderHover(v view, d *analysis.Description) string {
	p := &page{view: v, client: v.workspace.server.client}
	p.heading(d)
	if d.Comment != "" {
		p.add("%s", p.paragraph(d.Comment, commentLength))
	}
	for i, writer := range d.Writers[:min(len(d.Writers), shownWriters)] {
		if len(d.Writers) > 1 {
			p.add("%s %s", p.strong(fmt.Sprintf("Writer %d of %d:", i+1, len(d.Writers))), strings.TrimSpace(writer.Operation+" at "+p.link(writer.Statement.Place(), writer.Statement)))
		}
		p.writer(writer, d, treeLines/min(len(d.Writers), shownWriters))
	}
	if v.alone {
		p.columnList(d)
		p.add("Still indexing: this is what this file alone shows.")
		return strings.Join(p.blocks, "\n\n")
	}
	if d.Entity != nil {
		p.dependents(d)
		p.claims(d.ID)
	}
	// The columns come late, as a long list would push all else out of sight.
	if p.columnList(d); d.Entity != nil {
		p.placement(d)
	}
	return strings.Join(p.blocks, "\n\n")
}

func (p *page) heading(d *analysis.Description) {
	parts := []string{p.strong(p.code(d.Name))}
	if p.alone && d.Entity != nil { // another file may decide its schema
		parts[0] = p.strong(p.code(p.shortName(d.ID)))
	}
	if d.Kind == "field" {
		parts[0] = p.strong(p.code(d.Entity.ColumnName(d.ID.Key)))
	}
	if d.Title != "" {
		parts[0] = p.strong(p.prose(d.Title, longestName))
	}
	if d.Type != "" {
		parts = append(parts, p.code(d.Type))
	}
	switch entity := d.Entity; {
	case entity == nil:
		parts = append(parts, d.Kind)
	case !entity.Defined() && p.alone:
	case !entity.Defined():
		parts = append(parts, "not defined in the workspace")
	case d.ID.Key != columns.Rowset && entity.Name.Space == facts.URN:
		parts = append(parts, "field of "+p.prose(p.Phrase(d.ID.Whole()), longestName))
	case d.ID.Key != columns.Rowset:
		parts = append(parts, "column of a "+p.prose(entity.Kind.Prose(), longestName))
	default:
		parts = append(parts, p.prose(d.Kind, longestName))
	}
	if entity := d.Entity; entity != nil && entity.Defined() {
		if entity.Version != "" {
			parts = append(parts, "version "+p.prose(entity.Version, longestName))
		}
		if entity.Gone && entity.Name.Space != facts.Temporary {
			parts = append(parts, "dropped later")
		}
		if place := p.DefinitionOf(d.ID); place.File != nil && place.File != d.At.File {
			parts = append(parts, p.link(place.File.Path, place))
		}
	}
	if p.add("%s", strings.Join(parts, " · ")); d.Title != "" {
		p.add("%s", p.code(d.Name))
	}
}

func (p *page) columnList(d *analysis.Description) {
	shown := d.Columns[:min(len(d.Columns), shownColumns)]
	width := 0
	for _, column := range shown {
		width = max(width, len([]rune(column.Name)))
	}
	var lines []string
	for _, column := range shown {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%-*s  %s", width, oneLine(column.Name, longestName), oneLine(column.Type, longestName))))
	}
	if more := len(d.Columns) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("-- and %d more", more))
	}
	if d.Open && len(lines) > 0 {
		lines = append(lines, "-- and perhaps others, which are not known")
	} else if d.Open && d.Kind != string(facts.External) && !p.alone {
		lines = append(lines, "-- the columns are not known")
	}
	if len(lines) > 0 {
		p.codeBlock(lines)
	}
}

func (p *page) writer(writer analysis.Writer, d *analysis.Description, budget int) {
	var lines []string
	for _, expression := range writer.Expressions[:min(len(writer.Expressions), shownExpressions)] {
		if text := oneLine(expression.Text(), expressionLength/min(len(writer.Expressions), shownExpressions)); text != "" && !slices.Contains(lines, text) {
			lines = append(lines, text)
		}
	}
	if more := len(writer.Expressions) - shownExpressions; more > 0 {
		lines = append(lines, fmt.Sprintf("-- and %d more branches", more))
	}
	// Of a plain copy, the tree says all that the expression would.
	copies := len(writer.Expressions) == 1 && writer.Expressions[0].Category == columns.CategoryDirect && len(branches(writer.Inputs)) > 0
	if len(lines) > 0 && !copies {
		p.codeBlock(lines)
	}
	p.lineageTree(writer.Inputs, d.ID, budget)
	var shaping []string
	for _, part := range []struct {
		label string
		roles []columns.Role
	}{
		{"Filtered by", []columns.Role{columns.RowFilter, columns.RowMembership}},
		{"Joined on", []columns.Role{columns.Join}},
		{"Grouped by", []columns.Role{columns.Group}},
		{"Partitioned by", []columns.Role{columns.Partition}},
		{"Ordered by", []columns.Role{columns.Order, columns.Sort}},
	} {
		var ids []columns.ID
		for _, link := range slices.Concat(writer.Inputs, writer.Rows) {
			if slices.Contains(part.roles, link.Role) && link.To.IsColumn() && !slices.Contains(ids, link.To) {
				ids = append(ids, link.To)
			}
		}
		if len(ids) > 0 {
			shaping = append(shaping, p.strong(part.label)+" "+p.columnLinks(ids, shownNames-1))
		}
	}
	if len(shaping) > 0 {
		p.lines(shaping)
	}
	if writer.Status == columns.Unresolved && !p.alone {
		p.add("Part of this could not be resolved, so there may be more sources.")
	}
}

// placement says which database a relation is in, and how its file is ordered there.
func (p *page) placement(d *analysis.Description) {
	if d.ID.Key != columns.Rowset || !d.Entity.Defined() || d.Entity.Name.Space != facts.Relation {
		return
	}
	file, order := d.Entity.Definition.File, "its file is in no order with the others"
	if file.History {
		order = "replayed in order (" + p.prose(file.Layout, longestName) + ")"
	} else if file.Script != file.Path {
		order = "its file is included by " + p.code(file.Script)
	}
	p.add("Database %s; %s.", p.code(file.Database), order)
}

// shortName names a column or asset without its schema.
func (p *page) shortName(id columns.ID) string {
	name, entity := p.Label(id), p.Entity(id.Asset)
	if entity.Name.Space != facts.Part && entity.Name.Schema != "" {
		name = strings.TrimPrefix(name, entity.Name.Schema+".")
	}
	return name
}

func (p *page) shortLink(id columns.ID) string { return p.link(p.shortName(id), p.DefinitionOf(id)) }

// columnLinks lists columns, naming a relation only where it differs from the one before.
func (p *page) columnLinks(ids []columns.ID, limit int) string {
	return some(len(ids), limit, func(i int) string {
		switch id := ids[i]; {
		case id.Key == columns.Rowset:
			return "the rows of " + p.shortLink(id)
		case i > 0 && ids[i-1].Asset == id.Asset:
			return p.link(p.Entity(id.Asset).ColumnName(id.Key), p.DefinitionOf(id))
		default:
			return p.shortLink(id)
		}
	})
}

func (p *page) dependents(d *analysis.Description) {
	label, none := "Used by", "Nothing in the workspace uses it."
	if p.IsArtifact(d.ID) {
		label, none = "Held by", "Nothing in the workspace holds this version."
	} else if len(d.Writers) > 0 {
		none = "Nothing in the workspace reads it."
	}
	if len(d.Gaps) > 0 {
		none = "No use of it could be proved."
	}
	// The table that a Pipeline fills depends on it, but does not hold it.
	var users, filled []analysis.Link
	for _, link := range d.Dependents {
		if p.IsArtifact(d.ID) && link.Role != columns.Rows && link.To.Asset != "" && !p.IsArtifact(link.To.Whole()) {
			filled = append(filled, link)
		} else if link.Via != analysis.ViaModel {
			users = append(users, link)
		}
	}
	var lines []string
	if len(users) == 0 {
		lines = append(lines, none)
	} else {
		lines = append(lines, p.strong(label)+" "+some(len(users), shownNames, func(i int) string { return p.dependent(users[i], d.ID) }))
	}
	if len(filled) > 0 {
		lines = append(lines, p.strong("Fills")+" "+some(len(filled), shownNames, func(i int) string { return p.shortLink(filled[i].To) }))
	}
	if last := &lines[len(lines)-1]; d.Reach >= analysis.MaxReach {
		*last += fmt.Sprintf(" · %d or more downstream", d.Reach)
	} else if d.Reach > len(d.Dependents) && len(d.Dependents) > 0 {
		*last += fmt.Sprintf(" · %d downstream in all", d.Reach)
	}
	if len(d.Gaps) > 0 {
		lines = append(lines, p.strong("May also be used at")+" "+some(len(d.Gaps), shownNames-1, func(i int) string {
			return p.link(d.Gaps[i].Place(), d.Gaps[i].Location)
		}))
	}
	p.lines(lines)
}

func (p *page) dependent(link analysis.Link, of columns.ID) string {
	switch {
	case link.To.Asset == "":
		return p.link(fmt.Sprintf("%s:%d", link.Name, link.At.Line()), link.At)
	case p.IsArtifact(of):
		return p.link(p.Label(link.To), link.At) + " (" + link.Via + ")"
	default:
		return p.shortLink(link.To)
	}
}
