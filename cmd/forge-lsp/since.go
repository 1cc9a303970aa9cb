package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
)

// git runs only plumbing that reads objects, so no hook, filter or fetch of the repository's can start.
func git(ctx context.Context, root, input string, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", root}, arguments...)...)
	command.Env, command.Stdin = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"), strings.NewReader(input)
	out, err := command.Output()
	if failure, ran := errors.AsType[*exec.ExitError](err); ran {
		return nil, fmt.Errorf("git %s: %s", arguments[0], bytes.TrimSpace(failure.Stderr))
	}
	return out, err
}

// filesAt returns the workspace's files as they were where the current branch left ref.
func (w workspace) filesAt(ctx context.Context, ref string) (map[string]*analysis.Input, error) {
	commit, err := git(ctx, w.root, "", "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("cannot find the revision %s: %w", ref, err)
	}
	// A shallow clone may have no common ancestor.
	if base, err := git(ctx, w.root, "", "merge-base", string(bytes.TrimSpace(commit)), "HEAD"); err == nil {
		commit = base
	}
	listing, err := git(ctx, w.root, "", "ls-tree", "-r", "-z", string(bytes.TrimSpace(commit)))
	if err != nil {
		return nil, err
	}
	var paths []string
	var objects strings.Builder
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		details, path, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(details); len(fields) == 3 && strings.HasPrefix(fields[0], "100") && w.hadFile(path) {
			paths = append(paths, path)
			objects.WriteString(fields[2] + "\n")
		}
	}
	contents, err := git(ctx, w.root, objects.String(), "cat-file", "--batch=%(objectsize)")
	files, reader := map[string]*analysis.Input{}, bufio.NewReader(bytes.NewReader(contents))
	for i := 0; i < len(paths) && err == nil; i++ {
		var size int
		if _, err = fmt.Fscanf(reader, "%d\n", &size); err != nil {
			return nil, fmt.Errorf("the content of %s at %s is not in this clone", paths[i], ref)
		}
		data := make([]byte, size+1)
		_, err = io.ReadFull(reader, data)
		files[paths[i]] = w.scanner.Excerpt(paths[i], disk.Decode(data[:size]))
		// A checkout may have changed nothing but the line ends.
		if now := w.inputs[paths[i]]; now != nil && strings.ReplaceAll(now.Text, "\r", "") == strings.ReplaceAll(files[paths[i]].Text, "\r", "") {
			files[paths[i]] = now
		}
	}
	return files, err
}

// hadFile reports whether a committed file counts: it does now, or it would if it were still there.
func (w workspace) hadFile(path string) bool {
	_, err := os.Lstat(filepath.Join(w.root, filepath.FromSlash(path)))
	return w.inputs[path] != nil || err != nil && w.scanner.WouldRead(path)
}

// breakageSince returns what the changes since ref have removed although it is in use.
func (w workspace) breakageSince(ctx context.Context, ref string) ([]analysis.Diagnostic, error) {
	old, err := w.filesAt(ctx, ref)
	if err != nil {
		return nil, err
	}
	for path := range w.inputs {
		if _, existed := old[path]; !existed && !w.scanner.Installed(path) {
			old[path] = nil
		}
	}
	w.session.Apply(analysis.Changes{Disk: old})
	return analysis.Removals(w.session.Saved(), w.Snapshot), nil
}
