package analysis

import (
	"slices"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Job is one statement's filling of one relation.
type Job struct {
	Statement Location
	Output    *Entity
	Inputs    []*Entity
	Fields    []Field
	// Rows are the inputs that shape all the rows.
	Rows []Transformation
	// Unresolved names the columns whose inputs could not all be established.
	Unresolved []string
}

// Field is a column that a job fills.
type Field struct {
	Name       string
	Expression string
	Inputs     []Transformation
}

// Transformation is a way in which a stored column takes part.
type Transformation struct {
	Entity *Entity
	Column string
	columns.Passage
}

// Jobs returns each writer of each relation in the final state.
func (s *Snapshot) Jobs() (jobs []Job) {
	for _, entity := range s.Entities() {
		if entity.Name.Space != facts.Relation && entity.Name.Space != facts.SinkTable {
			continue
		}
		for _, site := range s.makers(entity.ID) {
			if job := s.job(site, entity); s.Counts(site) && len(job.Fields)+len(job.Unresolved) > 0 {
				jobs = append(jobs, job)
			}
		}
	}
	return jobs
}

func (s *Snapshot) job(site Site, entity *Entity) Job {
	step := site.Step()
	job := Job{Statement: Location{site.File, step.Span}, Output: entity}
	for _, output := range step.outputs() {
		id := step.Symbols[output.target].ID
		if id.Asset != entity.ID || !s.exists(id) {
			continue
		}
		var inputs []Transformation
		s.passages(step, columns.Passage{Source: output.target, Category: columns.CategoryDirect}, map[passage]bool{}, func(source columns.ID, way columns.Passage) {
			from := s.Entity(source.Asset)
			if !slices.Contains(job.Inputs, from) {
				job.Inputs = append(job.Inputs, from)
			}
			if source.IsColumn() {
				inputs = append(inputs, Transformation{from, from.ColumnName(source.Key), way})
			}
		})
		switch {
		case id.Key == columns.Rowset:
			job.Rows = inputs
		case output.status == columns.Unresolved:
			job.Unresolved = append(job.Unresolved, entity.ColumnName(id.Key))
		default:
			var writer Writer
			field := Field{Name: entity.ColumnName(id.Key), Inputs: inputs}
			if s.explain(&writer, site, output.target); len(writer.Expressions) > 0 {
				field.Expression = writer.Expressions[0].Text()
			}
			job.Fields = append(job.Fields, field)
		}
	}
	return job
}

// passage is a way through a function's result.
type passage struct {
	result columns.ID
	way    columns.Passage
}

// passages visits the stored columns and markers behind a symbol.
func (s *Snapshot) passages(step Step, start columns.Passage, passed map[passage]bool, visit func(columns.ID, columns.Passage)) {
	for _, way := range step.Derivations.Passages(start, step.Physical) {
		s.stored(step.Symbols[way.Source].ID, way, passed, visit)
	}
}

// stored visits source. A function's result is stored nowhere, so it gives way to what the function's body reads.
func (s *Snapshot) stored(source columns.ID, way columns.Passage, passed map[passage]bool, visit func(columns.ID, columns.Passage)) {
	if way.Source = 0; s.Entity(source.Asset).Name.Space != facts.Routine {
		visit(source, way)
		return
	}
	if passed[passage{source, way}] {
		return
	}
	passed[passage{source, way}] = true
	for _, site := range s.makers(source.Asset) {
		if way.Source = site.Step().slotOf(source); way.Source != columns.NoSlot && s.Counts(site) {
			s.passages(site.Step(), way, passed, visit)
		}
	}
}
