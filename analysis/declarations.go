package analysis

import (
	"slices"
	"sort"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
)

// declarations lists what each file announces, under every pattern that
// matches it, in the order of paths and then steps.
type declarations struct {
	byName map[scopedName][]declared
	// schemas holds the patterns that match all of one schema, and locals those that match one name in any.
	schemas, locals map[scopedName]struct{}
}

func newDeclarations(size int) declarations {
	return declarations{make(map[scopedName][]declared, size), map[scopedName]struct{}{}, map[scopedName]struct{}{}}
}

type declared struct {
	outline *facts.Asset
	file    *member
	step    int
	// passing means that the step is undone later, so only its own file may know of it.
	passing bool
	yields  uint8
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
		list := all.byName[key]
		_, end := rangeOf(list, file.Path)
		if all.byName[key] = slices.Insert(list, end, entry); list == nil && key.name.Local == plugin.Any {
			all.schemas[key] = struct{}{}
		} else if list == nil && (key.name.Schema == plugin.Any || key.name.Space == facts.SinkTable) {
			all.locals[key] = struct{}{}
		}
	})
}

// remove undoes add.
func (all declarations) remove(file *member) []plugin.Declaration {
	return all.each(file, func(key scopedName, _ declared) {
		start, end := rangeOf(all.byName[key], file.Path)
		if all.byName[key] = slices.Delete(all.byName[key], start, end); len(all.byName[key]) == 0 {
			delete(all.byName, key)
			delete(all.schemas, key)
			delete(all.locals, key)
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
				visit(scoped(file.sequence.database, pattern), declared{declaration.Outline, file, i, step.Until != 0, step.Yields, file.sequence.history, file.sequence})
			}
		}
		if step.Until == 0 && visited == nil {
			visited = slices.Clip(step.Declares) // most files have one step, and need no copy
		} else if step.Until == 0 {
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
