package script

import (
	"bytes"
	"testing"
)

// FuzzDecode requires a cache entry with any byte changed to be refused.
func FuzzDecode(f *testing.F) {
	f.Add("SELECT a + :b FROM t; SELECT FROM FROM; DO $$ BEGIN PERFORM 1; END $$;", uint16(20), byte(1))
	f.Fuzz(func(t *testing.T, text string, at uint16, change byte) {
		entry := Parse(text, nil).Encode(nil)
		if script, err := Decode(text, entry); err != nil || !bytes.Equal(script.Encode(nil), entry) {
			t.Fatalf("the entry changes when it is read: %v", err)
		}
		entry[int(at)%len(entry)] ^= change
		if _, err := Decode(text, entry); err == nil && change != 0 {
			t.Fatal("a damaged entry is read")
		}
	})
}
