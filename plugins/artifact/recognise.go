package artifact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/graph"
)

// The kinds, as a URN's type segment spells them.
const (
	kindElement       = "element"
	kindDataStructure = "datastructure"
	kindMapping       = "mapping"
	kindPipeline      = "pipeline"
	kindDataSource    = "datasource"
	kindDataSink      = "datasink"
	kindDataSet       = "dataset"
	kindDashboard     = "dashboard"
)

const coreHost = "https://civitasconnect.digital"

var kindsBySchema = map[string]string{
	coreHost + "/core-datastructure/v1":             kindDataStructure,
	coreHost + "/core/mapping/v1":                   kindMapping,
	coreHost + "/core-dataset/v1#/$defs/Mapping":    kindMapping,
	coreHost + "/core/pipeline/v1":                  kindPipeline,
	coreHost + "/core-dataset/v1#/$defs/Pipeline":   kindPipeline,
	coreHost + "/core/datasource/v1":                kindDataSource,
	coreHost + "/core-dataset/v1#/$defs/DataSource": kindDataSource,
	coreHost + "/core/datasink/v1":                  kindDataSink,
	coreHost + "/core-dataset/v1#/$defs/DataSink":   kindDataSink,
	coreHost + "/core-dataset/v1":                   kindDataSet,
	coreHost + "/core/dashboard/v1":                 kindDashboard,
}

// document is all that is kept of a file. For an XSD, its JSON is the parse cache's entry.
type document struct {
	Artifacts []artifact
	// Mentions are its other strings that name an artifact.
	Mentions []literal `json:",omitzero"`
	// Manifest means that the file makes its folder a package.
	Manifest bool     `json:",omitzero"`
	Problem  *problem `json:",omitzero"`
	// Doubtful means that the broken file may be no artifact at all, so its Problem is not ours to report.
	Doubtful bool `json:",omitzero"`
}

type artifact struct {
	Kind string
	// Name is the logical URN or, lacking one, an XSD's namespace or the file's path.
	Name    string
	Version string `json:",omitzero"`
	// Span is that of its identity.
	Span        facts.Span
	Title       string `json:",omitzero"`
	Description string `json:",omitzero"`
	// PackageName is what a Pipeline in the same package may call it.
	PackageName string      `json:",omitzero"`
	Namespace   string      `json:",omitzero"`
	References  []reference `json:",omitzero"`
	// Flaws are the mistakes that show without a look at any other file.
	Flaws []facts.Diagnostic `json:",omitzero"`

	// An Element or DataStructure has these. Key is its name in the $defs of its file.
	Key         string   `json:",omitzero"`
	XSD         bool     `json:",omitzero"`
	Shape       *shape   `json:",omitzero"`
	Definitions []*field `json:",omitzero"`

	Assignments []assignment `json:",omitzero"`
	Nodes       []node       `json:",omitzero"`
	// Table is the one that a sink writes or a source reads, and Query the source's SELECT, in pieces.
	Table literal   `json:",omitzero"`
	Query []literal `json:",omitzero"`
}

var requiredKeys = map[string][]string{
	kindMapping: {"fields"}, kindPipeline: {"nodes", "edges"}, kindDataSource: {"connectionType"}, kindDataSink: {"connectionType"},
	kindDashboard: {"title", "released", "standaloneMode", "showFilters", "filterExpansion"},
}

func (a *artifact) flaw(at facts.Span, severity facts.Severity, code facts.Code, format string, arguments ...any) {
	a.Flaws = append(a.Flaws, facts.Diagnostic{Span: at, Severity: severity, Code: code, Message: fmt.Sprintf(format, arguments...)})
}

func (a *artifact) require(object *value, at facts.Span, keys ...string) {
	for _, key := range keys {
		if object.get(key) == nil {
			a.flaw(at, facts.Warning, facts.MissingKey, "the required key %q is missing", key)
		}
	}
}

// identify takes an artifact's identity and kind from a URN, and reports whether there was one.
func (a *artifact) identify(id *value) bool {
	parsed, ok := graph.ParseURN(id.string())
	if ok {
		a.Name, a.Version, a.Kind, a.Span = parsed.Logical, parsed.Version, parsed.Kind, id.span
		if a.Kind == "xsd" { // a retired type
			a.Kind = kindElement
		}
	}
	return ok
}

func readXSDFile(path, text string) *document {
	element := artifact{Kind: kindElement, Name: path}
	isSchema, failure := readXSD(text, &element)
	if !isSchema {
		return nil
	}
	if element.Namespace != "" {
		element.Name = element.Namespace
		element.identify(&value{kind: '"', text: element.Namespace, span: element.Span})
	}
	return &document{Artifacts: []artifact{element}, Problem: failure}
}

var (
	identityPattern = regexp.MustCompile(`"(?:\$id|id|mappingUrn|artifactId)"\s*:\s*"(urn:core:[^"\s]+)"`)
	nodePattern     = regexp.MustCompile(`"(?:source|mapping|sink|lookupSource)Ref"\s*:\s*"`)
	mentionPattern  = regexp.MustCompile(`urn:core:[^"'\s\\]+`)
)

