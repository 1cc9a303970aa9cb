package analysis

// lists maps keys to lists. Most scripts have a key or two, and Go's smallest map has room for eight.
// The zero value is empty.
type lists[K comparable, V any] struct {
	entries []list[K, V]
	// places indexes the entries, once there are many.
	places map[K]int
}

type list[K comparable, V any] struct {
	key   K
	value []V
}

const fewLists = 8

func (l *lists[K, V]) find(key K) (place int, found bool) {
	if l.places != nil {
		place, found = l.places[key]
		return place, found
	}
	for i := range l.entries {
		if l.entries[i].key == key {
			return i, true
		}
	}
	return 0, false
}

func (l *lists[K, V]) get(key K) []V {
	if i, found := l.find(key); found {
		return l.entries[i].value
	}
	return nil
}

func (l *lists[K, V]) add(key K, value V) {
	if i, found := l.find(key); found {
		l.entries[i].value = append(l.entries[i].value, value)
		return
	}
	l.entries = append(l.entries, list[K, V]{key, []V{value}})
	if l.places == nil && len(l.entries) > fewLists {
		l.places = map[K]int{}
	}
	for i := len(l.places); l.places != nil && i < len(l.entries); i++ {
		l.places[l.entries[i].key] = i
	}
}
