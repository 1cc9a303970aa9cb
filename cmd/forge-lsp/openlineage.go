package main

import (
	"fmt"
	"slices"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// The events are OpenLineage's JobEvents, which describe lineage with no run.
const (
	openLineageSpec     = "https://openlineage.io/spec/"
	jobEventSchema      = openLineageSpec + "2-0-2/OpenLineage.json#/$defs/JobEvent"
	columnLineageSchema = openLineageSpec + "facets/1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet"
	producer            = "urn:forge-lsp"
)

type jobEvent struct {
	EventTime time.Time `json:"eventTime"`
	Producer  string    `json:"producer"`
	SchemaURL string    `json:"schemaURL"`
	Job       dataset   `json:"job"`
	Inputs    []dataset `json:"inputs"`
	Outputs   []dataset `json:"outputs"`
}

type dataset struct {
	Namespace string                   `json:"namespace"`
	Name      string                   `json:"name"`
	Facets    map[string]columnLineage `json:"facets,omitzero"`
}

type columnLineage struct {
	Producer  string                             `json:"_producer"`
	SchemaURL string                             `json:"_schemaURL"`
	Fields    map[string]map[string][]inputField `json:"fields"`
	Dataset   []inputField                       `json:"dataset"`
}

type inputField struct {
	Namespace       string           `json:"namespace"`
	Name            string           `json:"name"`
	Field           string           `json:"field"`
	Transformations []transformation `json:"transformations"`
}

type transformation struct {
	Type        string `json:"type"`
	Subtype     string `json:"subtype"`
	Description string `json:"description"`
	Masking     bool   `json:"masking"`
}

var indirectSubtypes = map[columns.Role]string{
	columns.ValueSelection: "CONDITIONAL", columns.Partition: "WINDOW", columns.Order: "WINDOW", columns.Group: "GROUP_BY",
	columns.Sort: "SORT", columns.Join: "JOIN", columns.RowFilter: "FILTER", columns.RowMembership: "FILTER",
}

func transformationOf(way columns.Passage, expression string) (transformation, bool) {
	found := transformation{"INDIRECT", indirectSubtypes[way.Role], expression, way.Masked}
	switch {
	case way.Role == columns.Order && way.Category == columns.CategoryAggregate:
		found.Subtype = "SORT"
	case way.Role != columns.Value:
	case way.Category == columns.CategoryDirect:
		found.Type, found.Subtype = "DIRECT", "IDENTITY"
	case way.Category == columns.CategoryAggregate:
		found.Type, found.Subtype = "DIRECT", "AGGREGATION"
	default:
		found.Type, found.Subtype = "DIRECT", "TRANSFORMATION"
	}
	return found, found.Subtype != ""
}

// openLineage is where the datasets are said to live, which files cannot tell.
type openLineage struct{ namespace, database string }

func (o openLineage) dataset(entity *analysis.Entity) dataset {
	if entity.Name.Space == facts.URN {
		return dataset{Namespace: "urn:core", Name: entity.Name.String()}
	}
	database := entity.Database()
	if database == analysis.DefaultDatabase || database == "" {
		database = o.database
	}
	return dataset{Namespace: o.namespace, Name: database + "." + entity.Name.String()}
}

// inputFields lists each column once, with all the ways in which it is used.
type inputFields struct {
	list      []inputField
	positions map[inputColumn]int
}

type inputColumn struct {
	entity *analysis.Entity
	name   string
}

func (o openLineage) add(fields *inputFields, input analysis.Transformation, expression string) {
	how, expressible := transformationOf(input.Passage, expression)
	if !expressible {
		return
	}
	column := inputColumn{input.Entity, input.Column}
	i, listed := fields.positions[column]
	if !listed {
		from := o.dataset(input.Entity)
		i, fields.list = len(fields.list), append(fields.list, inputField{Namespace: from.Namespace, Name: from.Name, Field: input.Column})
		fields.positions[column] = i
	}
	if !slices.Contains(fields.list[i].Transformations, how) {
		fields.list[i].Transformations = append(fields.list[i].Transformations, how)
	}
}

// events returns an event for each writer, and a line for each column that had to be left out.
func (o openLineage) events(jobs []analysis.Job) (events []jobEvent, gaps []string) {
	now, names := time.Now().UTC().Truncate(time.Second), map[string]int{}
	for _, job := range jobs {
		facet := columnLineage{Producer: producer, SchemaURL: columnLineageSchema, Fields: map[string]map[string][]inputField{}}
		rows := inputFields{positions: map[inputColumn]int{}}
		for _, field := range job.Fields {
			values := inputFields{positions: map[inputColumn]int{}}
			for _, input := range field.Inputs {
				if input.Role < columns.Group {
					o.add(&values, input, field.Expression)
				} else {
					o.add(&rows, input, "")
				}
			}
			facet.Fields[field.Name] = map[string][]inputField{"inputFields": values.list}
		}
		for _, input := range job.Rows {
			o.add(&rows, input, "")
		}
		facet.Dataset = rows.list
		output := o.dataset(job.Output)
		output.Facets = map[string]columnLineage{"columnLineage": facet}
		// A job is named by what stays put when its file is edited.
		name := job.Statement.File.Path + "." + job.Output.Name.String()
		if names[name]++; names[name] > 1 {
			name = fmt.Sprintf("%s.%d", name, names[name])
		}
		event := jobEvent{now, producer, jobEventSchema, dataset{Namespace: "forge-lsp", Name: name}, nil, []dataset{output}}
		for _, input := range job.Inputs {
			event.Inputs = append(event.Inputs, o.dataset(input))
		}
		events = append(events, event)
		for _, column := range job.Unresolved {
			gaps = append(gaps, fmt.Sprintf("%s: left out %s.%s, whose inputs could not be established", job.Statement.Place(), job.Output.Name, column))
		}
	}
	return events, gaps
}
