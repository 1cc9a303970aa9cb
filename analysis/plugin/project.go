package plugin

// Founder is a Plugin whose files cannot be told by their names alone: a file at
// the top of a folder says which of those below it belong to a project.
type Founder interface {
	// Founds reports whether a file with this path makes its folder a project. Claims must accept it.
	Founds(path string) bool
	// Found is given that file as it is saved.
	Found(source Source) Project
	// Patterns returns globs of the files that an editor must also send, once there is a project.
	Patterns() []string
}

// Project says which files are a Founder's, before any other plugin is asked.
type Project interface {
	// Reach is asked about what lies below the project's folder, unless a project further down has an answer.
	Reach(path string, folder bool) Reach
	// Excerpt returns as much of a saved file as its plugin reads. The rest, which
	// may be large or secret, is neither kept nor stored.
	Excerpt(source Source) string
}

// Reach is what a project makes of a file or folder.
type Reach uint8

// The reaches.
const (
	Unclaimed Reach = iota // left to other plugins
	Claimed
	Needed // claimed although git may ignore it, as it does what is installed
	Hidden // read by no plugin
)
