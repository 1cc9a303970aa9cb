package analysis

import (
	"hash/maphash"
	"iter"
	"maps"
)

// table is a map that is cheap to copy: copies share each shard until one of
// them writes to it. The zero table is empty.
type table[K comparable, V any] struct {
	shards [512]*shard[K, V]
	// owner marks the shards that this copy made, and so may change in place.
	owner *byte
}

type shard[K comparable, V any] struct {
	entries map[K]V
	owner   *byte
}

var tableSeed = maphash.MakeSeed()

func (t *table[K, V]) slot(key K) **shard[K, V] {
	return &t.shards[maphash.Comparable(tableSeed, key)%uint64(len(t.shards))]
}

func (s *shard[K, V]) content() map[K]V {
	if s == nil {
		return nil
	}
	return s.entries
}

func (t *table[K, V]) get(key K) V { return (*t.slot(key)).content()[key] }

// fork returns a copy that can be changed without touching t.
func (t *table[K, V]) fork() table[K, V] { return table[K, V]{t.shards, new(byte)} }

func (t *table[K, V]) writable(key K) map[K]V {
	slot := t.slot(key)
	if *slot == nil {
		*slot = &shard[K, V]{map[K]V{}, t.owner}
	} else if (*slot).owner != t.owner {
		*slot = &shard[K, V]{maps.Clone((*slot).entries), t.owner}
	}
	return (*slot).entries
}

func (t *table[K, V]) set(key K, value V) { t.writable(key)[key] = value }

func (t *table[K, V]) delete(key K) { delete(t.writable(key), key) }

// keysNotShared yields, perhaps twice, every key whose value may differ in other.
func (t *table[K, V]) keysNotShared(other *table[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) {
		for i, mine := range t.shards {
			if mine == other.shards[i] {
				continue
			}
			for _, entries := range []map[K]V{mine.content(), other.shards[i].content()} {
				for key := range entries {
					if !yield(key) {
						return
					}
				}
			}
		}
	}
}

func (t *table[K, V]) all() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, s := range t.shards {
			for key, value := range s.content() {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

func (t *table[K, V]) values() iter.Seq[V] {
	return func(yield func(V) bool) {
		t.all()(func(_ K, value V) bool { return yield(value) })
	}
}
