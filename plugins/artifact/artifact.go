// Package artifact is the plugin for Model Forge artifacts: JSON Schema and XSD
// Elements, DataStructures, Mappings, Pipelines, sources, sinks and DataSets.
// What a file is follows from its content; its name means nothing.
package artifact

import (
	"path"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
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
	var found document
	if err := json.Unmarshal(encoded, &found); err != nil {
		return nil, err
	}
	return newUnit(source, &found), nil
}

// Plan implements plugin.Plugin. Artifacts have no order.
func (Plugin) Plan([]plugin.Outline) plugin.Plan { return plugin.Plan{} }

type unit struct {
	*document
	folder string
	assets []*facts.Asset
	steps  []plugin.Step
}

func newUnit(source plugin.Source, found *document) *unit {
	u := &unit{document: found, folder: path.Dir(source.Path)}
	whole := facts.Span{End: int32(len(source.Text))}
	for i, a := range found.Artifacts {
		asset := &facts.Asset{
			ID:   columns.AssetID(source.Path + "\x00" + a.Name + "\x00" + a.Version + "\x00" + strconv.Itoa(i)),
			Name: urnName(a.Name), Kind: facts.Kind(a.Kind), Version: a.Version,
		}
		declares := []plugin.Declaration{{Name: asset.Name, Outline: asset}}
		if i == 0 {
			declares = append(declares, plugin.Declaration{Name: fileName(source.Path), Outline: asset})
		}
		if a.Namespace != "" {
			declares = append(declares, plugin.Declaration{Name: namespaceName(a.Namespace), Outline: asset})
		}
		if a.PackageName != "" && a.Kind != kindElement {
			declares = append(declares, plugin.Declaration{Name: u.packageName(a.Kind, a.PackageName), Outline: asset})
		}
		u.assets = append(u.assets, asset)
		u.steps = append(u.steps, plugin.Step{Span: whole, Phase: plugin.Define, Declares: declares, Binder: &binder{u, i}})
	}
	if found.Manifest {
		declares := []plugin.Declaration{{Name: u.manifestName(), Outline: &facts.Asset{}}}
		u.steps = append(u.steps, plugin.Step{Span: whole, Phase: plugin.Define, Declares: declares, Binder: &binder{u, -1}})
	}
	return u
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

func (u *unit) Encode() []byte {
	encoded, _ := json.Marshal(u.document, jsontext.AllowInvalidUTF8(true)) // a document always marshals
	return encoded
}
