package script

import (
	"bytes"
	"testing"
)

// FuzzDecode requires a damaged cache entry to be refused, or else to be one that Encode could have written.
func FuzzDecode(f *testing.F) {
	const text = "SELECT a + :b FROM t; SELECT FROM FROM; DO $$ BEGIN PERFORM 1; END $$;"
	f.Add(Parse(text, nil).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		script, err := Decode(text, data)
		if err != nil {
			return
		}
		if again, err := Decode(text, script.Encode()); err != nil || !bytes.Equal(again.Encode(), script.Encode()) {
			t.Fatalf("it changes when it is read again: %v", err)
		}
	})
}
