package sql

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
)

var (
	flywayName   = regexp.MustCompile(`^([VUB])(\d+(?:[._]\d+)*)__`)
	numberedName = regexp.MustCompile(`^(\d+(?:[-._]\d+)*)(?:[-._ ]|$)`)
)

// migration is a file's place in a folder that is replayed.
type migration struct {
	plugin.Outline
	folder  string
	version []string // numbers, without leading zeros
	textual bool     // the version compares as text
	label   string   // what an up file and its down file have in common
	// conventional means that only a migration tool would name a file this way.
	conventional bool
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func isUndo(file string) bool {
	name := strings.ToLower(stem(file))
	return name == "down" || strings.HasSuffix(name, ".down") || strings.HasPrefix(name, "u") && flywayName.MatchString(stem(file))
}

func isTeardown(file string) bool {
	name := strings.ToLower(stem(file))
	return strings.HasPrefix(name, "drop") || strings.HasPrefix(name, "teardown") || strings.HasPrefix(name, "uninstall")
}

func numbers(version string) (parts []string) {
	for _, part := range strings.FieldsFunc(version, func(r rune) bool { return r < '0' || r > '9' }) {
		parts = append(parts, strings.TrimLeft(part, "0"))
	}
	return parts
}

// asMigration reads a file's place from its name, or from its folder's.
func asMigration(file plugin.Outline) (migration, bool) {
	m := migration{Outline: file, folder: path.Dir(file.Path), label: stem(file.Path), conventional: true}
	switch lower := strings.ToLower(m.label); {
	case lower == "up" || lower == "down" || lower == "migration": // Diesel and Prisma
		m.folder, m.label = path.Dir(m.folder), path.Base(m.folder)
		version, _, _ := strings.Cut(m.label, "_")
		// Diesel drops the dashes, and compares what is left as text.
		m.version, m.textual = []string{strings.ReplaceAll(version, "-", "")}, strings.Contains(version, "-")
		if !m.textual {
			m.version = numbers(version)
		}
		return m, numberedName.MatchString(m.label)
	case strings.HasPrefix(m.label, "R__"): // Flyway runs repeatable migrations last
		return m, true
	case m.label == "" || !strings.ContainsAny(m.label[:1], "VUB0123456789"):
		return m, false
	}
	if match := flywayName.FindStringSubmatch(m.label); match != nil {
		m.version, m.label = numbers(match[2]), ""
		return m, true
	}
	match := numberedName.FindStringSubmatch(m.label)
	if match == nil {
		return m, false
	}
	full := m.label
	m.version, m.label = numbers(match[1]), strings.TrimSuffix(strings.TrimSuffix(full, ".up"), ".down")
	m.conventional = m.label != full || strings.Contains(strings.ToLower(m.folder), "migrat")
	return m, true
}

func compareMigrations(a, b migration) int {
	compareNumbers := func(x, y string) int { return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)) }
	if a.textual || b.textual {
		compareNumbers = strings.Compare
	}
	last := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	return cmp.Or(
		last(a.version == nil)-last(b.version == nil),
		slices.CompareFunc(a.version, b.version, compareNumbers),
		strings.Compare(a.label, b.label),
		last(isUndo(a.Path))-last(isUndo(b.Path)),
		strings.Compare(a.Path, b.Path),
	)
}

// Plan implements plugin.Plugin.
func (Plugin) Plan(files []plugin.Outline) []plugin.History {
	folders := map[string][]migration{}
	// definers holds, for each folder, its subfolders that create relations.
	definers := map[string]map[string]bool{}
	for _, file := range files {
		if m, ok := asMigration(file); ok {
			folders[m.folder] = append(folders[m.folder], m)
		}
		if folder := path.Dir(file.Path); file.Traits&defines != 0 {
			if definers[path.Dir(folder)] == nil {
				definers[path.Dir(folder)] = map[string]bool{}
			}
			definers[path.Dir(folder)][folder] = true
		}
	}
	var histories []plugin.History
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		members := folders[folder]
		var traits plugin.Traits
		for _, m := range members {
			traits |= m.Traits
		}
		// Numbered files that only create things, as in tables/ beside views/, are
		// parts of one schema and not the history of a database.
		oneOfSeveral := len(definers[path.Dir(folder)]) > 1 && traits&alters == 0
		if traits == 0 || oneOfSeveral && !slices.ContainsFunc(members, func(m migration) bool { return m.conventional }) {
			continue
		}
		slices.SortFunc(members, compareMigrations)
		history := plugin.History{Folder: folder}
		for _, m := range members {
			history.Files = append(history.Files, m.Path)
		}
		histories = append(histories, history)
	}
	return histories
}
