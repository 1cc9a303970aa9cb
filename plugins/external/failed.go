package external

import (
	"fmt"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// failure is the traits of a file that its plugin failed on: the cause.
type failure string

// failedUnit is such a file. Only the plugin knows how its language names things, so it may use anything.
type failedUnit struct {
	name, text string
	cause      failure
	setting
}

func (u *failedUnit) Steps() []plugin.Step {
	return []plugin.Step{{Span: facts.Span{End: int32(strings.IndexAny(u.text+"\n", "\r\n"))}, Binder: u}}
}

func (u *failedUnit) Traits() plugin.Traits { return u.cause }

func (u *failedUnit) Encode(buffer []byte) []byte { return buffer }

func (u *failedUnit) In(given plugin.Setting, _ plugin.Unit) plugin.Unit {
	return &failedUnit{u.name, u.text, u.cause, given.(setting)}
}

func (u *failedUnit) Bind(firstLine string, _ plugin.Env) *facts.Facts {
	at, what := facts.Span{End: int32(len(firstLine))}, "this file"
	found := &facts.Facts{Subject: columns.NoSlot, Gaps: []facts.Gap{{Span: at, Reason: "a file that the plugin " + u.name + " could not analyse", Names: []string{facts.AnyName}}}}
	if u.others > 0 {
		what += fmt.Sprintf(" and %d more", u.others)
	}
	if !u.quiet {
		message := fmt.Sprintf("the plugin %s could not analyse %s: %s", u.name, what, u.cause)
		found.Diagnostics = []facts.Diagnostic{{Span: at, Severity: facts.Warning, Code: facts.NotAnalysed, Message: message}}
	}
	return origin{}.abroad(found)
}
