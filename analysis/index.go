package analysis

import "slices"

// index leads from a key to the sorted paths of the files that post it. Its
// parts can be brought up to date side by side.
type index [indexParts]table[indexKey, []string]

const (
	mentionsPart = iota
	effectsPart
	// rarePart has the keys that are often sought and seldom there. It is small enough to stay in the processor's cache.
	rarePart
	indexParts
)

func (key indexKey) part() int {
	switch external := key.kind == mentions && key.value != "" && key.value[0] == 0; {
	case external, key.kind == mayUse, key.kind == breaks:
		return rarePart
	case key.kind == mentions:
		return mentionsPart
	default:
		return effectsPart
	}
}

func (x *index) get(key indexKey) []string { return x[key.part()].get(key) }

// values returns what is posted under one kind of key, in no order.
func (x *index) values(kind indexKind) (values []string) {
	for part := range x {
		for key := range x[part].all() {
			if key.kind == kind {
				values = append(values, key.value)
			}
		}
	}
	return values
}

// replacement is a file before and after an update. Either may be nil.
type replacement [2]*File

// with returns the index after some replacements, and the edits that made each part.
func (x *index) with(replaced []replacement) (next index, edits [indexParts]indexEdits) {
	Parallel(indexParts, func(part int) {
		next[part], edits[part] = x[part].fork(), make(indexEdits, len(replaced))
		for _, files := range replaced {
			edits[part].note(files, part)
		}
		edits[part].apply(&next[part])
	})
	return next, edits
}

// indexEdits gathers changes by key, so that a long list of paths is copied
// once per update. A delta is +1 for a path that joins, -1 for one that leaves,
// and 0 for one that stays although its file changed.
type indexEdits map[indexKey][]pathEdit

type pathEdit struct {
	path  string
	delta int
}

func (edits indexEdits) note(files replacement, part int) {
	for delta, file := range files {
		if file == nil {
			continue
		}
		for i, p := range file.postings {
			if p.part() != part || i > 0 && file.postings[i-1].indexKey == p.indexKey {
				continue
			}
			list := edits[p.indexKey]
			if n := len(list); n > 0 && list[n-1].path == file.Path {
				list[n-1].delta = 0
			} else {
				edits[p.indexKey] = append(list, pathEdit{file.Path, 2*delta - 1})
			}
		}
	}
}

func (edits indexEdits) apply(part *table[indexKey, []string]) {
	for key, list := range edits {
		if !slices.ContainsFunc(list, func(edit pathEdit) bool { return edit.delta != 0 }) {
			continue
		}
		before := part.get(key)
		paths := append(make([]string, 0, len(before)+len(list)), before...)
		var leaving []string
		for _, edit := range list {
			if edit.delta > 0 {
				paths = append(paths, edit.path)
			} else if edit.delta < 0 {
				leaving = append(leaving, edit.path)
			}
		}
		slices.Sort(leaving)
		paths = slices.DeleteFunc(paths, func(path string) bool {
			_, leaves := slices.BinarySearch(leaving, path)
			return leaves
		})
		if slices.Sort(paths); len(paths) == 0 {
			part.delete(key)
		} else {
			part.set(key, paths)
		}
	}
}

// touchedValues returns the values of all the keys concerned.
func touchedValues(parts [indexParts]indexEdits) map[string]struct{} {
	values := map[string]struct{}{}
	for _, edits := range parts {
		for key := range edits {
			values[key.value] = struct{}{}
		}
	}
	return values
}
