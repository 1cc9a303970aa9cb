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
	shards [branchShards]shard[K, V]
	owner  *byte
}

// shard is a hash table with linear probing, so that a look-up mostly takes one trip to memory. A Go map
// would hash each key again, and take ten times the room for a key or two. Unless it has no slots, one is free.
type shard[K comparable, V any] struct {
	slots []slot[K, V]
	count int
	owner *byte
}

type slot[K comparable, V any] struct {
	hash  uint32 // 0 if it is free
	key   K
	value V
}

var tableSeed = maphash.MakeSeed()

func locate[K comparable](key K) (shard uint, hash uint32) {
	sum := maphash.Comparable(tableSeed, key)
	return uint(sum % shardCount), uint32(sum>>32) | 1
}

func (t *table[K, V]) slots(shard uint) []slot[K, V] {
	if b := t.branches[shard/branchShards]; b != nil {
		return b.shards[shard%branchShards].slots
	}
	return nil
}

// home returns the first slot that a hash is sought in.
func home(hash uint32, slots int) int { return int(uint64(hash) * uint64(slots) >> 32) }

// probe returns the slot of a key, or else the free one that it would get.
func probe[K comparable, V any](slots []slot[K, V], key K, hash uint32) int {
	for i := home(hash, len(slots)); ; i++ {
		if i == len(slots) {
			i = 0
		}
		if at := &slots[i]; at.hash == 0 || at.hash == hash && at.key == key {
			return i
		}
	}
}

func (t *table[K, V]) get(key K) (value V) {
	place, hash := locate(key)
	if slots := t.slots(place); slots != nil {
		value = slots[probe(slots, key, hash)].value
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
	s := &(*stem).shards[i%branchShards]
	if s.owner != t.owner {
		s.slots, s.owner = slices.Clone(s.slots), t.owner
	}
	return s
}

// at returns where a key's value is kept, until the next change. A new key has the zero value.
func (t *table[K, V]) at(key K) *V {
	place, hash := locate(key)
	s := t.writable(place)
	if 4*(s.count+1) > 3*len(s.slots) {
		s.grow()
	}
	at := &s.slots[probe(s.slots, key, hash)]
	if at.hash == 0 {
		at.hash, at.key, s.count = hash, key, s.count+1
	}
	return &at.value
}

func (s *shard[K, V]) grow() {
	old := s.slots
	s.slots = make([]slot[K, V], max(2, 2*len(old)))
	for _, moved := range old {
		if moved.hash != 0 {
			s.slots[probe(s.slots, moved.key, moved.hash)] = moved
		}
	}
}

func (t *table[K, V]) set(key K, value V) { *t.at(key) = value }

func (t *table[K, V]) delete(key K) {
	place, hash := locate(key)
	if slots := t.slots(place); slots == nil || slots[probe(slots, key, hash)].hash == 0 {
		return
	}
	s := t.writable(place)
	i := probe(s.slots, key, hash)
	s.slots[i], s.count = slot[K, V]{}, s.count-1
	// Those that follow may have been put past it.
	for i = (i + 1) % len(s.slots); s.slots[i].hash != 0; i = (i + 1) % len(s.slots) {
		moved := s.slots[i]
		s.slots[i] = slot[K, V]{}
		s.slots[probe(s.slots, moved.key, moved.hash)] = moved
	}
}

// sameSlots reports whether two copies still share a shard.
func sameSlots[K comparable, V any](a, b []slot[K, V]) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}

// keysNotShared yields, perhaps twice, every key whose value may differ in other.
func (t *table[K, V]) keysNotShared(other *table[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) {
		for i := range uint(shardCount) {
			mine, theirs := t.slots(i), other.slots(i)
			if sameSlots(mine, theirs) {
				continue
			}
			for _, at := range slices.Concat(mine, theirs) {
				if at.hash != 0 && !yield(at.key) {
					return
				}
			}
		}
	}
}

func (t *table[K, V]) all() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for i := range uint(shardCount) {
			for _, at := range t.slots(i) {
				if at.hash != 0 && !yield(at.key, at.value) {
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
