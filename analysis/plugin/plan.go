package plugin

import (
	"cmp"
	"strings"
)

// Traits is all that Plan needs to know of a file's content. It must be comparable.
type Traits any

// Setting is what a file's surroundings say about how to read it. It must be comparable.
type Setting any

// Outline is what Plan is told about a file.
type Outline struct {
	Path   string
	Traits Traits // nil if the file could not be read
	// SearchPath is the one that the workspace's settings give it, or nil.
	SearchPath []string
	// Accepted means that the settings vouch for its dynamic SQL.
	Accepted bool
	// Listed means that the settings put it into a database by name.
	Listed bool
	// Guest means that it is only an open buffer, and must not affect other files.
	Guest bool
}

// Plan is how a plugin's files relate to each other.
type Plan struct {
	Histories []History
	// Included holds the files that run as a part of another. It must have no cycle.
	Included map[string]Includer
	// Settings holds the files to which Unit.In applies.
	Settings map[string]Setting
	// Survives, if set, reports whether the plan is sure to stay the same when one file's traits change.
	Survives func(path string, before, after Traits) bool
}

// History is a run of files that together build one database, such as a
// migration folder. Every other file joins the history nearest to it by path.
type History struct {
	Folder string
	// Layout names the convention that decided the order.
	Layout string
	Files  []string
}

// Includer is the place where a file is included: at the step of Path whose Include is Number.
type Includer struct {
	Path   string
	Number int
}

// CompareNaturally orders text with its numbers by value, so that 9 comes before 10.
func CompareNaturally(a, b string) int {
	const digits = "0123456789"
	for x, y := a, b; x != "" && y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		numberX, numberY := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
		order := cmp.Or(cmp.Compare(len(numberX), len(numberY)), strings.Compare(numberX, numberY))
		if restX == x || restY == y {
			order, restX, restY = cmp.Compare(x[0], y[0]), x[1:], y[1:]
		}
		if order != 0 {
			return order
		}
		if x, y = restX, restY; (x == "") != (y == "") {
			return cmp.Compare(len(x), len(y))
		}
	}
	return strings.Compare(a, b)
}
