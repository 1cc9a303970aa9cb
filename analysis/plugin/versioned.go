package plugin

// Versioned is a Plugin that can change while forge-lsp does not. Its units encode as nil when they are not to be cached.
type Versioned interface {
	// Version is part of the cache key of each of its files.
	Version() string
}

// VersionOf returns "" for a plugin that is built in.
func VersionOf(p Plugin) string {
	if versioned, is := p.(Versioned); is {
		return versioned.Version()
	}
	return ""
}
