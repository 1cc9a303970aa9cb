package sql

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql"
)

// planner works out how a workspace's SQL files relate.
type planner struct {
	ordered  []plugin.Outline
	files    map[string]plugin.Outline
	plan     plugin.Plan
	settings map[string]setting
	// replayed holds the files of histories, and declaredNative those that a tool's settings say are for PostgreSQL.
	replayed, declaredNative map[string]bool
	// heeded holds the files of which the plan may rest on any trait.
	heeded map[string]bool
}

// Plan implements plugin.Plugin.
func (Plugin) Plan(files []plugin.Outline) plugin.Plan {
	p := planner{
		ordered: files, files: make(map[string]plugin.Outline, len(files)), settings: map[string]setting{},
		replayed: map[string]bool{}, declaredNative: map[string]bool{}, heeded: map[string]bool{},
		plan: plugin.Plan{Included: map[string]plugin.Includer{}, Settings: map[string]plugin.Setting{}},
	}
	for _, file := range files {
		if p.files[file.Path] = file; file.SearchPath != nil && isSQL(file.Path) {
			p.change(file.Path, func(s *setting) { s.fallback = pgsql.NewSearchPath(file.SearchPath) })
		}
		if file.Accepted && isSQL(file.Path) {
			p.change(file.Path, func(s *setting) { s.accepted = true })
		}
	}
	for _, file := range files {
		if text, isTool := file.Traits.(toolFile); isTool && !file.Guest && isSqitchPlan(file.Path) {
			p.planSqitch(file.Path, string(text))
		} else if isTool && !file.Guest {
			p.planSQLC(file.Path, string(text))
		}
	}
	p.planMigrations()
	p.planDialects()
	p.planIncludes()
	for file, found := range p.settings {
		p.plan.Settings[file] = found
	}
	p.plan.Survives = survival(p.heeded)
	return p.plan
}

// survival spares a new plan each time that typing breaks or mends a script's CREATE.
func survival(heeded map[string]bool) func(string, plugin.Traits, plugin.Traits) bool {
	return func(file string, before, after plugin.Traits) bool {
		was, wasSQL := before.(traits)
		is, isSQL := after.(traits)
		return wasSQL && isSQL && !heeded[file] && was.flow == is.flow && was.foreign == "" && is.foreign == ""
	}
}

func (p *planner) heed(files ...string) {
	for _, file := range files {
		p.heeded[file] = true
	}
}

func (p *planner) traitsOf(file string) traits {
	found, _ := p.files[file].Traits.(traits)
	return found
}

func (p *planner) change(file string, edit func(*setting)) {
	changed := p.settings[file]
	edit(&changed)
	p.settings[file] = changed
}

// replay adds a history, unless its files are for another database.
func (p *planner) replay(history plugin.History) {
	history.Files = slices.DeleteFunc(history.Files, func(file string) bool { return p.settings[file].dialect != "" || p.replayed[file] })
	if len(history.Files) == 0 {
		return
	}
	if dialect := p.dialectOf(history.Folder, history.Files); dialect != "" && !p.declaredNative[history.Files[0]] {
		excludes := []string{history.Folder}
		if history.Folder == "." {
			excludes = history.Files
		}
		p.setAside(dialect, history.Files, excludes)
		return
	}
	for _, file := range history.Files {
		p.replayed[file] = true
	}
	p.plan.Histories = append(p.plan.Histories, history)
}

func (p *planner) planMigrations() {
	folders := map[string][]migration{}
	// cousins holds, for each folder, the files in its subfolders.
	cousins := map[string][]string{}
	for _, file := range p.ordered {
		if file.Guest || !isSQL(file.Path) {
			continue
		}
		if m, ok := asMigration(file); ok {
			folders[m.folder] = append(folders[m.folder], m)
		}
		above := path.Dir(path.Dir(file.Path))
		cousins[above] = append(cousins[above], file.Path)
	}
	definers := map[string]int{}
	mergeFlywayFolders(folders)
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		members := folders[folder]
		slices.SortFunc(members, compareMigrations)
		history := plugin.History{Folder: folder}
		defines, alters := false, false
		for _, m := range members {
			defines, alters = defines || p.traitsOf(m.Path).defines, alters || p.traitsOf(m.Path).alters
			history.Layout, history.Files = cmp.Or(history.Layout, m.tool), append(history.Files, m.Path)
		}
		// Numbered files that only create things, as in tables/ beside views/, are
		// parts of one schema and not the history of a database.
		above := path.Dir(folder)
		if _, counted := definers[above]; !counted && history.Layout == "" {
			definers[above] = p.definingFolders(cousins[above])
		}
		oneOfSeveral := history.Layout == "" && definers[above] > 1
		p.heed(history.Files...)
		for _, m := range members { // with no tool to run each once, a file with no DDL is a query or a load
			if found := p.traitsOf(m.Path); history.Layout == "" && !found.defines && !found.alters {
				p.change(m.Path, func(s *setting) { s.repeats = true })
			}
		}
		if history.Layout = cmp.Or(history.Layout, "numbered files"); alters || defines && !oneOfSeveral {
			p.replay(history)
		}
	}
}

// definingFolders counts the folders in which one of some files creates a relation.
func (p *planner) definingFolders(files []string) int {
	folders := map[string]bool{}
	for _, file := range files {
		if p.heed(file); p.traitsOf(file).defines {
			folders[path.Dir(file)] = true
		}
	}
	return len(folders)
}

func isSqitchPlan(file string) bool { return path.Base(file) == "sqitch.plan" }

// planSqitch replays each change's deploy script, and checks its verify and revert scripts right after it.
func (p *planner) planSqitch(file, text string) {
	var entries []string // changes, and tags with their @
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 && !strings.ContainsAny(words[0][:1], "%#") {
			name, _, _ := strings.Cut(strings.TrimPrefix(words[0], "+"), "[")
			entries = append(entries, name)
		}
	}
	history := plugin.History{Folder: path.Dir(file), Layout: "Sqitch"}
	for i, change := range entries {
		names := []string{change}
		// A change that is reworked later keeps its old scripts under a tag from in between.
		if again := slices.Index(entries[i+1:], change); again >= 0 {
			names = nil
			for _, tag := range entries[i+1 : i+1+again] {
				if strings.HasPrefix(tag, "@") {
					names = append(names, change+tag)
				}
			}
		}
		for _, kind := range []string{"deploy", "verify", "revert"} {
			for _, name := range names {
				script := path.Join(history.Folder, kind, name+".sql")
				if found, known := p.files[script]; known && !found.Guest && !slices.Contains(history.Files, script) {
					history.Files = append(history.Files, script)
					if kind != "deploy" {
						p.change(script, func(s *setting) { s.undo = true })
					}
				}
			}
		}
	}
	p.replay(history)
}
