package tree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

const cellBytes = 12

var order = binary.LittleEndian

func appendCells(buffer []byte, cells []cell) []byte {
	buffer = slices.Grow(buffer, len(cells)*cellBytes)
	for _, c := range cells {
		buffer = order.AppendUint32(buffer, uint32(c.kind)|uint32(c.field)<<16)
		buffer = order.AppendUint64(buffer, uint64(uint32(c.a))|uint64(uint32(c.b))<<32)
	}
	return buffer
}

func readCells(data []byte) []cell {
	cells := make([]cell, len(data)/cellBytes)
	for i := range cells {
		cells[i] = cell{
			Kind(order.Uint16(data)), Field(order.Uint16(data[2:])),
			int32(order.Uint32(data[4:])), int32(order.Uint32(data[8:])),
		}
		data = data[cellBytes:]
	}
	return cells
}

// Append serialises the tree onto buffer, without waking it.
func (t *Tree) Append(buffer []byte) []byte {
	head := len(buffer)
	buffer = order.AppendUint32(order.AppendUint32(buffer, 0), uint32(len(t.strings)))
	if cells := t.awake.Load(); cells != nil {
		buffer = appendCells(buffer, *cells)
	} else {
		buffer = t.appendPacked(buffer)
	}
	order.PutUint32(buffer[head:], uint32((len(buffer)-head-8)/cellBytes))
	return append(buffer, t.strings...)
}

var errTruncated = errors.New("truncated parse tree")

// Read restores a tree that Append wrote, and returns what follows it.
func Read(data []byte) (*Tree, []byte, error) {
	if len(data) < 8 {
		return nil, nil, errTruncated
	}
	middle, textBytes, data := int(order.Uint32(data))*cellBytes, int(order.Uint32(data[4:])), data[8:]
	if len(data) < middle+textBytes {
		return nil, nil, errTruncated
	}
	return newTree(readCells(data[:middle]), string(data[middle:middle+textBytes])), data[middle+textBytes:], nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Sleep packs the tree into a third of its size, until it is next read.
func (t *Tree) Sleep() {
	const leastCells = 64
	cells := t.awake.Load()
	if cells == nil || len(*cells) < leastCells {
		return
	}
	t.packing.Do(func() {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		plain := appendCells((*buffer)[:0], *cells)
		*buffer = slices.Grow(plain, s2.MaxEncodedLen(len(plain)))
		t.packed = bytes.Clone(s2.EncodeSnappy((*buffer)[len(plain):cap(*buffer)], plain))
	})
	t.awake.Store(nil)
}

func (t *Tree) wake() []cell {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = t.appendPacked((*buffer)[:0])
	cells := readCells(*buffer)
	t.awake.Store(&cells)
	return cells
}

// appendPacked cannot fail, as it reads only what Sleep wrote.
func (t *Tree) appendPacked(buffer []byte) []byte {
	size, _ := s2.DecodedLen(t.packed)
	whole := slices.Grow(buffer, size)[:len(buffer)+size]
	_, _ = s2.Decode(whole[len(buffer):], t.packed)
	return whole
}
