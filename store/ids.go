package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// hash derives an ID, so that unchanged input gives unchanged IDs.
func hash(parts ...string) string {
	joined := make([]byte, 0, 256)
	for i, part := range parts {
		if i > 0 {
			joined = append(joined, 0x1f)
		}
		joined = append(joined, part...)
	}
	sum := sha256.Sum256(joined)
	return string(hex.AppendEncode(joined[:0], sum[:16]))
}

func randomID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// validText is needed because the Appender silently stores NULL for invalid UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func nullable(text string) any {
	if text == "" {
		return nil
	}
	return text
}
