package graphview

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"regexp"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/text"
	"forge-lsp/columns"
)

// The types below are those of src/data.ts, which explains their fields.

type graphJSON struct {
	Roots   []string   `json:"roots"`
	Up      int        `json:"up"`
	Down    int        `json:"down"`
	Cards   []cardJSON `json:"cards"`
	Wires   []wireJSON `json:"wires"`
	Files   []fileJSON `json:"files"`
	Outside []string   `json:"outside"`
	CutAt   int        `json:"cutAt,omitzero"`
}

type rowJSON struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Type        string   `json:"type,omitzero"`
	Comment     string   `json:"comment,omitzero"`
	At          []int    `json:"at,omitzero"`
	Expressions []string `json:"expressions,omitzero"`
	Unresolved  bool     `json:"unresolved,omitzero"`
	Missing     bool     `json:"missing,omitzero"`
	Up          []int    `json:"up,omitzero"`
	Down        []int    `json:"down,omitzero"`
}

type cardJSON struct {
	rowJSON
	Kind      facts.Kind `json:"kind"`
	Schema    string     `json:"schema,omitzero"`
	Version   string     `json:"version,omitzero"`
	Artifact  bool       `json:"artifact,omitzero"`
	Undefined bool       `json:"undefined,omitzero"`
	Open      bool       `json:"open,omitzero"`
	Columns   []rowJSON  `json:"columns,omitzero"`
	Gaps      []gapJSON  `json:"gaps,omitzero"`
	GapCount  int        `json:"gapCount,omitzero"`
}

type gapJSON struct {
	Reason string `json:"reason,omitzero"`
	At     []int  `json:"at"`
}

type wireJSON struct {
	From      int      `json:"from"`
	To        int      `json:"to"`
	Kind      WireKind `json:"kind"`
	Via       []string `json:"via"`
	Status    string   `json:"status,omitzero"`
	Writes    bool     `json:"writes,omitzero"`
	StopsUp   bool     `json:"stopsUp,omitzero"`
	StopsDown bool     `json:"stopsDown,omitzero"`
}

type fileJSON struct {
	Path string `json:"path"`
	URI  string `json:"uri"`
}

// WireKind is how a wire is drawn.
type WireKind string

// The kinds of wire.
const (
	Value     WireKind = "value"
	Filter    WireKind = "filter"
	Reference WireKind = "reference"
)

// KindOf sorts the roles into those that make a value, those that shape rows, and the rest.
func KindOf(wire *analysis.Wire) WireKind {
	switch {
	case wire.Role.Decides():
		return Value
	case wire.Role < columns.Rows:
		return Filter
	default:
		return Reference
	}
}

// IDs need not be text, so they travel as base64.
var idEncoding = base64.RawURLEncoding

func encodeID(id columns.ID) string {
	encoded := idEncoding.EncodeToString([]byte(id.Asset))
	if id.Key != columns.Rowset {
		encoded += "." + idEncoding.EncodeToString([]byte(id.Key))
	}
	return encoded
}

// DecodeID reads the ID of a card, or that of a card followed by one of its columns'.
func DecodeID(encoded string) (columns.ID, error) {
	card, column, _ := strings.Cut(encoded, ".")
	asset, err := idEncoding.DecodeString(card)
	if err != nil {
		return columns.ID{}, err
	}
	key, err := idEncoding.DecodeString(column)
	return columns.ID{Asset: columns.AssetID(asset), Key: columns.Key(key)}, err
}

// What a card or row quotes is bounded.
const (
	mostGaps        = 5
	mostExpressions = 3
	longestQuote    = 400
)

type encoder struct {
	Source
	graph graphJSON
	// shared means that the result may be passed on, and so must hold no secret.
	shared  bool
	files   map[*analysis.File]int
	outside map[columns.AssetID]int
}

