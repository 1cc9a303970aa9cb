// Package artifact is the plugin for Model Forge artifacts: JSON Schema and XSD
// Elements, DataStructures, Mappings, Pipelines, sources, sinks and DataSets.
// What a file is follows from its content; its name means nothing.
package artifact

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// Plugin reads artifact documents.
type Plugin struct{}

// Name implements plugin.Plugin.
func (Plugin) Name() string { return "artifact" }

func isXSD(file string) bool { return strings.EqualFold(path.Ext(file), ".xsd") }

// Claims implements plugin.Plugin.
func (Plugin) Claims(file string) bool {
	return isXSD(file) || strings.EqualFold(path.Ext(file), ".json")
}

// Parse implements plugin.Plugin.
func (Plugin) Parse(source plugin.Source, _ plugin.Unit) plugin.Unit {
	read := readJSONFile
	if isXSD(source.Path) {
		read = readXSDFile
	}
	if found := read(source.Path, source.Text); found != nil {
		return newUnit(source, found)
	}
	return nil
}

// Decode implements plugin.Plugin.
func (Plugin) Decode(source plugin.Source, encoded []byte) (plugin.Unit, error) {
	var found *document
	if string(encoded) == readAgain {
		found = readJSONFile(source.Path, source.Text)
	} else if err := json.Unmarshal(encoded, &found); err != nil {
		return nil, err
	}
	if found == nil {
		return nil, errors.New("the entry is of no artifact")
	}
	return newUnit(source, found), nil
}

// Plan implements plugin.Plugin. Artifacts have no order.
func (Plugin) Plan([]plugin.Outline) plugin.Plan { return plugin.Plan{} }

type unit struct {
	*document
	folder  string
	xsdFile bool
	models  []*model
	steps   []plugin.Step
}

// model is an artifact in its file. Other files see it as the Detail of its outline.
type model struct {
	*artifact
	file  *unit
	asset *facts.Asset
	// definitions are its Definitions and, for the root of a file, the other artifacts there.
	definitions     []definition
	definitionIndex map[string]int
}

type definition struct {
	name string
	placed
}

// modelOf returns nil for nil.
func modelOf(outline *facts.Asset) *model {
	if outline == nil {
		return nil
	}
	found, _ := outline.Detail.(*model)
	return found
}

func (m *model) define(name string, at placed) {
	if m.definitionIndex == nil {
		m.definitionIndex = map[string]int{}
	}
	m.definitionIndex[name], m.definitions = len(m.definitions), append(m.definitions, definition{name, at})
}

func (u *unit) newModel(file string, a *artifact) *model {
	m := &model{artifact: a, file: u, asset: &facts.Asset{
		ID:   columns.AssetID(file + "\x00" + a.Name + "\x00" + a.Version + "\x00" + a.Key),
		Name: urnName(a.Name), Kind: facts.Kind(a.Kind), Version: a.Version,
	}}
	m.asset.Detail = m
	if a.Shape != nil {
		m.asset.Columns = slices.Grow(m.asset.Columns, len(a.Shape.Fields))
	}
	listed := map[string]bool{}
	list := func(name, declaredType string) {
		if !listed[name] {
			listed[name], m.asset.Columns = true, append(m.asset.Columns, facts.Column{Key: fieldKey(name), Name: name, Type: declaredType})
		}
	}
	a.eachField(func(f *field, prefix string) {
		f.path = prefix + f.Name
		list(f.path, f.Type)
	})
	for _, assigned := range a.Assignments {
		list(assigned.name(), "")
	}
	for _, entry := range a.Definitions {
		m.define(entry.Name, placed{entry.Shape, m})
	}
	if len(u.models) > 0 {
		u.models[0].define(a.Key, placed{a.Shape, m})
	}
	return m
}

