package analysis

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/plugin"
)

// DefaultDatabase is the name of the only database in a workspace that has one.
const DefaultDatabase = "default"

// placement is where the plan puts a file.
type placement struct {
	database string
	// script is the file that includes it, directly or not, or else its own path. It is empty in a history.
	script   string
	includer plugin.Includer
	setting  plugin.Setting
	layout   string
}

// plan gives each file a database and a sequence: its history's, or its script's.
func (u *update) plan() {
	paths := sortedKeys(u.files)
	placements, order := u.placements(paths)

	previous := u.histories
	u.histories = map[string]*sequence{}
	scripts := make(map[string]*sequence, len(paths))
	for _, name := range paths {
		wanted, file := placements[name], u.files[name]
		s := scripts[wanted.script]
		if wanted.script == "" {
			s = cmp.Or(u.histories[wanted.database], previous[wanted.database], &sequence{database: wanted.database, history: true})
			u.histories[wanted.database] = s
		} else if s == nil {
			root := u.files[wanted.script]
			if s = root.sequence; s == nil || s.script != wanted.script || s.database != wanted.database {
				s = &sequence{database: wanted.database, script: wanted.script}
			}
			scripts[wanted.script], s.roots = s, []*member{root}
		}
		if file.sequence != s || file.placement != wanted {
			u.unplace(file)
			u.place(file, s, wanted)
		}
	}
	for database, s := range u.histories {
		roots := make([]*member, len(order[database]))
		for i, name := range order[database] {
			roots[i] = u.files[name]
		}
		if !slices.Equal(s.roots, roots) {
			s.roots = roots
			u.invalidate(s)
		}
	}
}

// placements combines the plugins' plans with the settings. It also returns the files that each database replays.
func (u *update) placements(paths []string) (map[string]placement, map[string][]string) {
	placed, order := make(map[string]placement, len(paths)), map[string][]string{}
	replay := func(name, database, layout string) {
		if _, taken := placed[name]; !taken {
			placed[name], order[database] = placement{database: database, layout: layout}, append(order[database], name)
		}
	}
	fallback := config.Database{Name: DefaultDatabase, Order: u.config.Order}
	databaseOf := func(name string) *config.Database { return cmp.Or(u.config.DatabaseOf(name), &fallback) }

	var listed []string
	for _, name := range paths {
		if databaseOf(name).Order.Index(name) >= 0 && !u.files[name].Guest {
			listed = append(listed, name)
		}
	}
	slices.SortStableFunc(listed, func(a, b string) int {
		return cmp.Or(databaseOf(a).Order.Index(a)-databaseOf(b).Order.Index(b), plugin.CompareNaturally(a, b))
	})
	for _, name := range listed {
		replay(name, databaseOf(name).Name, "the order in "+config.FileName)
	}

	plan := u.pluginPlans(paths)
	inferred := slices.DeleteFunc(slices.Clone(plan.Histories), func(h plugin.History) bool {
		return databaseOf(h.Files[0]) != &fallback || fallback.Order != nil
	})
	nameOf := func(history plugin.History) string {
		if len(inferred) <= 1 {
			return DefaultDatabase
		}
		return history.Folder
	}
	for _, history := range plan.Histories {
		for _, name := range history.Files {
			if database := databaseOf(name); database.Order == nil && database == &fallback {
				replay(name, nameOf(history), history.Layout)
			} else if database.Order == nil {
				replay(name, database.Name, history.Layout)
			}
		}
	}

	var settle func(name string) placement
	settle = func(name string) placement {
		if known, taken := placed[name]; taken {
			return known
		}
		found := placement{database: databaseOf(name).Name, script: name}
		if includer, included := plan.Included[name]; included {
			found = settle(includer.Path)
			found.includer = includer
		} else if databaseOf(name) == &fallback {
			best := -1
			for _, history := range inferred {
				if shared := sharedFolders(path.Dir(name), history.Folder); shared > best {
					found.database, best = nameOf(history), shared
				}
			}
		}
		placed[name] = found
		return found
	}
	for _, name := range paths {
		found := settle(name)
		found.setting = plan.Settings[name]
		placed[name] = found
	}
	return placed, order
}

func (u *update) pluginPlans(paths []string) plugin.Plan {
	files, counts := make([]*member, len(paths)), map[plugin.Plugin]int{}
	for i, name := range paths {
		files[i] = u.files[name]
		counts[files[i].Plugin]++
	}
	all := plugin.Plan{Settings: map[string]plugin.Setting{}, Included: map[string]plugin.Includer{}}
	for _, owner := range u.plugins {
		outlines := make([]plugin.Outline, 0, counts[owner])
		for _, file := range files {
			if file.Plugin == owner {
				outline := plugin.Outline{Path: file.Path, Traits: file.traits(), SearchPath: u.config.SearchPath, Guest: file.Guest}
				outline.Accepted = u.config.AcceptDynamicSQL.Index(file.Path) >= 0
				if database := u.config.DatabaseOf(file.Path); database != nil {
					if outline.Listed = true; database.SearchPath != nil {
						outline.SearchPath = database.SearchPath
					}
				}
				outlines = append(outlines, outline)
			}
		}
		plan := owner.Plan(outlines)
		u.survives[owner] = plan.Survives
		all.Histories = append(all.Histories, plan.Histories...)
		maps.Copy(all.Settings, plan.Settings)
		maps.Copy(all.Included, plan.Included)
	}
	return all
}

// sharedFolders counts the leading folders that two folder paths have in common.
func sharedFolders(a, b string) int {
	count := 0
	for a != "" && b != "" {
		var headA, headB string
		headA, a, _ = strings.Cut(a, "/")
		headB, b, _ = strings.Cut(b, "/")
		if headA != headB {
			break
		}
		count++
	}
	return count
}
