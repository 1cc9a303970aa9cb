package graph

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
)

// URNPrefix begins every CORE URN.
const URNPrefix = "urn:core:"

// URN is a CORE URN with its version split off.
type URN struct {
	Logical string
	Version string // empty if it has none
	Kind    string
	Name    string // a UUID in the newest generation
}

// Pinned reports whether the URN needs its very version, and not the current one.
func (u URN) Pinned() bool { return u.Version != "" && u.Version != "latest" }

// Readable reports whether Name means anything to a person.
func (u URN) Readable() bool { return !uuidPattern.MatchString(u.Name) }

var (
	versionPattern = regexp.MustCompile(`^(latest|\d+(\.\d+){0,2}([-+][0-9A-Za-z.-]+)?)$`)
	uuidPattern    = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// ParseURN reads any of the three generations of URN. A #fragment is left out.
func ParseURN(text string) (URN, bool) {
	text, _, _ = strings.Cut(text, "#")
	if !strings.HasPrefix(text, URNPrefix) {
		return URN{}, false
	}
	segments, start, printable := make([]string, 0, 9), 0, true
	for i := 0; i <= len(text); i++ {
		if i < len(text) && text[i] != ':' {
			printable = printable && text[i]-' ' <= '~'-' '
			continue
		}
		if i == start || len(segments) == cap(segments) {
			return URN{}, false
		}
		segments, start = append(segments, text[start:i]), i+1
	}
	if len(segments) < 7 || !printable && strings.ContainsFunc(text, unicode.IsControl) {
		return URN{}, false
	}
	parsed, last := URN{Logical: text, Kind: segments[4], Name: segments[6]}, segments[len(segments)-1]
	isVersion := len(segments) > 7 && versionPattern.MatchString(last)
	if len(segments) == 8 && len(last) == 10 && strings.Trim(last, "0123456789") == "" && parsed.Readable() {
		isVersion = false // a disambiguator that happens to have no letter
	}
	if isVersion {
		parsed.Logical, parsed.Version = text[:len(text)-len(last)-1], last
	}
	return parsed, isVersion || len(segments) < 9
}

// IsCategory reports whether text, like urn:core:type:Element, names a sort of artifact and not one of them.
func IsCategory(text string) bool {
	return strings.HasPrefix(text, URNPrefix+"type:") && strings.Count(text, ":") == 3
}

// CompareVersions compares three numbers, counting a missing or non-numeric part as 0.
func CompareVersions(a, b string) int {
	number := func(rest *string) (digits string) {
		digits, *rest, _ = strings.Cut(*rest, ".")
		if strings.Trim(digits, "0123456789") != "" {
			return ""
		}
		return strings.TrimLeft(digits, "0")
	}
	for range 3 {
		x, y := number(&a), number(&b)
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
	}
	return 0
}
