package analysis

import (
	"maps"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
)

// DefaultDatabase is the name of the only database in a workspace that has one.
const DefaultDatabase = "default"

// plan gives each file a database and a sequence: its history's, or one of its own.
func (u *update) plan() {
	paths := slices.Sorted(maps.Keys(u.files))
	histories := u.findHistories(paths)
	databaseOf := func(history plugin.History) string {
		if len(histories) == 1 {
			return DefaultDatabase
		}
		return history.Folder
	}

	previous := u.histories
	u.histories = map[string]*sequence{}
	replayed := map[*member]bool{}
	for _, history := range histories {
		database := databaseOf(history)
		s := previous[database]
		if s == nil {
			s = &sequence{database: database, history: true}
		}
		u.histories[database] = s
		files := make([]*member, len(history.Files))
		for rank, name := range history.Files {
			file := u.files[name]
			files[rank], replayed[file] = file, true
			if file.sequence != s {
				u.unplace(file)
				u.place(file, s)
			}
			if file.rank != rank {
				file.rank, file.stale = rank, true
				u.invalidate(s)
			}
		}
		s.files = files
	}

	for _, name := range paths {
		file := u.files[name]
		if replayed[file] {
			continue
		}
		database, best := DefaultDatabase, -1
		for _, history := range histories {
			if shared := sharedFolders(path.Dir(name), history.Folder); shared > best {
				database, best = databaseOf(history), shared
			}
		}
		if s := file.sequence; s == nil || s.history || s.database != database {
			u.unplace(file)
			file.rank = 0
			u.place(file, &sequence{database: database, files: []*member{file}})
		}
	}
}

func (u *update) findHistories(paths []string) []plugin.History {
	var histories []plugin.History
	for _, owner := range u.plugins {
		var outlines []plugin.Outline
		for _, name := range paths {
			if file := u.files[name]; file.Plugin == owner && !file.Guest {
				outlines = append(outlines, plugin.Outline{Path: name, Traits: file.traits()})
			}
		}
		histories = append(histories, owner.Plan(outlines)...)
	}
	return histories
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
