package main

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"forge-lsp/analysis/text"
	"forge-lsp/internal/lspclient"
)

const samples = 1000

var namePattern = regexp.MustCompile(`\w+_\w+`)

func latency(title string, count int, action func(i int) error) error {
	durations := make([]time.Duration, count)
	for i := range durations {
		start := time.Now()
		if err := action(i); err != nil {
			return err
		}
		durations[i] = time.Since(start)
	}
	row(title, "median %s, p95 %s, p99 %s", rounded(percentile(durations, 50)), rounded(percentile(durations, 95)), rounded(percentile(durations, 99)))
	return nil
}

// randomCursors returns request parameters for names in the SQL files one folder down.
func randomCursors(client *lspclient.Client, count int) []lspclient.Object {
	files, _ := filepath.Glob(filepath.Join(client.Root, "*", "*.sql"))
	random := rand.New(rand.NewPCG(1, 1))
	cursors := make([]lspclient.Object, count)
	for i := range cursors {
		path, _ := filepath.Rel(client.Root, files[random.IntN(len(files))])
		content := client.Text(path)
		names := namePattern.FindAllStringIndex(content.Content, -1)
		at := content.Position(int32(names[random.IntN(len(names))][0]), text.UTF16)
		cursors[i] = lspclient.Object{"textDocument": lspclient.Object{"uri": client.URI(path)}, "position": lspclient.Position{Line: at.Line, Character: at.Column}}
	}
	return cursors
}

// timeEditor times round trips to the server, at names picked at random from the whole workspace.
func timeEditor(name, root string) error {
	root, _ = filepath.Abs(root)
	server, figures := launched(*binary, "serve")
	start := time.Now()
	client, err := lspclient.Start(server, root, nil)
	if err != nil {
		return err
	}
	if _, err := client.Diagnostics("."); err != nil {
		return err
	}
	row("`serve` on "+name+", from start to first answer, warm", "%s", rounded(time.Since(start)))
	if err := awaitStore(); err != nil {
		return err
	}

	cursors := randomCursors(client, samples)
	for _, method := range []string{"hover", "definition", "references"} {
		err = errors.Join(err, latency(method, samples, func(i int) error { return client.Call("textDocument/"+method, cursors[i], nil) }))
	}
	var items []jsontext.Value
	for _, cursor := range cursors {
		var more []jsontext.Value
		err, items = errors.Join(err, client.Call("textDocument/prepareCallHierarchy", cursor, &more)), append(items, more...)
	}
	err = errors.Join(err,
		latency("dependents", len(items), func(i int) error {
			return client.Call("callHierarchy/incomingCalls", lspclient.Object{"item": items[i]}, nil)
		}),
		timeReading(client, name, cursors),
		timeTyping(client, "keystroke to diagnostics, in a table that 26 scripts read", "copy0/create.sql", "first_careunit VARCHAR(255),"),
		timeTyping(client, "keystroke to diagnostics, in the largest query", "copy0/apsiii.sql", "ie.subject_id,"),
		client.Close())
	if err != nil {
		return err
	}
	served, err := figures()
	if err != nil {
		return err
	}
	row("peak memory of that server", "%d MB", served.peakMB)
	unused, err := timeCommand(3, *binary, "unused", root)
	if err != nil {
		return err
	}
	row("`unused` of "+name+", warm", "%s", unused)
	return nil
}

// timeTyping types new columns after some text, so the statement is by turns broken and whole.
func timeTyping(client *lspclient.Client, title, path, after string) error {
	typed := ""
	return latency(title, 300, func(i int) error {
		item := fmt.Sprintf(" stay_id x%02d,", i/13)
		if strings.HasSuffix(path, "create.sql") {
			item = fmt.Sprintf(" x%02d integer,", i/13)
		}
		before := typed
		typed += item[i%13 : i%13+1]
		if err := client.Replace(path, after+before, after+typed); err != nil {
			return err
		}
		_, err := client.Diagnostics(path)
		return err
	})
}
