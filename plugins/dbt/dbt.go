// Package dbt is the plugin for dbt projects. It renders their templates as dbt
// would for PostgreSQL, binds the SQL, and moves what it finds back to the author's text.
package dbt

import (
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/jinja"
	"forge-lsp/internal/pgsql/mapped"
)

// Plugin reads the files that a dbt_project.yml claims.
type Plugin struct{}

// ProjectFile is the name of the file that makes a folder a project.
const ProjectFile = "dbt_project.yml"

// Name implements plugin.Plugin.
func (Plugin) Name() string { return "dbt" }

// Claims implements plugin.Plugin. Its other files are claimed by their project.
func (p Plugin) Claims(file string) bool { return p.Founds(file) }

// Founds implements plugin.Founder.
func (Plugin) Founds(file string) bool { return path.Base(file) == ProjectFile }

// Found implements plugin.Founder.
func (Plugin) Found(source plugin.Source) plugin.Project {
	return newProject(source.Path, readYAML(source.Text))
}

// Patterns implements plugin.Founder.
func (Plugin) Patterns() []string { return []string{"**/*.{yml,yaml,csv}"} }

// blockTags open a named block, as macro does.
var blockTags = []string{"test", "data_test", "snapshot", "materialization", "docs"}

// Parse implements plugin.Plugin. What a file is for shows only in its setting.
func (Plugin) Parse(source plugin.Source, previous plugin.Unit) plugin.Unit {
	f := &file{Source: source, traits: templateTraits{}}
	switch extensionOf(source.Path) {
	case ".sql":
		f.template = jinja.Parse(source.Text, blockTags...)
		f.traits = traitsOf(f.template)
		f.keepMacros(previous)
	case ".md":
		f.template = jinja.Parse(source.Text, "docs")
	case ignoreFile:
		f.traits = ignoreRules(source.Text)
	case ".json":
		f.traits = readCatalog(source.Text)
	case ".yml", ".yaml":
		f.yaml = readYAML(source.Text)
		if f.traits = f.yaml; path.Base(source.Path) == ProjectFile {
			f.traits = newProject(source.Path, f.yaml)
		}
	}
	if strings.Contains(source.Text, "forge-lsp:") {
		f.silences = mapped.SilencesIn(source.Text)
	}
	return f
}

// Decode implements plugin.Plugin. Parsing a template is as quick as decoding one would be.
func (p Plugin) Decode(source plugin.Source, _ []byte) (plugin.Unit, error) {
	return p.Parse(source, nil), nil
}

func extensionOf(file string) string { return strings.ToLower(path.Ext(file)) }

// file is a unit. Each of its steps spans all of it, since a template or an anchor may bring text from anywhere.
type file struct {
	plugin.Source
	setting
	template *jinja.Template
	// macros holds each by its text.
	macros   map[string]macro
	yaml     *document
	traits   plugin.Traits
	silences []mapped.Silence
	steps    []plugin.Step
}

func (f *file) Steps() []plugin.Step        { return f.steps }
func (f *file) Traits() plugin.Traits       { return f.traits }
func (f *file) Encode(buffer []byte) []byte { return append(buffer, 0) }

func (f *file) In(given plugin.Setting, _ plugin.Unit) plugin.Unit {
	placed := *f
	placed.setting, placed.steps = given.(setting), nil
	if f.yaml != nil && f.yaml.problem != nil {
		placed.addUnreadable()
	}
	switch placed.role {
	case roleProject:
		placed.addProject()
	case roleModel:
		placed.addModels()
	case roleTest, roleAnalysis:
		placed.addQuery()
	case roleFunction:
		placed.addFunction()
	case roleSeed:
		placed.addSeed()
	case roleMacros:
		placed.addMacros()
	case roleProperties:
		placed.addProperties()
	case roleDocs:
		placed.addDocs()
	case roleCatalog:
		placed.addCatalog()
	}
	return &placed
}

// step is a binder. Its job is also run to find the SQL for a rename or a completion.
type step struct {
	*file
	job func(*binding)
}

func (f *file) add(phase plugin.Phase, declares []plugin.Declaration, job func(*binding)) {
	added := plugin.Step{Span: facts.Span{End: int32(len(f.Text))}, Phase: phase, Declares: declares, Binder: &step{f, job}}
	if f.accepted {
		added.Ignores = []facts.Code{facts.DynamicSQL}
	}
	f.steps = append(f.steps, added)
}

// declare adds a step that only makes some values known to others.
func (f *file) declare(declares []plugin.Declaration) {
	f.add(plugin.Read, declares, func(*binding) {})
}

func (s *step) Bind(_ string, env plugin.Env) *facts.Facts { return s.run(env).finish() }

func (s *step) run(env plugin.Env) *binding {
	b := newBinding(s.file, env)
	s.job(b)
	return b
}

// carrying declares a name that is no asset, and only carries a value.
func carrying(name facts.Name, value any) plugin.Declaration {
	return plugin.Declaration{Name: name, Outline: &facts.Asset{Name: name, Detail: value}}
}

// list is an immutable one that compares by its items, as the parts of a setting must.
type list[T comparable] struct {
	last   T
	before any // a list, or nil if there is no item
}

func (l list[T]) with(item T) list[T] { return list[T]{item, l} }

func (l list[T]) all() (items []T) {
	for ; l.before != nil; l = l.before.(list[T]) {
		items = append(items, l.last)
	}
	slices.Reverse(items)
	return items
}
