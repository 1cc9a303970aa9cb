package main

import (
	"errors"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"forge-lsp/internal/lspclient"
)

var (
	qualifiedColumn = regexp.MustCompile(`\b[a-z]\w*\.([a-z]\w*)`)
	stringOrComment = regexp.MustCompile(`'[^']*'|--.*|/\*(?s:.*?)\*/`)
)

func blanked(query string) string {
	return stringOrComment.ReplaceAllStringFunc(query, func(text string) string { return strings.Repeat(" ", len(text)) })
}

// references returns where the name after each qualifier starts and ends.
func references(query string) (names [][]int) {
	for _, match := range qualifiedColumn.FindAllStringSubmatchIndex(blanked(query), -1) {
		names = append(names, match[2:])
	}
	return names
}

// completeAfter puts a text in a buffer, and returns the list at the end of its first part.
func completeAfter(client *lspclient.Client, path, before, after string) ([]lspclient.Completion, error) {
	if err := client.Replace(path, client.Text(path).Content, before+after); err != nil {
		return nil, err
	}
	return client.Complete(path, before+"|")
}

// scoreCompletion counts how often the right column is among the first ten, with no letter of it typed.
func scoreCompletion(root string) error {
	client, err := startServer(root)
	if err != nil {
		return err
	}
	queries, _ := filepath.Glob(filepath.Join(root, "[0-9]*.sql"))
	for _, way := range []struct {
		title string
		cut   bool
	}{{"with the query cut off there", true}, {"with the rest of the query in place", false}} {
		hits, total := 0, 0
		for _, query := range queries {
			path := filepath.Base(query)
			text := client.Text(path).Content
			for _, name := range references(text) {
				after := text[name[1]:]
				if way.cut {
					after = ""
				}
				items, err := completeAfter(client, path, text[:name[0]], after)
				if err != nil {
					return err
				}
				if total++; slices.ContainsFunc(items[:min(len(items), 10)], func(item lspclient.Completion) bool { return item.Label == text[name[0]:name[1]] }) {
					hits++
				}
			}
			if err := client.Discard(path); err != nil {
				return err
			}
		}
		row("the right column in the first ten, "+way.title, "%d of %d", hits, total)
	}
	return client.Close()
}

// timeCompletion asks at random places of random files: after a qualifier, or two letters into any word. Every other file is cut off there.
func timeCompletion(root string) error {
	client, err := startServer(root)
	if err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(root, "*", "*.sql"))
	random, word := rand.New(rand.NewPCG(3, 3)), regexp.MustCompile(`\b[a-zA-Z]\w(\w+)`)
	// A thousand would span only two garbage collections, and leave the 99th percentile to chance.
	const count = 5 * samples
	alone, withEdit := make([]time.Duration, count), make([]time.Duration, count)
	for i := 0; i < count && err == nil; i++ {
		path, _ := filepath.Rel(root, files[random.IntN(len(files))])
		text := client.Text(path).Content
		places := references(text)
		for _, match := range word.FindAllStringSubmatchIndex(blanked(text), -1) {
			places = append(places, match[2:])
		}
		name := places[random.IntN(len(places))]
		if i%2 == 1 {
			name[1] = len(text)
		}
		start := time.Now()
		_, err = completeAfter(client, path, text[:name[0]], text[name[1]:])
		withEdit[i], start = time.Since(start), time.Now()
		_, again := client.Complete(path, text[:name[0]]+"|")
		alone[i], err = time.Since(start), errors.Join(err, again, client.Discard(path))
		_, again = client.Diagnostics(path)
		err = errors.Join(err, again)
	}
	for title, durations := range map[string][]time.Duration{"completion": alone, "completion, with the analysis of the edit before it": withEdit} {
		row(title, "median %s, p95 %s, p99 %s", rounded(percentile(durations, 50)), rounded(percentile(durations, 95)), rounded(percentile(durations, 99)))
	}
	return errors.Join(err, client.Close())
}

// startServer returns once the workspace is analysed and stored.
func startServer(root string) (*lspclient.Client, error) {
	root, _ = filepath.Abs(root)
	if _, err := timeCommand(1, *binary, "index", root); err != nil {
		return nil, err
	}
	client, err := lspclient.Start(exec.Command(*binary, "serve"), root, nil)
	if err == nil {
		_, err = client.Diagnostics(".")
		err = errors.Join(err, awaitStore())
	}
	return client, err
}
