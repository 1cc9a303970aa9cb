package graph

import (
	"cmp"
	"strings"
)

// Record is one version of one artifact, as a registry holds it.
type Record struct {
	// Version is empty where the registry is to choose one.
	Logical, Version string
	Kind, Title      string
	// Content is compact JSON, or else an XSD.
	Content   string
	XSD       bool
	Namespace string
	Edges     []Edge

	// Secret, for a record from a file, is the key of a literal password in it.
	Secret string
	// File is the one that it comes from.
	File string
}

// URN returns the logical URN with the version, if there is one.
func (r Record) URN() string { return strings.TrimSuffix(r.Logical+":"+r.Version, ":") }

// CompareRecords orders by URN, then by version.
func CompareRecords(a, b Record) int {
	return cmp.Or(strings.Compare(a.Logical, b.Logical), CompareVersions(a.Version, b.Version), strings.Compare(a.Version, b.Version))
}

// Name returns what people call the artifact: the URN's name, unless that is a UUID.
func (r Record) Name() string {
	parsed, _ := ParseURN(r.Logical)
	if parsed.Readable() || r.Title == "" {
		return parsed.Name
	}
	return r.Title
}
