// Package disk reads a workspace's files and notices when they change.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
	"forge-lsp/analysis/plugin"
)

const (
	// MaxFileBytes is the size of the largest file that is read.
	MaxFileBytes = 256 << 20
	// maxWorkspaceBytes bounds all files together. Each counts as at least leastBytes, which bounds their number too.
	maxWorkspaceBytes = 2 << 30
	leastBytes        = 4 << 10
)

// Scanner remembers what it has read below Root, so that each scan returns only what changed.
type Scanner struct {
	Root    string
	Plugins analysis.Plugins
	// Measured, if set, is told how much a scan has found, before it reads any of it.
	Measured func(bytes int64)

	claims  analysis.Claims
	stamps  map[string]stamp
	folders []string
	// unlisted holds the problem of each folder that cannot be listed, under a path that stands for its files.
	unlisted map[string]string
	config   *config.Config
}

type stamp struct {
	size     int64
	modified time.Time
	mode     fs.FileMode
	// owner changes when a project comes or goes, which makes the file new.
	owner plugin.Plugin
	// problem is why it is not read.
	problem string
}

// fit leaves the largest files out until the rest are within the limit, and returns the size of those.
func fit(stamps []stamp) (total int64) {
	var counted []*stamp
	for i := range stamps {
		if stamps[i].owner != nil && stamps[i].size <= MaxFileBytes {
			counted, total = append(counted, &stamps[i]), total+max(stamps[i].size, leastBytes)
		}
	}
	if total > maxWorkspaceBytes {
		slices.SortStableFunc(counted, func(a, b *stamp) int { return cmp.Compare(b.size, a.size) })
	}
	for ; total > maxWorkspaceBytes; counted = counted[1:] {
		counted[0].problem = fmt.Sprintf("the workspace is larger than %d GiB; exclude some of it in %s", maxWorkspaceBytes>>30, config.FileName)
		total -= max(counted[0].size, leastBytes)
	}
	return total
}

// Folders returns the absolute paths of the folders that the last scan entered.
func (s *Scanner) Folders() []string { return s.folders }

// Scan returns the files that are new or changed, and nil for those that are
// gone. It reads the suspect paths even if they look unchanged. Ignored files,
// symbolic links and anything but regular files are left out.
func (s *Scanner) Scan(suspects map[string]bool) (map[string]*analysis.Input, error) {
	s.folders, s.unlisted, s.config, s.claims = nil, map[string]string{}, &config.Config{}, analysis.Claims{Plugins: s.Plugins}
	if settings := readIfRegular(filepath.Join(s.Root, config.FileName)); settings != nil {
		s.config, _ = config.Parse(settings.Text)
	}
	var paths []string
	if err := s.walk(".", inheritedRules(s.Root), &paths); err != nil {
		return nil, err
	}
	stamps, inputs := make([]stamp, len(paths)), make([]*analysis.Input, len(paths))
	root := strings.TrimSuffix(filepath.Clean(s.Root), string(filepath.Separator)) + string(filepath.Separator)
	absolute := func(i int) string { return root + filepath.FromSlash(paths[i]) }
	analysis.Parallel(len(paths), func(i int) {
		switch info, err := os.Lstat(absolute(i)); {
		case s.unlisted[paths[i]] != "":
			stamps[i] = stamp{problem: s.unlisted[paths[i]]}
		case err != nil && !vanished(err):
			stamps[i] = stamp{problem: errors.Unwrap(err).Error()}
		case err == nil && info.Mode().IsRegular(): // it may have been replaced since the walk
			stamps[i] = stamp{size: info.Size(), modified: info.ModTime(), mode: info.Mode(), owner: s.claims.Owner(paths[i])}
		}
	})
	if total := fit(stamps); s.Measured != nil {
		s.Measured(total)
	}
	analysis.Parallel(len(paths), func(i int) {
		switch {
		case stamps[i] == stamp{}, stamps[i] == s.stamps[paths[i]] && !suspects[paths[i]]:
		case stamps[i].problem != "":
			inputs[i] = &analysis.Input{Problem: stamps[i].problem}
		default:
			if inputs[i] = s.Excerpt(paths[i], read(absolute(i), stamps[i].size)); inputs[i] == nil {
				stamps[i] = stamp{}
			}
		}
	})
	changes, previous := make(map[string]*analysis.Input, max(0, len(paths)-len(s.stamps))), s.stamps
	s.stamps = make(map[string]stamp, len(paths))
	for i, name := range paths {
		if stamps[i] != (stamp{}) {
			s.stamps[name] = stamps[i]
		}
		if inputs[i] != nil {
			changes[name] = inputs[i]
		}
	}
	for name := range previous {
		if _, present := s.stamps[name]; !present {
			changes[name] = nil
		}
	}
	return changes, nil
}

