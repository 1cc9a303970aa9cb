package analysis

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTableAgreesWithAMapAndLeavesItsForksAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	const keys = 40 * shardCount
	var current table[int, int]
	model := map[int]int{}
	for round := range 8 {
		before, modelBefore := current, maps.Clone(model)
		current = current.fork()
		for range keys >> (round % 4 * 3) {
			if key := random.IntN(keys); random.IntN(3) < round%3 {
				current.delete(key)
				delete(model, key)
			} else {
				model[key] = 1 + random.IntN(9)
				current.set(key, model[key])
			}
		}
		if !maps.Equal(maps.Collect(current.all()), model) || !maps.Equal(maps.Collect(before.all()), modelBefore) {
			t.Fatalf("round %d: the contents differ", round)
		}
		unshared := slices.Sorted(current.keysNotShared(&before))
		for key := range keys {
			if got := current.get(key); got != model[key] {
				t.Fatalf("round %d: key %d has %d, want %d", round, key, got, model[key])
			}
			if _, listed := slices.BinarySearch(unshared, key); !listed && model[key] != modelBefore[key] {
				t.Fatalf("round %d: key %d changed, and is not listed", round, key)
			}
		}
	}
}
