package analysis

import "slices"

// index leads from a key to the sorted paths of the files that post it. Keys
// that are often sought and seldom there have a table of their own, which is
// small enough to stay in the processor's cache.
type index struct{ common, rare table[indexKey, []string] }

func (x *index) of(key indexKey) *table[indexKey, []string] {
	if external := key.kind == mentions && key.value != "" && key.value[0] == 0; external || key.kind == mayUse || key.kind == breaks {
		return &x.rare
	}
	return &x.common
}

func (x *index) get(key indexKey) []string { return x.of(key).get(key) }

// values returns what is posted under one kind of key, in no order.
func (x *index) values(kind indexKind) (values []string) {
	for _, part := range []*table[indexKey, []string]{&x.common, &x.rare} {
		for key := range part.all() {
			if key.kind == kind {
				values = append(values, key.value)
			}
		}
	}
	return values
}

func (x *index) fork() index { return index{x.common.fork(), x.rare.fork()} }

// indexEdits gathers changes by key, so that a long list of paths is copied
// once per update. A delta is +1 for a path that joins, -1 for one that leaves,
// and 0 for one that stays although its file changed.
type indexEdits map[indexKey][]pathEdit

type pathEdit struct {
	path  string
	delta int
}

func (edits indexEdits) note(before, after *File) {
	for delta, file := range []*File{before, after} {
		if file == nil {
			continue
		}
		for i, p := range file.postings {
			if i > 0 && file.postings[i-1].indexKey == p.indexKey {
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

// apply changes the index.
func (edits indexEdits) apply(index *index) {
	for key, list := range edits {
		if !slices.ContainsFunc(list, func(edit pathEdit) bool { return edit.delta != 0 }) {
			continue
		}
		before := index.get(key)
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
			index.of(key).delete(key)
		} else {
			index.of(key).set(key, paths)
		}
	}
}

// touched returns the values of all the keys concerned.
func (edits indexEdits) touched() map[string]struct{} {
	values := make(map[string]struct{}, len(edits))
	for key := range edits {
		values[key.value] = struct{}{}
	}
	return values
}
