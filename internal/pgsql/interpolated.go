package pgsql

import (
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql/script"
)

// Filling is what a program in another language puts into its SQL at run time.
type Filling uint8

// The fillings.
const (
	FillValue Filling = iota + 1
	FillName
	FillText
)

// Stretch is constant text of such SQL, or else a filling.
type Stretch struct {
	Text    string
	Filling Filling
}

// InterpolatedGap returns what such SQL may use, judged as the dynamic SQL of a routine is.
func InterpolatedGap(stretches []Stretch) facts.Gap {
	var template strings.Builder
	for _, stretch := range stretches {
		template.WriteString(stretch.Text + [...]string{"", someData, someName, someText}[stretch.Filling])
	}
	b := binder{parsed: &script.Parsed{}}
	b.dynamicGap(facts.Span{}, template.String())
	return b.out.Gaps[0]
}

// LooksUpStrings reports whether a string in a statement may be a name or SQL, and not only data.
func LooksUpStrings(sql string) bool {
	return slices.Contains(InterpolatedGap([]Stretch{{Text: sql + "\n"}, {Filling: FillValue}}).Names, facts.AnyName)
}

// RuntimeNames declares what a statement would create or add if a program ran it, so that no use of that is called a mistake.
func RuntimeNames(sql string) []plugin.Declaration { return runtimeNames(sql) }
