package dbt

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/jinja"
)

// setting is what Plan finds out about a file.
type setting struct {
	scope
	role  role
	nodes list[node]
	// accepted means that the workspace's settings vouch for what its templates leave open.
	accepted bool
}

// scope is a project as the one that is run, root, sees it.
type scope struct {
	own, root *project
	// packages are the others that root can use, and incomplete means that it asks for one that is not there.
	packages   list[*project]
	incomplete bool
	// unread means that a file which may define a node could not be read.
	unread bool
	target target
	// foreign names the database that the SQL is for, unless that is PostgreSQL.
	foreign string
}

func (s scope) installed() bool { return s.own != s.root }

// member is a project with its files.
type member struct {
	scope
	files   []placedFile
	catalog *catalog
	ignored gitignore.Matcher // may be nil
	// configs holds the settings that YAML gives each node, by its name, and versions which file is which version of a model.
	configs  map[string]*jinja.Dict
	versions map[string]version
	// recalled holds the names of the last plan, and named those of this one.
	recalled, named map[question]*node
}

type placedFile struct {
	plugin.Outline
	role   role
	holder sourceFolder
}

// planner stands in for the workspace while names are worked out, since those may take macros.
type planner struct {
	members  map[string]*member
	ordered  []*member
	declared map[facts.Name][]plugin.Answer
	macros   []*jinja.Template
}

func (p *planner) Declared(name facts.Name) []plugin.Answer { return p.declared[name] }

// Plan implements plugin.Plugin.
func (Plugin) Plan(files []plugin.Outline) plugin.Plan {
	p := planner{members: map[string]*member{}, declared: map[facts.Name][]plugin.Answer{}}
	for _, f := range files {
		if found, is := f.Traits.(*project); is {
			m := &member{own: found, root: found, configs: map[string]*jinja.Dict{}, versions: map[string]version{}}
			p.members[found.folder], p.ordered = m, append(p.ordered, m)
		}
	}
	for _, f := range files {
		if rules, is := f.Traits.(ignoreRules); is && p.members[path.Dir(f.Path)] != nil {
			p.members[path.Dir(f.Path)].ignored = rules.matcher(path.Dir(f.Path))
		}
	}
	for _, f := range files {
		p.place(f)
	}
	for _, m := range p.ordered {
		if root := p.installerOf(m); root != nil {
			m.root = root.own
		}
	}
	for _, m := range p.ordered {
		if !m.installed() {
			p.findPackages(m)
			p.findTarget(m)
		}
	}
	settings := make(map[string]plugin.Setting, len(files))
	for _, m := range p.ordered {
		own := m.own
		m.scope = p.members[m.root.folder].scope
		m.own = own
		for i, nodes := range p.nodesOf(m) {
			settings[m.files[i].Path] = setting{m.scope, m.files[i].role, nodes, m.files[i].Accepted}
		}
	}
	return plugin.Plan{Settings: settings}
}

// place gives a file to the innermost project that has a role for it.
func (p *planner) place(f plugin.Outline) {
	for folder := f.Path; folder != "." && folder != "/"; {
		folder = path.Dir(folder)
		m := p.members[folder]
		if m == nil {
			continue
		}
		role, holder := m.own.roleOf(f.Path)
		if role == roleNone {
			continue
		}
		if m.ignored != nil && holder.path != "" && m.ignored.Match(strings.Split(f.Path, "/"), false) {
			return
		} else if f.Traits == nil {
			m.unread = true
			return
		}
		m.files = append(m.files, placedFile{f, role, holder})
		switch traits := f.Traits.(type) {
		case templateTraits:
			if role == roleMacros && traits.withBlocks != nil && !f.Guest {
				p.macros = append(p.macros, traits.withBlocks)
				for _, outline := range macrosIn(m.own, f.Path, traits.withBlocks) {
					p.declared[outline.Name] = append(p.declared[outline.Name], plugin.Answer{Asset: outline})
				}
			}
		case *catalog:
			m.catalog = traits
		case *document:
			if role == roleProperties && !f.Guest {
				m.takeProperties(traits)
			}
		}
		return
	}
}