func (m *model) declarations(file string) []plugin.Declaration {
	names := append(make([]facts.Name, 0, 4), m.asset.Name)
	if m == m.file.models[0] {
		names = append(names, fileName(file))
	}
	if logical := m.logical(); logical != m.Name {
		names = append(names, urnName(logical))
	}
	if m.Namespace != "" {
		names = append(names, namespaceName(m.Namespace))
	}
	if m.PackageName != "" && slices.Contains([]string{kindDataSource, kindMapping, kindDataSink}, m.Kind) {
		names = append(names, m.file.packageName(m.Kind, m.PackageName))
	}
	for _, r := range m.References {
		if r.Type == graph.PipelineNode && r.Name == "mapping" {
			names = append(names, usersOf(m.requestOf(r).name))
		}
	}
	declares := make([]plugin.Declaration, len(names))
	for i, name := range names {
		declares[i] = plugin.Declaration{Name: name, Outline: m.asset}
	}
	return declares
}

func newUnit(source plugin.Source, found *document) *unit {
	u := &unit{document: found, folder: path.Dir(source.Path), xsdFile: isXSD(source.Path)}
	add := func(m *model, phase plugin.Phase, run func(*builder), declares ...plugin.Declaration) {
		u.steps = append(u.steps, plugin.Step{Span: facts.Span{End: int32(len(source.Text))}, Phase: phase, Declares: declares, Binder: &task{m, run}})
	}
	for i := range found.Artifacts {
		m := u.newModel(source.Path, &found.Artifacts[i])
		u.models = append(u.models, m)
		add(m, plugin.Define, (*builder).define, m.declarations(source.Path)...)
		switch {
		case len(m.Assignments) > 0:
			add(m, plugin.Read, (*builder).bindMapping)
		case len(m.Nodes) > 0:
			add(m, plugin.Read, (*builder).bindPipeline)
		case m.Table.Text != "" && m.Kind == kindDataSource:
			add(m, plugin.Read, (*builder).bindSource)
		case m.Table.Text != "":
			table := tableOutline(m)
			add(m, plugin.Define, (*builder).declareTable, plugin.Declaration{Name: table.Name, Outline: table})
			add(m, plugin.Read, (*builder).bindSink)
		}
	}
	if found.Manifest {
		add(&model{file: u}, plugin.Define, func(*builder) {}, plugin.Declaration{Name: u.manifestName(), Outline: &facts.Asset{}})
	} else if len(u.models) == 0 {
		add(&model{artifact: &artifact{}, file: u}, plugin.Read, (*builder).broken)
	}
	return u
}

// usersOf is the name under which Pipelines declare that they run a Mapping.
func usersOf(mapping facts.Name) facts.Name {
	return facts.Name{Space: facts.Users, Schema: mapping.Schema, Local: mapping.Local}
}

func urnName(logical string) facts.Name { return facts.Name{Space: facts.URN, Local: logical} }

func fileName(file string) facts.Name {
	return facts.Name{Space: facts.Title, Schema: "\x00file", Local: file}
}

func namespaceName(namespace string) facts.Name {
	return facts.Name{Space: facts.XMLNamespace, Local: namespace}
}

func (u *unit) packageName(kind, name string) facts.Name {
	return facts.Name{Space: facts.Title, Schema: u.folder + "\x00" + kind, Local: name}
}

func (u *unit) manifestName() facts.Name { return u.packageName("manifest", "") }

func (u *unit) Steps() []plugin.Step { return u.steps }

func (u *unit) Traits() plugin.Traits { return nil }

func (u *unit) In(plugin.Setting, plugin.Unit) plugin.Unit { return u }

// readAgain is the whole cache entry of a JSON document, which is quicker to read than to decode.
const readAgain = "\x00"

func (u *unit) Encode(buffer []byte) []byte {
	if !u.xsdFile {
		return append(buffer, readAgain...)
	}
	encoded, _ := json.Marshal(u.document, jsontext.AllowInvalidUTF8(true)) // a document always marshals
	return append(buffer, encoded...)
}
