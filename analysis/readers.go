package analysis

import (
	"iter"
	"slices"
)

// topic is something that an answer rests on: the declarations of a name or,
// if bound, what binding made of them.
type topic struct {
	scopedName
	bound bool
}

// readers holds, for each topic, the sequences that asked about it.
type readers map[topic]*audience

// audience is the readers of one topic. Most topics have too few to need a map.
type audience struct {
	topic topic
	few   [6]*sequence
	more  map[*sequence]struct{}
}

func (all readers) of(about topic) iter.Seq[*sequence] {
	return func(yield func(*sequence) bool) {
		a := all[about]
		if a == nil {
			return
		}
		for _, reader := range a.few {
			if reader != nil && !yield(reader) {
				return
			}
		}
		for reader := range a.more {
			if !yield(reader) {
				return
			}
		}
	}
}

func (all readers) add(about topic, reader *sequence) {
	a := all[about]
	if a == nil {
		a = &audience{topic: about}
		all[about] = a
	}
	if _, known := a.more[reader]; known || slices.Contains(a.few[:], reader) {
		return
	}
	if free := slices.Index(a.few[:], nil); free >= 0 {
		a.few[free] = reader
	} else if a.more == nil {
		a.more = map[*sequence]struct{}{reader: {}}
	} else {
		a.more[reader] = struct{}{}
	}
	reader.topics = append(reader.topics, a)
}

// forget takes a reader out of all its topics.
func (all readers) forget(reader *sequence) {
	for _, a := range reader.topics {
		if i := slices.Index(a.few[:], reader); i >= 0 {
			a.few[i] = nil
		}
		if delete(a.more, reader); len(a.more) == 0 && a.few == [len(a.few)]*sequence{} {
			delete(all, a.topic)
		}
	}
	reader.topics = reader.topics[:0]
}
