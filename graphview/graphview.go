// Package graphview is the lineage graph's view: the data that it reads, and
// the single page that holds both. `npm run build` makes dist from src.
package graphview

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"

	"forge-lsp/analysis"
	"forge-lsp/analysis/text"
	"forge-lsp/columns"
)

var (
	//go:embed dist/view.js
	script string
	//go:embed dist/view.css
	style string
)

// DefaultDepth is how many steps the view shows at first, in each direction.
const DefaultDepth = 3

// Source is a snapshot, and the way in which its reader names places.
type Source struct {
	Snapshot *analysis.Snapshot
	URI      func(path string) string
	Unit     text.Unit
}

// Graph returns the JSON that the view reads, or nil if there is nothing to show.
func (s Source) Graph(query analysis.DiagramQuery) ([]byte, error) {
	diagram := s.Snapshot.Diagram(query)
	if diagram == nil {
		return nil, nil
	}
	return s.encode(diagram, query.Up, query.Down, false)
}

const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%s'; style-src '%s'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lineage</title>
<style>%s</style>
</head>
<body>
<script type="application/json" id="graph">%s</script>
<script>%s</script>
</body>
</html>
`

// Page returns a document that needs nothing else, or "" if there is nothing to show.
// It holds the lineage at any depth, of which it shows up and down steps at first.
func (s Source) Page(roots []columns.ID, up, down int) (string, error) {
	diagram := s.Snapshot.Diagram(analysis.DiagramQuery{Roots: roots, Up: analysis.AnyDepth, Down: analysis.AnyDepth, Reserve: true})
	if diagram == nil {
		return "", nil
	}
	data, err := s.encode(diagram, up, down, true)
	return fmt.Sprintf(page, policyHash(script), policyHash(style), style, data, script), err
}

func policyHash(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
