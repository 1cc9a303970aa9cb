package analysis

import (
	"slices"
	"sort"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
)

// declarations lists what each file announces, under every pattern that
// matches it, in the order of paths and then steps.
type declarations map[scopedName][]declared

type declared struct {
	outline *facts.Asset
	file    *member
	step    int
	// passing means that the step is undone later, so only its own file may know of it.
	passing bool
	// These repeat what file says of its sequence, which spares each look-up two trips to memory.
	migrated bool
	sequence *sequence
}

func patternsOf(name facts.Name) []facts.Name {
	if name.Space != facts.Relation && name.Space != facts.Routine {
		return []facts.Name{name}
	}
	anySchema, anyLocal := name, name
	anySchema.Schema, anyLocal.Local = plugin.Any, plugin.Any
	return []facts.Name{name, anySchema, anyLocal}
}

// add enters a file's declarations, and returns those that last.
func (all declarations) add(file *member) []plugin.Declaration {
	return all.each(file, func(key scopedName, entry declared) {
		_, end := rangeOf(all[key], file.Path)
		all[key] = slices.Insert(all[key], end, entry)
	})
}

// remove undoes add.
func (all declarations) remove(file *member) []plugin.Declaration {
	return all.each(file, func(key scopedName, _ declared) {
		start, end := rangeOf(all[key], file.Path)
		if all[key] = slices.Delete(all[key], start, end); len(all[key]) == 0 {
			delete(all, key)
		}
	})
}

func (declarations) each(file *member, visit func(scopedName, declared)) (visited []plugin.Declaration) {
	if file.Guest {
		return nil
	}
	for i, step := range file.steps {
		for _, declaration := range step.Declares {
			for _, pattern := range patternsOf(declaration.Name) {
				visit(scoped(file.sequence.database, pattern), declared{declaration.Outline, file, i, step.Until != 0, file.sequence.history, file.sequence})
			}
		}
		if step.Until == 0 {
			visited = append(visited, step.Declares...)
		}
	}
	return visited
}

func rangeOf(list []declared, path string) (start, end int) {
	start = sort.Search(len(list), func(i int) bool { return list[i].file.Path >= path })
	end = sort.Search(len(list), func(i int) bool { return list[i].file.Path > path })
	return start, end
}
