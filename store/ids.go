package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// rowID is an ID in hex that takes no allocation, for the many rows that nothing refers to.
type rowID [idDigits]byte

// hashed derives an ID, so that unchanged input gives unchanged IDs.
func hashed(parts ...string) (id rowID) {
	sum := sha256.Sum256(join(make([]byte, 0, 256), parts))
	hex.Encode(id[:], sum[:idDigits/2])
	return id
}

func hash(parts ...string) string {
	id := hashed(parts...)
	return string(id[:])
}

// fingerprint only has to notice a change, which needs no hash as slow as SHA-256.
func fingerprint(parts ...string) string {
	sum := xxh3.Hash128(join(make([]byte, 0, 256), parts)).Bytes()
	return hex.EncodeToString(sum[:])
}

func join(joined []byte, parts []string) []byte {
	for i, part := range parts {
		if i > 0 {
			joined = append(joined, 0x1f)
		}
		joined = append(joined, part...)
	}
	return joined
}

func randomID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// isHex reports whether text from a row or an archive is an ID or a hash, and so is safe as a file's name.
func isHex(text string, digits int) bool {
	return len(text) == digits && strings.Trim(text, "0123456789abcdef") == ""
}

const shortDigits, idDigits, hashDigits = 8, 32, 64

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// ShortID is as much of an ID as is shown, and is enough to name it.
func ShortID(id string) string { return id[:min(len(id), shortDigits)] }

// pick returns the one of some IDs that starts as typed.
func pick(ids []string, typed, noun string) (string, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return typed == "" || !strings.HasPrefix(id, typed) })
	switch slices.Sort(ids); len(slices.Compact(ids)) {
	case 0:
		return "", refuse("the workspace has no %s %q", noun, typed)
	case 1:
		return ids[0], nil
	default:
		return "", refuse("more than one %s starts with %q; give more of its ID", noun, typed)
	}
}

// validText is needed because DuckDB takes only UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func nullable(text string) any {
	if text == "" {
		return nil
	}
	return text
}
