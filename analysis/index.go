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

// with returns the index after some replacements.
func (x *index) with(replaced []replacement) (next index) {
	Parallel(indexParts, func(part int) {
		next[part] = x[part].fork()
		// These are gathered by key, so that a long list of paths is copied once per update.
		leaving := map[indexKey][]string{}
		for _, files := range replaced {
			eachKeyOnlyOf(files[0], files[1], part, func(key indexKey) { leaving[key] = append(leaving[key], files[0].Path) })
		}
		for key, gone := range leaving {
			slices.Sort(gone)
			paths := slices.DeleteFunc(slices.Clone(x[part].get(key)), func(path string) bool {
				_, leaves := slices.BinarySearch(gone, path)
				return leaves
			})
			if len(paths) == 0 {
				next[part].delete(key)
			} else {
				next[part].set(key, paths)
			}
		}
		join(&next[part], &x[part], replaced, part)
	})
	return next
}

// join adds the paths that are new under each key to a fork of old.
func join(next, old *table[indexKey, []string], replaced []replacement, part int) {
	unsorted := map[indexKey]struct{}{}
	for _, files := range replaced {
		eachKeyOnlyOf(files[1], files[0], part, func(key indexKey) {
			paths, path := next.at(key), files[1].Path
			if count := len(*paths); count > 0 {
				if shared := old.get(key); len(shared) > 0 && &shared[0] == &(*paths)[0] {
					*paths = slices.Clip(shared)
				}
				if path < (*paths)[count-1] {
					unsorted[key] = struct{}{}
				}
			}
			*paths = append(*paths, path)
		})
	}
	for key := range unsorted {
		slices.Sort(next.get(key))
	}
}

// eachKeyOnlyOf visits the keys of one part that a file posts and its other version does not. Either may be nil.
func eachKeyOnlyOf(file, other *File, part int, visit func(indexKey)) {
	if file == nil {
		return
	}
	var others []posting
	if other != nil {
		others = other.postings
	}
	for i, p := range file.postings {
		if p.part() != part || !file.indexed(p.indexKey) || i > 0 && file.postings[i-1].indexKey == p.indexKey {
			continue
		}
		for len(others) > 0 && compareKeys(others[0].indexKey, p.indexKey) < 0 {
			others = others[1:]
		}
		if len(others) == 0 || others[0].indexKey != p.indexKey || !other.indexed(p.indexKey) {
			visit(p.indexKey)
		}
	}
}

// touchedValues returns the values of all the keys concerned.
func touchedValues(replaced []replacement) map[string]struct{} {
	values := map[string]struct{}{}
	for _, files := range replaced {
		for _, file := range files {
			for i := 0; file != nil && i < len(file.postings); i++ {
				values[file.postings[i].value] = struct{}{}
			}
		}
	}
	return values
}
