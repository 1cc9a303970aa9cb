package analysis

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"sort"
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

// roster is all the files, by path.
type roster []*member

func (r roster) place(path string) int {
	return sort.Search(len(r), func(i int) bool { return r[i].Path >= path })
}

// plan gives each file a database and a sequence: its history's, or its script's.
func (u *update) plan() {
	files := roster(sortedByName(slices.AppendSeq(make([]*member, 0, len(u.files)), maps.Values(u.files)), func(m *member) string { return m.Path }, nil))
	placements, order := u.placements(files)

	previous := u.histories
	u.histories = map[string]*sequence{}
	scripts := make([]*sequence, len(files)) // by their outermost files
	for i, file := range files {
		wanted := placements[i]
		var s *sequence
		if wanted.script == "" {
			s = cmp.Or(u.histories[wanted.database], previous[wanted.database], &sequence{database: wanted.database, history: true})
			u.histories[wanted.database] = s
		} else {
			if wanted.script != file.Path {
				i = files.place(wanted.script)
			}
			if scripts[i] == nil {
				scripts[i] = scriptOf(files[i], wanted.database)
			}
			s = scripts[i]
		}
		if file.sequence != s || file.placement != wanted {
			u.unplace(file)
			u.place(file, s, wanted)
		}
	}
	for database, s := range u.histories {
		if !slices.Equal(s.roots, order[database]) {
			s.roots = order[database]
			u.invalidate(s)
		}
	}
}

// scriptOf returns the sequence that has a file as its outermost, which is a new one if the file had another place.
func scriptOf(root *member, database string) *sequence {
	s := root.sequence
	if s == nil || s.script != root.Path || s.database != database {
		s = &sequence{database: database, script: root.Path}
	}
	s.roots = []*member{root}
	return s
}

// placements combines the plugins' plans with the settings. It also returns the files that each database replays.
func (u *update) placements(files roster) ([]placement, map[string][]*member) {
	placed, taken, order := make([]placement, len(files)), make([]bool, len(files)), map[string][]*member{}
	replay := func(name, database, layout string) {
		if i := files.place(name); !taken[i] {
			placed[i], taken[i], order[database] = placement{database: database, layout: layout}, true, append(order[database], files[i])
		}
	}
	fallback := config.Database{Name: DefaultDatabase, Order: u.config.Order}
	databaseOf := func(name string) *config.Database { return cmp.Or(u.config.DatabaseOf(name), &fallback) }

	var listed []string
	for _, file := range files {
		if databaseOf(file.Path).Order.Index(file.Path) >= 0 && !file.Guest {
			listed = append(listed, file.Path)
		}
	}
	slices.SortStableFunc(listed, func(a, b string) int {
		return cmp.Or(databaseOf(a).Order.Index(a)-databaseOf(b).Order.Index(b), plugin.CompareNaturally(a, b))
	})
	for _, name := range listed {
		replay(name, databaseOf(name).Name, "the order in "+config.FileName)
	}

	plan := u.pluginPlans(files)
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

	var settle func(i int) placement
	settle = func(i int) placement {
		if taken[i] {
			return placed[i]
		}
		name := files[i].Path
		found := placement{database: databaseOf(name).Name, script: name}
		if includer, included := plan.Included[name]; included {
			found = settle(files.place(includer.Path))
			found.includer = includer
		} else if databaseOf(name) == &fallback {
			best := -1
			for _, history := range inferred {
				if shared := sharedFolders(path.Dir(name), history.Folder); shared > best {
					found.database, best = nameOf(history), shared
				}
			}
		}
		placed[i], taken[i] = found, true
		return found
	}
	for i, file := range files {
		settle(i)
		placed[i].setting = plan.Settings[file.Path]
	}
	return placed, order
}

func (u *update) pluginPlans(files roster) plugin.Plan {
	counts := map[plugin.Plugin]int{}
	for _, file := range files {
		counts[file.Plugin]++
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
