package assist

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
)

// highestConfidence is the most that a claim is given, whatever the model thinks of it.
const highestConfidence = 0.8

// Item is any task's item, for showing. Each task has only some of the keys.
type Item struct {
	Source      string   `json:"source"`
	Target      string   `json:"target"`
	Operation   string   `json:"operation"`
	Column      string   `json:"column"`
	Context     string   `json:"context"`
	Explanation string   `json:"explanation"`
	Assets      []string `json:"assets"`
	Confidence  float64  `json:"confidence"`
	citation
}

// Claim words an item of a task that can be merged.
func (i Item) Claim() string { return fmt.Sprintf("%s → %s (%s)", i.Source, i.Target, i.Operation) }

func claimProperties() []property {
	return []property{
		{"source", aString}, {"target", aString}, {"operation", oneOf(operations...)},
		{"explanation", aString}, {"confidence", `{"type":"number","minimum":0,"maximum":1}`},
	}
}

func usageProperties() []property {
	var clauses []string
	for clause := facts.InExpression; clause <= facts.InMerge; clause++ {
		clauses = append(clauses, clause.String())
	}
	return []property{{"source", aString}, {"column", aString}, {"context", oneOf(clauses...)}}
}

func explanationProperties() []property {
	return []property{{"explanation", aString}, {"assets", `{"type":"array","items":{"type":"string"}}`}}
}

// itemsOf returns the list in a reply, which must be one JSON object, in at most one code fence.
func itemsOf(reply string) (jsontext.Value, error) {
	reply = strings.TrimSpace(reply)
	if opening, rest, _ := strings.Cut(reply, "\n"); slices.Contains([]string{"```", "```json"}, strings.ToLower(strings.TrimSpace(opening))) && strings.HasSuffix(rest, "```") {
		reply = strings.TrimSuffix(rest, "```")
	}
	var object map[string]jsontext.Value
	if json.Unmarshal([]byte(reply), &object) != nil {
		return nil, errors.New("the reply is not one JSON object")
	}
	if len(object) != 1 || object["items"].Kind() != '[' {
		return nil, errors.New(`the reply does not have the list "items" as its only key`)
	}
	return object["items"], nil
}

// validate returns the claims of some items, which count only if there are no problems.
func (t Task) validate(e *excerpt, items jsontext.Value) (claims []analysis.Claim, problems []string) {
	var all []jsontext.Value
	if err := json.Unmarshal(items, &all); err != nil || len(all) > mostItems {
		return nil, []string{fmt.Sprintf("the reply is not a list of at most %d items", mostItems)}
	}
	for n, raw := range all {
		if claim, err := t.checkItem(e, raw); err != nil {
			problems = append(problems, fmt.Sprintf("item %d: %v", n+1, err))
		} else if claim != nil {
			claims = append(claims, *claim)
		}
	}
	return claims, problems
}

func (t Task) checkItem(e *excerpt, raw jsontext.Value) (*analysis.Claim, error) {
	var keys map[string]jsontext.Value
	if json.Unmarshal(raw, &keys) != nil {
		return nil, errors.New("it is not an object")
	}
	for _, p := range t.required() {
		if keys[p.name] == nil || keys[p.name].Kind() == 'n' {
			return nil, fmt.Errorf("it lacks %q", p.name)
		}
	}
	if len(keys) > len(t.required()) {
		return nil, errors.New("it has a key that the schema does not")
	}
	var item Item
	if failure, failed := errors.AsType[*json.SemanticError](json.Unmarshal(raw, &item)); failed {
		return nil, fmt.Errorf("%s has the wrong type", strings.TrimPrefix(string(failure.JSONPointer), "/"))
	}
	quotes, err := e.places(item.citation)
	if err != nil {
		return nil, err
	}
	return t.check(e, item, quotes)
}

func (e *excerpt) relation(written string) (analysis.Relation, error) {
	found, err := analysis.FindAmong(e.known.Relations, written)
	if err == nil && e.RelationIn(e.file, found) == nil {
		err = fmt.Errorf("%s is ambiguous: several files define it", found)
	}
	return found, err
}

func checkClaim(e *excerpt, item Item, quotes []facts.Span) (*analysis.Claim, error) {
	if item.Confidence < 0 || item.Confidence > 1 {
		return nil, errors.New("its confidence is not from 0 to 1")
	}
	if !slices.Contains(operations, item.Operation) {
		return nil, fmt.Errorf("its operation is none of %s", strings.Join(operations, ", "))
	}
	source, err := e.relation(item.Source)
	if err != nil {
		return nil, err
	}
	target, err := e.relation(item.Target)
	if err != nil {
		return nil, err
	}
	if e.flows == nil {
		e.findFlows()
	}
	err = fmt.Errorf("no %s in these lines is shown to read %s and write %s", item.Operation, source, target)
	for _, f := range e.flows {
		if f.operation != item.Operation || f.source.Relation != source || f.target.Relation != target {
			continue
		}
		err = fmt.Errorf("its quote does not show the statement that names %s and %s", source, target)
		if content := e.file.Text.Content; slices.ContainsFunc(quotes, func(quote facts.Span) bool { return f.source.within(quote, content) && f.target.within(quote, content) }) {
			return &analysis.Claim{
				Provenance: e.file.Provenance(), Start: f.at.Start, End: f.at.End,
				Source: source, Target: target, Operation: f.operation, Confidence: min(item.Confidence, highestConfidence),
			}, nil
		}
	}
	return nil, err
}

func checkUsage(e *excerpt, item Item, quotes []facts.Span) (*analysis.Claim, error) {
	source, err := e.relation(item.Source)
	if err != nil {
		return nil, err
	}
	for u := range e.usages() {
		quoted := func(quote facts.Span) bool { return quote.Start <= u.span.Start && u.span.End <= quote.End }
		if u.Source == source.String() && u.Column == item.Column && u.Context == item.Context && item.Column != "*" && slices.ContainsFunc(quotes, quoted) {
			return nil, nil
		}
	}
	return nil, fmt.Errorf("the parser found no use of the column %.80q of %s, in %.20q, within its quote", item.Column, source, item.Context)
}

func checkExplanation(e *excerpt, item Item, _ []facts.Span) (*analysis.Claim, error) {
	for _, asset := range slices.Compact(slices.Sorted(slices.Values(item.Assets))) {
		if _, err := e.relation(asset); err != nil {
			if _, noRoutine := analysis.FindAmong(e.known.Routines, asset); noRoutine != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}
