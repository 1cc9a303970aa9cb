package facts

// Severity ranks a diagnostic. Lower is worse.
type Severity uint8

// The severities.
const (
	Error Severity = iota + 1
	Warning
	Info
	Hint
)

func (s Severity) String() string { return [...]string{"", "error", "warning", "info", "hint"}[s] }

// Code names a kind of diagnostic. Codes are part of the users' contract.
type Code string

// The codes; docs/diagnostics.md explains each.
const (
	Syntax              Code = "syntax"
	UnresolvedColumn    Code = "unresolved-column"
	AmbiguousColumn     Code = "ambiguous-column"
	UnresolvedRelation  Code = "unresolved-relation"
	UnresolvedReference Code = "unresolved-reference"
	DuplicateIdentity   Code = "duplicate-identity"
	UnresolvedField     Code = "unresolved-field"
	WrongKind           Code = "wrong-kind"
	OutdatedPin         Code = "outdated-pin"
	MissingKey          Code = "missing-key"
	InvalidMapping      Code = "invalid-mapping"
	InvalidPipeline     Code = "invalid-pipeline"
	DeleteBlocked       Code = "delete-blocked"
	DeleteBreaks        Code = "delete-breaks"
	DeleteCascades      Code = "delete-cascades"
	DeleteUnknown       Code = "delete-unknown"
	DynamicSQL          Code = "dynamic-sql"
	NotAnalysed         Code = "not-analysed"
	OtherDialect        Code = "other-dialect"
	FromPlugin          Code = "plugin"
	BadConfig           Code = "config"
	Stale               Code = "stale"
)

// Codes lists every code.
var Codes = []Code{
	Syntax, UnresolvedColumn, AmbiguousColumn, UnresolvedRelation, UnresolvedReference, DuplicateIdentity,
	UnresolvedField, WrongKind, OutdatedPin, MissingKey, InvalidMapping, InvalidPipeline,
	DeleteBlocked, DeleteBreaks, DeleteCascades, DeleteUnknown, DynamicSQL, NotAnalysed, OtherDialect, FromPlugin, BadConfig, Stale,
}

// Diagnostic is a problem within one step.
type Diagnostic struct {
	Span     Span
	Severity Severity
	Code     Code
	Message  string
	// Excludes are the files or folders whose exclusion from the workspace would settle it.
	Excludes []string
	Fix      *Fix
}

// Fix is a text to put in place of what a diagnostic covers.
type Fix struct{ Title, Text string }
