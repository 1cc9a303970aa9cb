package dbt

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/jinja"
)

// role is what a file is for.
type role uint8

const (
	roleNone role = iota
	roleProject
	rolePackages
	roleProfiles
	roleIgnore
	roleCatalog
	roleModel // or snapshots
	roleTest  // a singular one
	roleAnalysis
	roleFunction
	roleSeed
	roleMacros
	roleProperties
	roleDocs
)

// project is a dbt_project.yml. Its paths start at the workspace.
type project struct {
	*document
	name, folder     string
	target, packages string
	sources          []sourceFolder
	last             lastPlan
}

type sourceFolder struct {
	path string
	// holds is dbt's word for the nodes in it.
	holds string
}

func newProject(file string, settings *document) *project {
	p := &project{document: settings, folder: path.Dir(file), name: textOf(field(settings.root, "name"))}
	folders := func(fallback string, keys ...string) (found []string) {
		for _, key := range keys {
			for _, folder := range oneOrMore(field(settings.root, key)) {
				if written := textOf(folder); written != "" && !strings.Contains(written, "{{") {
					found = append(found, path.Join(p.folder, strings.ReplaceAll(written, `\`, "/")))
				}
			}
		}
		if found == nil {
			return []string{path.Join(p.folder, fallback)}
		}
		return found
	}
	p.target, p.packages = folders("target", "target-path")[0], folders("dbt_packages", "packages-install-path")[0]
	add := func(holds, fallback string, keys ...string) {
		for _, folder := range folders(fallback, keys...) {
			if p.sources = append(p.sources, sourceFolder{folder, holds}); holds == "test" {
				p.sources = append(p.sources, sourceFolder{path.Join(folder, "generic"), "macro"}, sourceFolder{path.Join(folder, "fixtures"), "fixture"})
			}
		}
	}
	add("macro", "macros", "macro-paths")
	add("model", "models", "model-paths", "source-paths")
	add("seed", "seeds", "seed-paths", "data-paths")
	add("snapshot", "snapshots", "snapshot-paths")
	add("test", "tests", "test-paths")
	add("analysis", "analyses", "analysis-paths")
	add("function", "functions", "function-paths")
	if field(settings.root, "docs-paths") != nil {
		add("docs", "", "docs-paths")
	}
	slices.SortStableFunc(p.sources, func(a, b sourceFolder) int { return len(b.path) - len(a.path) })
	return p
}

func within(folder, name string) bool {
	return folder == "." || strings.HasPrefix(name, folder) && (len(name) == len(folder) || name[len(folder)] == '/')
}

var topFiles = map[string]role{ProjectFile: roleProject, "packages.yml": rolePackages, "dependencies.yml": rolePackages, "profiles.yml": roleProfiles, ignoreFile: roleIgnore}

var sqlRoles = map[string]role{"model": roleModel, "snapshot": roleModel, "macro": roleMacros, "test": roleTest, "analysis": roleAnalysis, "function": roleFunction}

// roleOf also returns the folder by which a file has its role.
func (p *project) roleOf(file string) (role, sourceFolder) {
	if top := topFiles[path.Base(file)]; top != roleNone && path.Dir(file) == p.folder {
		return top, sourceFolder{}
	}
	if path.Base(file) == "catalog.json" && path.Dir(file) == p.target {
		return roleCatalog, sourceFolder{}
	}
	for _, folder := range p.sources {
		if !within(folder.path, file) || strings.ContainsAny(path.Base(file)[:1], ".#~") {
			continue
		}
		switch extension := extensionOf(file); {
		case folder.holds == "fixture":
			return roleNone, folder
		case extension == ".sql" && sqlRoles[folder.holds] != roleNone:
			return sqlRoles[folder.holds], folder
		case extension == ".py" && folder.holds == "model":
			return roleModel, folder
		case extension == ".csv" && folder.holds == "seed":
			return roleSeed, folder
		case extension == ".md":
			return roleDocs, folder
		case (extension == ".yml" || extension == ".yaml") && folder.holds != "docs" && path.Base(file) != ProjectFile:
			return roleProperties, folder
		}
	}
	return roleNone, sourceFolder{}
}

// Reach implements plugin.Project. What dbt has compiled would define everything twice, and a package's own test project is none of ours.
func (p *project) Reach(name string, folder bool) plugin.Reach {
	outside := func(output string) bool { return within(output, p.folder) || !within(output, name) }
	switch role, holder := p.roleOf(name); {
	case role == roleCatalog, folder && (name == p.target || name == p.packages || path.Dir(name) == p.packages):
		return plugin.Needed
	case path.Base(name) == ProjectFile && path.Dir(path.Dir(name)) == p.packages:
		return plugin.Needed
	case !outside(p.target), !outside(p.packages), holder.holds == "fixture":
		return plugin.Hidden
	case role == roleSeed, folder && slices.ContainsFunc(p.sources, func(s sourceFolder) bool { return s.holds == "seed" && s.path != p.folder && within(s.path, name) }): // data is often kept out of git
		return plugin.Needed
	case folder && slices.ContainsFunc(p.sources, func(s sourceFolder) bool { return within(s.path, name) || within(name, s.path) }):
		return plugin.Claimed
	case !folder && role != roleNone:
		return plugin.Claimed
	default:
		return plugin.Unclaimed
	}
}

// Excerpt implements plugin.Project. It keeps a seed's rows and a profile's credentials out of the workspace.
func (p *project) Excerpt(source plugin.Source) string {
	switch role, _ := p.roleOf(source.Path); role {
	case roleSeed:
		return headerOf(source.Text)
	case roleProfiles:
		profiles := map[string]any{}
		for name, profile := range entries(readYAML(source.Text).root) {
			outputs := map[string]any{}
			for target, output := range entries(field(profile, "outputs")) {
				outputs[target.Text] = map[string]string{"type": textOf(field(output, "type")), "schema": textOf(field(output, "schema"))}
			}
			profiles[name.Text] = map[string]any{"target": textOf(field(profile, "target")), "outputs": outputs}
		}
		excerpt, _ := yaml.Marshal(profiles) // they are only strings
		return string(excerpt)
	default:
		return source.Text
	}
}

// The names that a project's files declare for each other. Those that begin with a NUL only carry a value.

func (p *project) node(name string) facts.Name {
	return facts.Name{Space: facts.Node, Schema: p.folder, Local: name}
}

func sourceKey(source, table string) string { return "source('" + source + "', '" + table + "')" }

func (p *project) macro(name string) facts.Name {
	return facts.Name{Space: facts.Macro, Schema: p.folder, Local: name}
}

func (p *project) doc(name string) facts.Name        { return p.node("\x00doc " + name) }
func (p *project) properties(name string) facts.Name { return p.node("\x00properties " + name) }
func (p *project) catalogued(id string) facts.Name   { return p.node("\x00catalog " + id) }
func (p *project) unreadable() facts.Name            { return p.node("\x00unreadable") }

// configured returns what the project's tree of settings gives a node under a key. The innermost wins.
func (p *project) configured(kind, fqn, key string) (found jinja.Value) {
	level := field(p.root, kind+"s")
	for part := range strings.SplitSeq(fqn+"/", "/") {
		if plain := field(level, key); !isDict(plain) {
			found = either(plain, found)
		}
		found, level = either(field(level, "+"+key), found), field(level, part)
	}
	return found
}

// variable returns one that the project sets for a package, or for all.
func (p *project) variable(forPackage, name string) (jinja.Value, bool) {
	all, _ := field(p.root, "vars").(*jinja.Dict)
	scoped, _ := all.Field(forPackage).(*jinja.Dict)
	if value, set := scoped.Get(jinja.Plain(name)); set {
		return value, true
	}
	return all.Get(jinja.Plain(name))
}

// target is the part of a profile that decides names. adapter is empty if no profile is at hand.
type target struct{ name, schema, adapter string }

// assumedSchema is none that a source is likely to be in, which a model of the same name would hide.
const assumedSchema = "dbt"

func (c *context) targetIn(profiles *document) target {
	profile := field(profiles.root, c.setText(field(c.root.root, "profile")))
	name := cmp.Or(c.setText(field(profile, "target")), "default")
	output := field(profile, "outputs", name)
	if output == nil {
		return target{}
	}
	return target{name, c.setText(field(output, "schema")), c.setText(field(output, "type"))}
}

// addProject covers the hooks and the columns that the project's settings name for many nodes at once.
func (f *file) addProject() {
	f.add(plugin.Read, nil, func(b *binding) {
		b.render(func(c *context) {
			b.hooks(c, field(f.yaml.root, "on-run-start"))
			b.hooks(c, field(f.yaml.root, "on-run-end"))
			var visit func(level jinja.Value)
			visit = func(level jinja.Value) {
				b.configUses(c, level, nil)
				for key, inner := range entries(level) {
					if isDict(inner) && !strings.HasPrefix(key.Text, "+") {
						visit(inner)
					}
				}
			}
			for _, kind := range []string{"models", "seeds", "snapshots", "sources", "tests", "data_tests"} {
				visit(field(f.yaml.root, kind))
			}
		})
		if f.foreign != "" {
			b.out.Diagnostics = append(b.out.Diagnostics, facts.Diagnostic{
				Span: placeOf(field(f.yaml.root, "name")), Severity: facts.Hint, Code: facts.OtherDialect,
				Message: "this project seems to be for " + f.foreign + ", so its SQL is not checked, and is followed only where PostgreSQL would read it",
			})
		}
	})
}
