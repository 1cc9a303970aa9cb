// Package graph holds the URNs of artifacts and the typed edges between them, and
// walks over any graph that is given as a function from a node to its neighbours.
package graph

// EdgeType says how one artifact refers to another.
type EdgeType string

// The ten edge types. Each makes the referrer a holder of its target.
const (
	SchemaRef         EdgeType = "schema-ref"
	AssociationRef    EdgeType = "association-ref"
	XSDImport         EdgeType = "xsd-import"
	DataStructureRef  EdgeType = "datastructure-ref"
	MappingSource     EdgeType = "mapping-source"
	MappingTarget     EdgeType = "mapping-target"
	PipelineNode      EdgeType = "pipeline-node"
	DataSourceElement EdgeType = "datasource-element"
	DataSinkElement   EdgeType = "datasink-element"
	DataSetRef        EdgeType = "dataset-ref"
)

// EdgeTypes lists every edge type.
var EdgeTypes = []EdgeType{
	SchemaRef, AssociationRef, XSDImport, DataStructureRef, MappingSource,
	MappingTarget, PipelineNode, DataSourceElement, DataSinkElement, DataSetRef,
}

// Edge is a reference as its author wrote it.
type Edge struct {
	Type  EdgeType
	Name  string // the node kind or member kind, where the type has one
	Order int
	To    string
}
