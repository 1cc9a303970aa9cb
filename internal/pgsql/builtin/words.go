package builtin

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed words.txt
var words string

// Signature is one overload of a function that people call.
type Signature struct {
	Result     string
	Parameters []string
}

type vocabulary struct {
	reserved   map[string]bool
	signatures map[string][]Signature
}

var loaded = sync.OnceValue(func() vocabulary {
	all := vocabulary{map[string]bool{}, map[string][]Signature{}}
	for line := range strings.Lines(strings.NewReplacer("timestamp with time zone", "timestamptz", " without time zone", "").Replace(words)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if fields[0] == "reserved" {
			all.reserved[fields[1]] = true
			continue
		}
		signature := Signature{Result: fields[2]}
		if fields[3] != "" {
			signature.Parameters = strings.Split(fields[3], ", ")
		}
		all.signatures[fields[1]] = append(all.signatures[fields[1]], signature)
	}
	return all
})

// IsReserved reports whether a word needs quotes to name a table or column.
func IsReserved(word string) bool { return loaded().reserved[word] }

// Signatures returns the overloads of each function, the shortest first. The map must not be changed.
func Signatures() map[string][]Signature { return loaded().signatures }
