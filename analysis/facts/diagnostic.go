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
	DeleteBlocked       Code = "delete-blocked"
	DeleteBreaks        Code = "delete-breaks"
	DeleteCascades      Code = "delete-cascades"
	DeleteUnknown       Code = "delete-unknown"
	NotAnalysed         Code = "not-analysed"
)

// Diagnostic is a problem within one step.
type Diagnostic struct {
	Span     Span
	Severity Severity
	Code     Code
	Message  string
}
