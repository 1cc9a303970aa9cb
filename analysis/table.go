package analysis

import (
	"hash/maphash"
	"iter"
	"slices"
)

// table is a map that is cheap to copy: copies share each branch and each shard until one of
// them writes to it. The zero table is empty.
type table[K comparable, V any] struct {
	branches [shardCount / branchShards]*branch[K, V]
	// owner marks the parts that this copy made, and so may change in place.
	owner *byte
}

const shardCount, branchShards = 2048, 32

type branch[K comparable, V any] struct {
	shards [branchShards]*shard[K, V]
	owner  *byte
}

// shard is searched by its keys' hashes. A Go map would hash each again, and take ten times the room for a key or two.
type shard[K comparable, V any] struct {
	hashes  []uint32
	entries []tableEntry[K, V]
	owner   *byte
}

type tableEntry[K comparable, V any] struct {
	key   K
	value V
}

var tableSeed = maphash.MakeSeed()

func locate[K comparable](key K) (shard uint, hash uint32) {
	sum := maphash.Comparable(tableSeed, key)
	return uint(sum % shardCount), uint32(sum >> 32)
}

// shard returns nil for one that was never written.
func (t *table[K, V]) shard(i uint) *shard[K, V] {
	if b := t.branches[i/branchShards]; b != nil {
		return b.shards[i%branchShards]
	}
	return nil
}

func (s *shard[K, V]) content() []tableEntry[K, V] {
	if s == nil {
		return nil
	}
	return s.entries
}

// find returns -1 for a key that is not there.
func (s *shard[K, V]) find(key K, hash uint32) int {
	if s == nil {
		return -1
	}
	for i, other := range s.hashes {
		if other == hash && s.entries[i].key == key {
			return i
		}
	}
	return -1
}

func (t *table[K, V]) get(key K) (value V) {
	place, hash := locate(key)
	s := t.shard(place)
	if i := s.find(key, hash); i >= 0 {
		return s.entries[i].value
	}
	return value
}

// fork returns a copy that can be changed without touching t.
func (t *table[K, V]) fork() table[K, V] { return table[K, V]{t.branches, new(byte)} }

func (t *table[K, V]) writable(i uint) *shard[K, V] {
	stem := &t.branches[i/branchShards]
	if *stem == nil {
		*stem = &branch[K, V]{owner: t.owner}
	} else if (*stem).owner != t.owner {
		*stem = &branch[K, V]{(*stem).shards, t.owner}
	}
	slot := &(*stem).shards[i%branchShards]
	if *slot == nil {
		*slot = &shard[K, V]{owner: t.owner}
	} else if (*slot).owner != t.owner {
		*slot = &shard[K, V]{slices.Clone((*slot).hashes), slices.Clone((*slot).entries), t.owner}
	}
	return *slot
}

// at returns where a key's value is kept, until the next change. A new key has the zero value.
func (t *table[K, V]) at(key K) *V {
	place, hash := locate(key)
	s := t.writable(place)
	i := s.find(key, hash)
	if i < 0 {
		i, s.hashes, s.entries = len(s.hashes), append(s.hashes, hash), append(s.entries, tableEntry[K, V]{key: key})
	}
	return &s.entries[i].value
}

func (t *table[K, V]) set(key K, value V) { *t.at(key) = value }

func (t *table[K, V]) delete(key K) {
	place, hash := locate(key)
	if i := t.shard(place).find(key, hash); i >= 0 {
		s := t.writable(place)
		s.hashes, s.entries = slices.Delete(s.hashes, i, i+1), slices.Delete(s.entries, i, i+1)
	}
}

// keysNotShared yields, perhaps twice, every key whose value may differ in other.
func (t *table[K, V]) keysNotShared(other *table[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) {
		for i := range uint(shardCount) {
			mine, theirs := t.shard(i), other.shard(i)
			if mine == theirs {
				continue
			}
			for _, entry := range slices.Concat(mine.content(), theirs.content()) {
				if !yield(entry.key) {
					return
				}
			}
		}
	}
}

func (t *table[K, V]) all() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := range uint(shardCount) {
			for _, entry := range t.shard(i).content() {
				if !yield(entry.key, entry.value) {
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
