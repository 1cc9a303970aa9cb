package artifact

import (
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
	"forge-lsp/graph"
	"forge-lsp/internal/pgsql/lex"
)

// Unpack turns a registry's records into files, in a folder for each kind. The entries of $defs go back into their roots.
// taken reports whether a path is in use.
func Unpack(records []graph.Record, taken func(path string) bool) (files []plugin.Source) {
	u := unpacker{byURN: map[string]*graph.Record{}, versions: map[string]int{}, inlined: map[*graph.Record]bool{}}
	for i := range records {
		record := &records[i]
		if current := u.byURN[record.Logical]; current == nil || graph.CompareVersions(record.Version, current.Version) > 0 {
			u.byURN[record.Logical] = record
		}
		u.byURN[record.URN()] = record
		u.versions[record.Logical]++
	}
	texts := make([]string, len(records))
	for i := range records {
		texts[i] = u.text(&records[i])
	}
	used := map[string]bool{}
	for i := range records {
		if record := &records[i]; !u.inlined[record] {
			file := plugin.Source{Path: pathFor(record, texts[i], func(path string) bool { return used[path] || taken(path) }), Text: texts[i]}
			used[file.Path], files = true, append(files, file)
		}
	}
	return files
}

type unpacker struct {
	byURN    map[string]*graph.Record
	versions map[string]int
	inlined  map[*graph.Record]bool
}

var notInFileName = regexp.MustCompile(`[^\pL\pN]+`)

func pathFor(record *graph.Record, text string, taken func(string) bool) string {
	slug := func(name string) string {
		return strings.Trim(lex.Clip(notInFileName.ReplaceAllString(strings.ToLower(name), "-"), 80), "-")
	}
	stem, extension := slug(record.Kind)+"s/"+slug(record.Name()+" "+record.Version), ".json"
	if text == record.Content && record.XSD {
		extension = ".xsd"
	}
	for name, seed := stem+extension, record.URN(); ; seed += "+" {
		if !taken(name) {
			return name
		}
		sum := sha256.Sum256([]byte(seed))
		name = fmt.Sprintf("%s-%x%s", stem, sum[:3], extension)
	}
}

// body returns a record's JSON with its true identity. The registry assigns versions, whatever a document says.
func (u *unpacker) body(record *graph.Record) *value {
	body, _ := detach(record.Content)
	if !body.is('{') {
		body = objectValue("")
	}
	key := identityKey(record.Kind)
	if body.get(key).string() != record.Logical || u.versions[record.Logical] > 1 {
		body.set(stringValue(key, record.URN()))
	}
	// jsonb keeps keys in an order of its own.
	rank := func(v *value) int { return -slices.Index([]string{"description", "title", key, "$schema"}, v.key) }
	slices.SortStableFunc(body.children, func(a, b *value) int { return rank(a) - rank(b) })
	return body
}

func (u *unpacker) text(record *graph.Record) string {
	var document *value
	switch {
	case !record.XSD:
		document = u.body(record)
		u.inline(record, document)
	case record.Namespace == record.URN(),
		u.versions[record.Logical] == 1 && (record.Namespace == record.Logical || record.Namespace != "" && documentURN(kindElement, record.Namespace) == record.Logical):
		return record.Content
	default:
		document = objectValue("",
			stringValue("$schema", coreHost+"/core/artifact-envelope/v1"), stringValue("artifactId", record.Logical), stringValue("artifactType", "XSD"), stringValue("title", record.Title),
			objectValue("firstVersion", stringValue("version", record.Version),
				objectValue("content", stringValue("contentType", "application/xml"), stringValue("content", record.Content))))
	}
	text := jsontext.Value(document.compact())
	_ = text.Indent(jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true)) // it was written just now
	return string(text) + "\n"
}

// inline undoes splitOff, for the entries that are among the records.
func (u *unpacker) inline(root *graph.Record, document *value) {
	listed, definitions := slices.Clone(document.get(membersKey).each('{')), document.get("$defs")
	for _, entry := range definitions.each('{') {
		if target, ok := graph.ParseURN(entry.get("$ref").string()); ok && root.Kind == kindDataStructure && target.Logical == memberURN(root.Logical, entry.key) {
			listed = append(listed, stringValue(entry.key, entry.get("$ref").text))
		}
	}
	if !definitions.is('{') {
		definitions = objectValue("$defs")
	}
	pointers := map[string]string{}
	for _, entry := range listed {
		member := u.byURN[entry.string()]
		if member == nil || member == root || member.XSD {
			continue
		}
		if marks := document.get(membersKey); marks != nil {
			if marks.remove(entry.key); len(marks.children) == 0 {
				document.remove(membersKey)
			}
		}
		body := u.body(member)
		if derived := member.Logical == memberURN(root.Logical, entry.key); derived && (member.Version == root.Version || entry.text == member.Logical) {
			body.remove("$id")
		}
		body.key, u.inlined[member], pointers[entry.text] = entry.key, true, "#/$defs/"+pointerToken(entry.key)
		if definitions.get(entry.key) == nil {
			definitions.children = append(definitions.children, body)
		}
		definitions.set(body)
	}
	if len(pointers) == 0 {
		return
	}
	if document.get("$defs") != definitions {
		document.children = append(document.children, definitions)
	}
	document.walk(func(v *value) {
		if pointer := pointers[v.string()]; pointer != "" && v.key == "$ref" {
			v.text = pointer
		}
	})
}