func (p *planner) installerOf(m *member) *member {
	for _, other := range p.ordered {
		if other != m && other.own.packages == path.Dir(m.own.folder) {
			return other
		}
	}
	return nil
}

func (m *member) documents(wanted role) (found []*document) {
	for _, f := range m.files {
		if f.role == wanted {
			found = append(found, f.Traits.(*document))
		}
	}
	return found
}

// findPackages takes those that are installed, and the projects of the workspace that root names by path or by name.
func (p *planner) findPackages(root *member) {
	used := []*member{root}
	use := func(matches func(*member) bool) {
		i := slices.IndexFunc(p.ordered, matches)
		if root.incomplete = root.incomplete || i < 0; i >= 0 && !slices.Contains(used, p.ordered[i]) {
			used = append(used, p.ordered[i])
		}
	}
	for _, m := range p.ordered {
		if m.installed() && m.root == root.own {
			used = append(used, m)
		}
	}
	installed, wanted := len(used)-1, 0
	for i := 0; i < len(used); i++ {
		for _, listing := range used[i].documents(rolePackages) {
			root.incomplete = root.incomplete || listing.problem != nil
			for _, entry := range oneOrMore(field(listing.root, "packages")) {
				if local := textOf(field(entry, "local")); local != "" {
					use(func(m *member) bool { return m.own.folder == path.Join(used[i].own.folder, local) })
				} else if i == 0 || installed == 0 {
					wanted++
				}
			}
			for _, entry := range oneOrMore(field(listing.root, "projects")) {
				use(func(m *member) bool { return m.own.name == textOf(field(entry, "name")) })
			}
		}
	}
	root.incomplete = root.incomplete || installed < wanted
	for _, m := range used[1:] {
		root.unread = root.unread || m.unread
		root.packages = root.packages.with(m.own)
	}
}

func (p *planner) findTarget(root *member) {
	for _, profiles := range root.documents(roleProfiles) {
		c := newContext(root.scope, p, nil)
		_ = c.Within(func() { root.target = c.targetIn(profiles) }) // one that is cut off says nothing
	}
	root.target.name = cmp.Or(root.target.name, "dev")
	if root.target.schema == "" {
		root.target.schema = cmp.Or(p.schemaInCatalog(root), assumedSchema)
	}
	if root.foreign = root.target.adapter; root.foreign == "postgres" {
		root.foreign = ""
	} else if root.foreign == "" && looksForeign(root.files) {
		root.foreign = "another database than PostgreSQL"
	}
}

// schemaInCatalog works back from where a model was built to the target's schema.
func (p *planner) schemaInCatalog(root *member) string {
	if root.catalog == nil {
		return ""
	}
	const unknown = "\x01"
	root.target.schema = unknown
	for _, f := range root.files {
		for _, n := range p.nodesIn(root, f) {
			if suffix, follows := strings.CutPrefix(n.schema, unknown); follows {
				if schema, fits := strings.CutSuffix(root.catalog.Nodes[n.id].Metadata.Schema, suffix); fits && schema != "" {
					return schema
				}
			}
		}
	}
	return ""
}

// nodesOf returns those of each file. A node that is disabled gives its names up to one that is not.
func (p *planner) nodesOf(m *member) []list[node] {
	each := make([][]node, len(m.files))
	p.recalling(m, func() {
		for i, f := range m.files {
			each[i] = p.nodesIn(m, f)
		}
	})
	names, relations := make(map[string]string, len(m.named)), make(map[facts.Name]bool, len(m.named))
	for _, disabled := range []bool{false, true} {
		for i, nodes := range each {
			for j := range nodes {
				if n := &nodes[j]; n.disabled == disabled && !m.files[i].Guest {
					key := n.key()
					if n.rival, n.unbuilt = names[key], n.materialized == "ephemeral" || disabled && relations[n.relation()]; n.rival == "" {
						names[key] = m.files[i].Path
					}
					if n.kind != "source" {
						relations[n.relation()] = true
					}
				}
			}
		}
	}
	lists := make([]list[node], len(each))
	for i, nodes := range each {
		for _, n := range nodes {
			lists[i] = lists[i].with(n)
		}
	}
	return lists
}
