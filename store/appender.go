package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// The driver's Appender makes a C call for each text, which takes as long as DuckDB does to store it.
// So whole columns are written into DuckDB's vectors here, in the layout that its C API documents.

// appendTo adds the rows to their table. It holds the connection only at its start and its end.
func (c *cells) appendTo(connection *sql.Conn) error {
	var appender mapping.Appender
	err := natively(connection, func(native mapping.Connection) error {
		return failureOf(appender, mapping.AppenderCreate(native, "", c.table, &appender))
	})
	if err == nil {
		err = c.appendChunks(appender)
	}
	closing := natively(connection, func(mapping.Connection) error {
		if err == nil {
			err = failureOf(appender, mapping.AppenderClose(appender))
		}
		mapping.AppenderDestroy(&appender)
		return nil
	})
	return errors.Join(err, closing)
}

func natively(connection *sql.Conn, work func(mapping.Connection) error) error {
	return connection.Raw(func(raw any) error { return duckdb.WithNativeConnection(raw.(driver.Conn), work) })
}

func failureOf(appender mapping.Appender, state mapping.State) error {
	if state == mapping.StateSuccess {
		return nil
	}
	failure := mapping.AppenderErrorData(appender)
	defer mapping.DestroyErrorData(&failure)
	return &duckdb.Error{Type: duckdb.ErrorType(mapping.ErrorDataErrorType(failure)), Msg: mapping.ErrorDataMessage(failure)}
}

func (c *cells) appendChunks(appender mapping.Appender) error {
	if width := int(mapping.AppenderColumnCount(appender)); width != c.width {
		return fmt.Errorf("it has %d columns, not %d", width, c.width)
	}
	types := make([]mapping.LogicalType, c.width)
	for i := range types {
		types[i] = mapping.AppenderColumnType(appender, mapping.IdxT(i))
		defer mapping.DestroyLogicalType(&types[i])
	}
	chunk := mapping.CreateDataChunk(types)
	defer mapping.DestroyDataChunk(&chunk)
	// The vectors point into the bytes, until the appender has copied them.
	var pinner runtime.Pinner
	pinner.Pin(unsafe.SliceData(c.bytes))
	defer pinner.Unpin()

	for part := range slices.Chunk(c.all, c.width*duckdb.GetDataChunkCapacity()) {
		mapping.DataChunkReset(chunk)
		mapping.DataChunkSetSize(chunk, mapping.IdxT(len(part)/c.width))
		for i := range types {
			if !c.fill(mapping.DataChunkGetVector(chunk, mapping.IdxT(i)), mapping.GetTypeId(types[i]), part, i) {
				return fmt.Errorf("its column %d cannot hold a value", i+1)
			}
		}
		if err := failureOf(appender, mapping.AppendDataChunk(appender, chunk)); err != nil {
			return err
		}
	}
	return nil
}

// fill writes one column of some rows, and reports whether each value fits its type.
func (c *cells) fill(vector mapping.Vector, of mapping.Type, rows []cell, column int) bool {
	data, count := mapping.VectorGetData(vector), len(rows)/c.width
	var validity unsafe.Pointer
	for row := range count {
		switch value := rows[row*c.width+column]; {
		case value.kind == nullCell:
			if validity == nil {
				mapping.VectorEnsureValidityWritable(vector)
				validity = mapping.VectorGetValidity(vector)
			}
			mapping.ValiditySetRowInvalid(validity, mapping.IdxT(row))
		case value.kind == textCell && of == mapping.TypeVarchar, value.kind == blobCell && of == mapping.TypeBlob:
			unsafe.Slice((*vectorString)(data), count)[row].set(c.bytes[value.bits:][:value.size])
		case value.kind == integerCell && of == mapping.TypeInteger && int64(int32(value.bits)) == int64(value.bits):
			unsafe.Slice((*int32)(data), count)[row] = int32(value.bits)
		case value.kind == integerCell && of == mapping.TypeBigInt, value.kind == floatCell && of == mapping.TypeDouble,
			value.kind == timeCell && of == mapping.TypeTimestampTZ:
			unsafe.Slice((*uint64)(data), count)[row] = value.bits
		case value.kind == booleanCell && of == mapping.TypeBoolean:
			unsafe.Slice((*uint8)(data), count)[row] = uint8(value.bits)
		default:
			return false
		}
	}
	return true
}

// vectorString is duckdb_string_t. Its content is all of a short text, or else the first four bytes and the address.
type vectorString struct {
	size    uint32
	content [12]byte
}

func (s *vectorString) set(data []byte) {
	if *s = (vectorString{size: uint32(len(data))}); len(data) <= len(s.content) {
		copy(s.content[:], data)
		return
	}
	*(*[4]byte)(s.content[:]) = [4]byte(data)
	binary.NativeEndian.PutUint64(s.content[4:], uint64(uintptr(unsafe.Pointer(&data[0]))))
}
