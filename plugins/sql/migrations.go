package sql

import (
	"cmp"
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
	// tool names the convention, if only a migration tool would name a file this way.
	tool string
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
	m := migration{Outline: file, folder: path.Dir(file.Path), label: stem(file.Path), tool: "Flyway"}
	switch lower := strings.ToLower(m.label); {
	case lower == "up" || lower == "down" || lower == "migration":
		m.folder, m.label, m.tool = path.Dir(m.folder), path.Base(m.folder), "Diesel"
		if lower == "migration" {
			m.tool = "Prisma"
		}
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
	switch {
	case m.label != full:
		m.tool = "golang-migrate"
	case strings.Contains(strings.ToLower(m.folder), "migrat"):
		m.tool = "numbered migrations"
	default:
		m.tool = ""
	}
	return m, true
}

func compareMigrations(a, b migration) int {
	compareNumbers := plugin.CompareNaturally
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

// mergeFlywayFolders joins the subfolders of one location, which Flyway scans
// as a whole. Subfolders whose versions clash are separate locations.
func mergeFlywayFolders(folders map[string][]migration) {
	locations := map[string][]string{}
	for folder, members := range folders {
		location := folder
		for location != "." && !strings.Contains(strings.ToLower(path.Base(location)), "migration") && !pathWord.MatchString(strings.ToLower(path.Base(location))) {
			location = path.Dir(location)
		}
		if location == "." { // with no name to go by, the outermost folder that has such files
			for above := folder; above != "."; above = path.Dir(above) {
				if folders[above] != nil && folders[above][0].tool == "Flyway" {
					location = above
				}
			}
		}
		if location != "." && members[0].tool == "Flyway" {
			locations[location] = append(locations[location], folder)
		}
	}
	for location, subfolders := range locations {
		var merged []migration
		owners, clash := map[string]string{}, false
		for _, folder := range subfolders {
			for _, m := range folders[folder] {
				version := strings.Join(m.version, ".")
				clash = clash || m.version != nil && cmp.Or(owners[version], folder) != folder
				owners[version], merged = folder, append(merged, m)
			}
		}
		if clash || !slices.Contains(subfolders, location) && folders[location] != nil {
			continue
		}
		for _, folder := range subfolders {
			delete(folders, folder)
		}
		folders[location] = merged
	}
}