func (s Source) encode(diagram *analysis.Diagram, up, down int, shared bool) ([]byte, error) {
	e := encoder{Source: s, shared: shared, files: map[*analysis.File]int{}, outside: map[columns.AssetID]int{}}
	if e.graph.Up, e.graph.Down = up, down; diagram.Cut {
		e.graph.CutAt = analysis.MaxCards
	}
	for _, root := range diagram.Roots {
		e.graph.Roots = append(e.graph.Roots, encodeID(root))
	}
	numbers := map[columns.ID]int{}
	for _, card := range diagram.Cards {
		numbers[card.ID] = len(numbers)
		for _, row := range card.Columns {
			numbers[row.ID] = len(numbers)
		}
		e.graph.Cards = append(e.graph.Cards, e.card(card))
	}
	for _, wire := range diagram.Wires {
		encoded := wireJSON{
			From: numbers[wire.From], To: numbers[wire.To], Kind: KindOf(wire), Via: wire.Via, Writes: wire.Writes(),
			StopsUp: !wire.Follows(analysis.Upstream), StopsDown: !wire.Follows(analysis.Downstream),
		}
		if wire.Status != columns.Verified {
			encoded.Status = wire.Status.String()
		}
		e.graph.Wires = append(e.graph.Wires, encoded)
	}
	return json.Marshal(e.graph, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
}

func (e *encoder) card(card *analysis.Card) cardJSON {
	encoded := cardJSON{rowJSON: e.row(&card.Row), Kind: card.Kind, GapCount: len(card.Gaps)}
	if entity := card.Entity; entity != nil {
		encoded.Version, encoded.Open, encoded.Undefined = entity.Version, entity.Open, !entity.Defined()
		if encoded.Artifact = entity.Name.Space >= facts.URN; !encoded.Artifact {
			encoded.Schema = entity.Name.Schema
		}
	}
	for _, row := range card.Columns {
		column := e.row(row)
		column.ID = strings.TrimPrefix(column.ID, encoded.ID)
		encoded.Columns = append(encoded.Columns, column)
	}
	for _, gap := range card.Gaps[:min(len(card.Gaps), mostGaps)] {
		encoded.Gaps = append(encoded.Gaps, gapJSON{e.prose(gap.Reason), e.place(gap.Location)})
	}
	return encoded
}

func (e *encoder) row(row *analysis.Row) rowJSON {
	encoded := rowJSON{
		ID: encodeID(row.ID), Name: row.Name, Type: row.Type, Comment: e.prose(row.Comment), At: e.place(row.At), Unresolved: row.Unresolved,
		Missing: row.Missing, Up: e.beyond(row.Outside[analysis.Upstream]), Down: e.beyond(row.Outside[analysis.Downstream]),
	}
	for i, expression := range row.Expressions {
		if i == mostExpressions {
			encoded.Expressions = append(encoded.Expressions, "…")
			break
		}
		if quote := e.quote(expression); quote != "" {
			encoded.Expressions = append(encoded.Expressions, quote)
		}
	}
	return encoded
}

// freeText matches from where a string or a comment may start in SQL. Cutting
// there is safe however the string is quoted, which masking it would not be.
var freeText = regexp.MustCompile(`(?s)('|\$\D|--|/\*).*`)

func (e *encoder) quote(expression analysis.Location) string {
	quote := expression.Text()
	if e.shared {
		if expression.File.HoldsArtifacts() {
			return ""
		}
		quote = freeText.ReplaceAllString(quote, "…")
	}
	return shortened(quote)
}

func (e *encoder) prose(prose string) string {
	if e.shared {
		return ""
	}
	return shortened(prose)
}

func shortened(quote string) string {
	runes := []rune(strings.Join(strings.Fields(quote), " "))
	if len(runes) > longestQuote {
		runes = append(runes[:longestQuote], '…')
	}
	return string(runes)
}

func (e *encoder) place(at analysis.Location) []int {
	if at.File == nil {
		return nil
	}
	file, listed := e.files[at.File]
	if !listed {
		file = len(e.files)
		e.files[at.File], e.graph.Files = file, append(e.graph.Files, fileJSON{at.File.Path, e.URI(at.File.Path)})
	}
	position := func(offset int32) text.Position { return at.File.Text.Position(offset, e.Unit) }
	start, end := position(at.Span.Start), position(at.Span.End)
	return []int{file, start.Line, start.Column, end.Line, end.Column}
}

func (e *encoder) beyond(assets []columns.AssetID) (numbers []int) {
	for _, asset := range assets {
		number, listed := e.outside[asset]
		if !listed {
			number = len(e.outside)
			e.outside[asset], e.graph.Outside = number, append(e.graph.Outside, encodeID(columns.ID{Asset: asset}))
		}
		numbers = append(numbers, number)
	}
	return numbers
}