// mayHoldArtifact spares parsing most JSON in a repository, which is something else, and some of it very large.
func mayHoldArtifact(text string) bool {
	has := func(part string) bool { return strings.Contains(text, part) }
	return has(graph.URNPrefix) || has("civitasconnect.digital") || has(`"nodes"`) && has(`"model"`) || has(`"members"`) ||
		slices.ContainsFunc([]string{`\u003a`, `\u003A`, `\u006`, `\u007`}, has) // a colon or a letter, escaped
}

// readJSONFile returns nil for a file that holds no artifact.
func readJSONFile(path, text string) *document {
	if !mayHoldArtifact(text) {
		return nil
	}
	parser := jsonParsers.Get().(*jsonParser)
	defer jsonParsers.Put(parser)
	root, failure := parser.parse(text)
	if root.get("type") != nil && root.get("members") != nil {
		if root.get("members").is('{') && strings.HasSuffix("/"+path, "/manifest.json") {
			return &document{Manifest: true}
		}
		return nil
	}
	found := &document{Problem: failure}
	main := artifact{Name: path}
	content := unwrap(root, &main)
	if failure != nil && main.Kind == "" && !root.is('[') {
		// The error comes before the identity. It still counts, so that a slip of the hand makes no errors elsewhere.
		if match := identityPattern.FindStringSubmatchIndex(text); match != nil && !strings.Contains(text, `"members"`) {
			main.identify(&value{kind: '"', text: text[match[2]:match[3]], span: facts.Span{Start: int32(match[2]), End: int32(match[3])}})
		}
	}
	switch {
	case main.Kind == "" && failure != nil && (strings.Contains(text, graph.URNPrefix) || nodePattern.MatchString(text)):
		found.Doubtful = !nodePattern.MatchString(text)
	case main.Kind == "":
		return nil
	case content.is('"'):
		found.Artifacts = []artifact{main}
		found.Problem = embeddedXSD(content, text, &found.Artifacts[0], failure)
	default:
		found.Artifacts = extract(content, main)
		found.Mentions = mentionsIn(root, found.Artifacts)
	}
	return found
}

// unwrap finds a document's content within any wrapper, and fills in what it is.
func unwrap(root *value, a *artifact) (content *value) {
	identifies := func(v *value) bool { return a.identify(v.get("$id")) || a.identify(v.get("id")) }
	declares := func(v *value) bool {
		if schema := v.get("$schema"); kindsBySchema[schema.string()] != "" {
			a.Kind, a.Span = kindsBySchema[schema.string()], schema.span
		}
		return a.Kind != ""
	}
	name, model := root.get("name"), root.get("model")
	switch {
	case root.get("$schema").string() == coreHost+"/core/artifact-envelope/v1":
		first := root.get("firstVersion")
		if content = first.get("content").get("content"); a.identify(root.get("artifactId")) || identifies(content) {
			a.Version = first.get("version").string()
		}
	case identifies(root) || declares(root):
		content = root
	case root.get("document") != nil && a.identify(root.get("mappingUrn")):
		content, a.PackageName = root.get("document"), name.string()
	case identifies(root.get("document")) || declares(root.get("document")):
		content = root.get("document")
	case name != nil && identifies(model):
		content = model
	case name.is('"') && isPipeline(model):
		content, a.Kind, a.Span = model, kindPipeline, name.span
	case a.identify(root.get("schema").get("$id")):
		content = root.get("schema")
	case isReference(root.get("$id").string()):
		// It is meant to be an Element, and what it refers to must not look free.
		content, a.Kind, a.Span = root, kindElement, root.get("$id").span
		a.flaw(a.Span, facts.Warning, facts.UnresolvedReference, malformedURN, root.get("$id").text)
	}
	for _, title := range []*value{name, root.get("title"), content.get("title")} {
		if title.string() != "" {
			a.Title = title.string()
		}
	}
	if a.Description = content.get("description").string(); a.Description == "" {
		a.Description = root.get("description").string()
	}
	if a.PackageName == "" {
		a.PackageName = a.Title
	}
	return content
}

// isPipeline tells a Pipeline's nodes from those of the many other formats that have a model with nodes.
func isPipeline(model *value) bool {
	for _, node := range model.get("nodes").each('[') {
		if kind := node.get("kind").string(); kind == "start" || node.get(nodeReferences[kind].key) != nil {
			return true
		}
	}
	return false
}

// embeddedXSD reads the schema that an envelope holds as a string.
func embeddedXSD(content *value, text string, element *artifact, failure *problem) *problem {
	outward := func(span facts.Span) facts.Span {
		raw := content.span.Of(text)
		return facts.Span{Start: rawOffset(raw, span.Start), End: rawOffset(raw, span.End)}.Shift(content.span.Start)
	}
	identity := element.Span
	_, broken := readXSD(content.text, element)
	element.Span = identity
	for i := range element.References {
		element.References[i].Span = outward(element.References[i].Span)
	}
	element.eachField(func(f *field, _ string) { f.Span = outward(f.Span) })
	if failure != nil || broken == nil {
		return failure
	}
	return &problem{outward(broken.Span), broken.Message, broken.Limit}
}
