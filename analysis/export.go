package analysis

import (
	"cmp"
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Export is the whole graph in its final state. Its JSON is part of the users' contract.
type Export struct {
	Assets []ExportedAsset `json:"assets"`
	Edges  []ExportedEdge  `json:"edges"`
}

// ExportedAsset is a table, view, function or artifact.
type ExportedAsset struct {
	Name     string           `json:"name"`
	Kind     facts.Kind       `json:"kind"`
	Database string           `json:"database,omitzero"`
	File     string           `json:"file,omitzero"`
	Version  string           `json:"version,omitzero"`
	Title    string           `json:"title,omitzero"`
	Open     bool             `json:"open,omitzero"`
	Columns  []ExportedColumn `json:"columns"`
	Reads    []ExportedInput  `json:"reads"`
}

// ExportedColumn is a column with the physical columns behind it.
type ExportedColumn struct {
	Name   string          `json:"name"`
	Type   string          `json:"type,omitzero"`
	Inputs []ExportedInput `json:"inputs"`
	// Unresolved means that Inputs may be incomplete.
	Unresolved bool `json:"unresolved,omitzero"`
}

// ExportedInput is a physical column, or a marker if Column is nil.
type ExportedInput struct {
	Asset  string  `json:"asset"`
	Column *string `json:"column"`
	Role   string  `json:"role,omitzero"`
}

// ExportedEdge is a reference from one artifact to another, as authored.
type ExportedEdge struct {
	From     string  `json:"from"`
	Version  string  `json:"version,omitzero"`
	To       string  `json:"to"`
	Type     string  `json:"type"`
	Name     *string `json:"name"`
	Resolved bool    `json:"resolved"`
}

// Export returns the graph, in a stable order.
func (s *Snapshot) Export() Export {
	entities := slices.DeleteFunc(s.Entities(), func(e *Entity) bool { return e.Owner != "" || !e.Defined() && !s.fromOutside(e) })
	export := Export{Assets: make([]ExportedAsset, len(entities))}
	Parallel(len(entities), func(i int) { export.Assets[i] = s.exportAsset(entities[i]) })
	for _, entity := range entities {
		if !entity.Defined() {
			continue
		}
		for _, edge := range entity.Definition.Step().Edges {
			exported := ExportedEdge{entity.Name.String(), entity.Version, edge.To, string(edge.Type), nil, edge.Resolved}
			if edge.Name != "" {
				exported.Name = &edge.Name
			}
			export.Edges = append(export.Edges, exported)
		}
	}
	return export
}

// fromOutside tells a table from outside the workspace from a name that is only
// dropped, that is ambiguous, or that lives only while a function runs.
func (s *Snapshot) fromOutside(e *Entity) bool {
	_, _, external := facts.SplitExternalID(e.ID)
	return external && e.Name.Space == facts.Relation && len(s.called(e.Database(), e.Name)) == 0 &&
		len(s.uses(columns.ID{Asset: e.ID}, func(use) bool { return true })) > 0
}

func (s *Snapshot) exportAsset(entity *Entity) ExportedAsset {
	asset := ExportedAsset{Name: entity.Name.String(), Kind: entity.Kind, Database: entity.Database(), Version: entity.Version, Open: entity.Open}
	if !entity.Defined() {
		return asset
	}
	if asset.File = entity.Definition.File.Path; entity.Name.Space == facts.URN {
		asset.Title = s.Note(columns.ID{Asset: entity.ID}).Title
	}
	passed := map[passage]bool{}
	positions := make(map[columns.Key]int, len(entity.Columns))
	for i, column := range entity.Columns {
		positions[column.Key] = i
		asset.Columns = append(asset.Columns, ExportedColumn{Name: column.Name, Type: column.Type})
	}
	for _, site := range s.makers(entity.ID) {
		step := site.Step()
		if len(step.Derivations) == 0 || !s.Counts(site) {
			continue
		}
		for _, output := range step.outputs() {
			target := step.Symbols[output.target].ID
			if i, listed := positions[target.Key]; listed && target.Asset == entity.ID {
				column := &asset.Columns[i]
				column.Unresolved = column.Unresolved || output.status == columns.Unresolved
				for _, input := range output.inputs {
					s.stored(step.Symbols[input.Source].ID, columns.Passage{Role: input.Role}, passed, func(source columns.ID, way columns.Passage) {
						column.Inputs = append(column.Inputs, s.exportInput(source, way.Role.String()))
					})
				}
				clear(passed)
			}
		}
	}
	asset.Reads = s.exportReads(entity.Definition.Step())
	for i := range asset.Columns {
		asset.Columns[i].Inputs = sortedInputs(asset.Columns[i].Inputs)
	}
	return asset
}

func (s *Snapshot) exportReads(step Step) (reads []ExportedInput) {
	listed := make([]bool, len(step.Symbols))
	for _, r := range step.References {
		id := step.Symbols[r.Symbol].ID
		if id.Asset != "" && id.IsColumn() && r.Access <= facts.ReadStar && r.Status != columns.Unresolved && !listed[r.Symbol] {
			listed[r.Symbol] = true
			reads = append(reads, s.exportInput(id, ""))
		}
	}
	return sortedInputs(reads)
}

// exportInput names a column or marker as the final state does.
func (s *Snapshot) exportInput(id columns.ID, role string) ExportedInput {
	entity := s.Entity(id.Asset)
	input := ExportedInput{Asset: entity.Name.String(), Role: role}
	if id.IsColumn() {
		input.Column = new(entity.ColumnName(id.Key))
	}
	return input
}

func sortedInputs(inputs []ExportedInput) []ExportedInput {
	column := func(input ExportedInput) string {
		if input.Column == nil {
			return ""
		}
		return *input.Column
	}
	order := func(a, b ExportedInput) int {
		return cmp.Or(cmp.Compare(a.Asset, b.Asset), cmp.Compare(column(a), column(b)), cmp.Compare(a.Role, b.Role))
	}
	slices.SortFunc(inputs, order)
	return slices.CompactFunc(inputs, func(a, b ExportedInput) bool { return order(a, b) == 0 })
}
