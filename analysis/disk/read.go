package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"forge-lsp/analysis"
)

func readIfRegular(file string) *analysis.Input {
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		return read(file, info.Size())
	}
	return nil
}

var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// read returns nil if the file is gone.
func read(file string, size int64) *analysis.Input {
	if size > MaxFileBytes {
		return &analysis.Input{Problem: fmt.Sprintf("it is larger than %d MiB", MaxFileBytes>>20)}
	}
	buffer := readBuffers.Get().(*[]byte)
	defer readBuffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], int(size)+1)
	data, err := readSized(file, (*buffer)[:size+1])
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return &analysis.Input{Problem: err.Error()}
	default:
		return Decode(data)
	}
}

// readSized is os.ReadFile in half the time, for a file that should be one byte shorter than data.
func readSized(name string, data []byte) ([]byte, error) {
	// Not blocking keeps a pipe that has taken the file's place from holding up the scan.
	file, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.EINTR) {
		return readSized(name, data)
	} else if err != nil {
		return nil, err
	}
	count, _ := syscall.Read(file, data) // a fault shows again below
	if count > 0 && count == len(data)-1 {
		return data[:count], syscall.Close(file)
	}
	changed := os.NewFile(uintptr(file), name)
	defer func() { _ = changed.Close() }()
	rest, err := io.ReadAll(changed)
	return append(data[:max(count, 0)], rest...), errors.Unwrap(err)
}

// Decode turns a file's bytes into text.
func Decode(data []byte) *analysis.Input {
	raw := string(data)
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), raw)
	switch {
	case err != nil:
		return &analysis.Input{Problem: err.Error()}
	case text == raw:
		return &analysis.Input{Text: raw}
	default:
		return &analysis.Input{Text: text, Raw: raw}
	}
}
