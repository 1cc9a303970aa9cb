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

func (o openLineage) add(fields []inputField, input analysis.Transformation, expression string) []inputField {
	how, expressible := transformationOf(input.Passage, expression)
	if !expressible {
		return fields
	}
	from := o.dataset(input.Entity)
	i := slices.IndexFunc(fields, func(f inputField) bool { return f.Name == from.Name && f.Field == input.Column })
	if i < 0 {
		i, fields = len(fields), append(fields, inputField{Namespace: from.Namespace, Name: from.Name, Field: input.Column})
	}
	if !slices.Contains(fields[i].Transformations, how) {
		fields[i].Transformations = append(fields[i].Transformations, how)
	}
	return fields
}

// events returns an event for each writer, and a line for each column that had to be left out.
func (o openLineage) events(jobs []analysis.Job) (events []jobEvent, gaps []string) {
	now, names := time.Now().UTC().Truncate(time.Second), map[string]int{}
	for _, job := range jobs {
		facet := columnLineage{Producer: producer, SchemaURL: columnLineageSchema, Fields: map[string]map[string][]inputField{}}
		for _, field := range job.Fields {
			var inputs []inputField
			for _, input := range field.Inputs {
				if input.Role < columns.Group {
					inputs = o.add(inputs, input, field.Expression)
				} else {
					facet.Dataset = o.add(facet.Dataset, input, "")
				}
			}
			facet.Fields[field.Name] = map[string][]inputField{"inputFields": inputs}
		}
		for _, input := range job.Rows {
			facet.Dataset = o.add(facet.Dataset, input, "")
		}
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