func (s *Scanner) walk(folder string, ignored rules, paths *[]string) error {
	absolute := filepath.Join(s.Root, filepath.FromSlash(folder))
	entries, err := os.ReadDir(absolute)
	if err != nil {
		return err
	}
	s.folders = append(s.folders, absolute)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ignoreFile && entry.Type().IsRegular() }) {
		ignored = ignored.with(filepath.Join(absolute, ignoreFile), folder)
	}
	takes := func(file string) bool {
		return s.Claims(file) && s.config.Admits(file) && (!ignored.match(file, false) || s.claims.Reach(file, false) == plugin.Needed)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = path.Join(folder, entry.Name()); s.claims.Founds(names[i]) && takes(names[i]) {
			if input := readIfRegular(filepath.Join(absolute, entry.Name())); input != nil {
				s.claims.Found(plugin.Source{Path: names[i], Text: input.Text})
			}
		}
	}
	for i, entry := range entries {
		switch name := names[i]; {
		case entry.Type().IsRegular() && takes(name):
			*paths = append(*paths, name)
		case !entry.IsDir() || !s.enters(name):
		case s.claims.Reach(name, true) == plugin.Needed:
			s.descend(name, rules{}, paths)
		case !ignored.match(name, true):
			s.descend(name, ignored, paths)
		}
	}
	return nil
}

// descend walks a folder. One that cannot be listed may hide any dependent, so it counts as a file that cannot be read.
func (s *Scanner) descend(folder string, ignored rules, paths *[]string) {
	if err := s.walk(folder, ignored, paths); err != nil && !vanished(err) && s.config.MayAdmitWithin(folder) && !ignored.match(folder+"/*", false) {
		files := folder + "/*.sql"
		*paths = append(*paths, files)
		s.unlisted[files] = fmt.Sprintf("its folder cannot be listed (%s); if that has no sources, exclude it in %s", errors.Unwrap(err), config.FileName)
	}
}

func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Claims reports whether a plugin reads a file, by the projects of the last scan.
func (s *Scanner) Claims(file string) bool { return s.claims.Owner(file) != nil }

// Installed reports whether a file is in a folder that is read whatever git says, and so may be in no commit.
func (s *Scanner) Installed(file string) bool {
	for name := file; name != "."; name = path.Dir(name) {
		if s.claims.Reach(name, name != file) == plugin.Needed {
			return true
		}
	}
	return false
}

// Excerpt returns as much of a file as a scan would.
func (s *Scanner) Excerpt(file string, input *analysis.Input) *analysis.Input {
	return s.claims.Excerpt(file, input)
}

func (s *Scanner) enters(folder string) bool {
	return path.Base(folder) != ".git" && path.Base(folder) != "node_modules" && s.config.Exclude.Index(folder) < 0 &&
		s.claims.Reach(folder, true) != plugin.Hidden
}

// WouldRead reports whether the last scan would have taken a file that is not there, if git does not ignore it.
func (s *Scanner) WouldRead(file string) bool {
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if !s.enters(folder) {
			return false
		}
	}
	return s.Claims(file) && s.config.Admits(file)
}

// Relative returns file's path within root, with slashes, and whether it is within it.
func Relative(root, file string) (string, bool) {
	relative, err := filepath.Rel(root, file)
	if err != nil || relative == ".." || strings.HasPrefix(relative, ".."+string(filepath.Separator)) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}

// Resolved returns the one name of a folder that links may lead to. One that is gone keeps its name.
func Resolved(folder string) string {
	target, _ := filepath.EvalSymlinks(folder)
	return cmp.Or(target, filepath.Clean(folder))
}
