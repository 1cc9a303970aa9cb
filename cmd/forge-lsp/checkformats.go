package main

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
)

// fromHere returns a file's path from the current folder, which in a CI job is
// the repository's root: that is where GitHub and SARIF viewers look for it.
func (w workspace) fromHere(file string) string {
	if here, err := os.Getwd(); err == nil {
		if folder, within := disk.Relative(here, w.root); within {
			return path.Join(folder, file)
		}
	}
	return filepath.ToSlash(file)
}

var (
	annotationData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// printAnnotations prints GitHub's workflow commands.
func (w workspace) printAnnotations(out *output, diagnostics []analysis.Diagnostic) {
	for _, d := range diagnostics {
		level := map[facts.Severity]string{facts.Error: "error", facts.Warning: "warning", facts.Info: "notice", facts.Hint: "notice"}[d.Severity]
		message := d.Message
		for _, related := range d.Related {
			message += fmt.Sprintf("\n%s: %s", related.Place(), related.Message())
		}
		start, end := d.File.Text.Position(d.Span.Start, text.Characters), d.File.Text.Position(d.Span.End, text.Characters)
		out.line("::%s file=%s,line=%d,col=%d,endLine=%d,endColumn=%d,title=%s::%s", level, annotationProperty.Replace(w.fromHere(d.File.Path)),
			start.Line+1, start.Column+1, end.Line+1, end.Column+1, d.Code, annotationData.Replace(message))
	}
}

func (w workspace) sarif(diagnostics []analysis.Diagnostic) any {
	type object = map[string]any
	// Braces mark a placeholder in a SARIF message, and brackets a link.
	plain := strings.NewReplacer("{", "{{", "}", "}}", "[", `\[`, "]", `\]`)
	location := func(at analysis.Location) object {
		start, end := at.File.Text.Position(at.Span.Start, text.UTF16), at.File.Text.Position(at.Span.End, text.UTF16)
		return object{"physicalLocation": object{
			"artifactLocation": object{"uri": (&url.URL{Path: w.fromHere(at.File.Path)}).String()},
			"region":           object{"startLine": start.Line + 1, "startColumn": start.Column + 1, "endLine": end.Line + 1, "endColumn": end.Column + 1},
		}}
	}
	var rules, results []object
	for _, code := range facts.Codes {
		rules = append(rules, object{"id": code})
	}
	for _, d := range diagnostics {
		var related []object
		for i, other := range d.Related {
			entry := location(other.Location)
			entry["id"], entry["message"] = i, object{"text": plain.Replace(other.Message())}
			related = append(related, entry)
		}
		level := map[facts.Severity]string{facts.Error: "error", facts.Warning: "warning", facts.Info: "note", facts.Hint: "note"}[d.Severity]
		results = append(results, object{
			"ruleId": d.Code, "level": level, "message": object{"text": plain.Replace(d.Message)},
			"locations": []object{location(d.Location)}, "relatedLocations": related,
		})
	}
	return object{"version": "2.1.0", "runs": []object{{
		"tool": object{"driver": object{"name": "forge-lsp", "version": version, "rules": rules}}, "columnKind": "utf16CodeUnits", "results": results,
	}}}
}
