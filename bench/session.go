package main

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"forge-lsp/internal/lspclient"
)

// timeStart times a server with an empty store, from its start to a hover and to its full analysis.
func timeStart(name, root, home string) error {
	const file = "copy0/sofa.sql"
	root, _ = filepath.Abs(root)
	var hovers, analyses []time.Duration
	for range 3 {
		server, start := exec.Command(*binary, "serve"), time.Now()
		server.Env = append(os.Environ(), "DATAFORGE_HOME="+home)
		client, err := lspclient.Start(server, root, nil)
		if err != nil {
			return err
		}
		var hover jsontext.Value
		err = errors.Join(client.Open(file, client.Text(file).Content), client.Ask("textDocument/hover", file, "AS |sofa_24hours", &hover))
		hovers = append(hovers, time.Since(start))
		_, failure := client.Diagnostics(file)
		analyses = append(analyses, time.Since(start))
		if hover.Kind() != '{' {
			err = errors.Join(err, errors.New("the first hover is empty"))
		}
		if err := errors.Join(err, failure, client.Close(), os.RemoveAll(home)); err != nil {
			return err
		}
	}
	row("cold `serve` on "+name+": first hover; fully analysed", "%s; %s", rounded(percentile(hovers, 50)), rounded(percentile(analyses, 50)))
	return nil
}

func residentMB(process *os.Process) (int, error) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(process.Pid)).Output()
	if err != nil {
		return 0, err
	}
	kilobytes, err := strconv.Atoi(strings.TrimSpace(string(out)))
	return kilobytes >> 10, err
}

// timeLongSession follows a server's memory through many edits, and then changes files behind its back.
func timeLongSession(name, root string) error {
	const edits = 10_000
	root, _ = filepath.Abs(root)
	client, err := lspclient.Start(exec.Command(*binary, "serve"), root, nil)
	if err != nil {
		return err
	}
	var sizes []string
	for i := 0; i < edits && err == nil; i++ {
		file, column := fmt.Sprintf("copy%d/create.sql", i/100%*copies), func(n int) string { return fmt.Sprintf("x%d int, first_careunit", n) }
		old := column(i - 1)
		if i%100 == 0 {
			old = "first_careunit"
		}
		if err = client.Replace(file, old, column(i)); err == nil {
			_, err = client.Diagnostics(file)
		}
		if i%100 == 99 {
			err = errors.Join(err, client.Discard(file))
		}
		if (i+1)%(edits/4) == 0 {
			size, failure := residentMB(client.Process)
			sizes, err = append(sizes, strconv.Itoa(size)), errors.Join(err, failure)
		}
	}
	row(name+": memory after each quarter of 10,000 edits", "%s MB", strings.Join(sizes, ", "))
	return errors.Join(err, timeBranchSwitch(name, client), client.Close())
}

// timeBranchSwitch rewrites 1,000 files, each with an error, and back. It waits for the diagnostics that the server pushes.
func timeBranchSwitch(name string, client *lspclient.Client) error {
	const changed = 1000
	all, _ := filepath.Glob(filepath.Join(client.Root, "*", "*.sql"))
	branches := [2]map[string]string{{}, {}}
	for i := range min(changed, len(all)) {
		file := all[i*len(all)/min(changed, len(all))]
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		branches[0][file], branches[1][file] = strings.ReplaceAll(string(data), "SELECT", "select")+";\nSELECT x.missing FROM (SELECT 1) x;", string(data)
	}
	var durations []time.Duration
	for i := range 6 {
		start, want := time.Now(), len(branches[0])*(1-i%2)
		for file, text := range branches[i%2] {
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				return err
			}
		}
		for got := -1; got != want; time.Sleep(5 * time.Millisecond) {
			published, err := client.Diagnostics(".")
			if got = len(published); err != nil || time.Since(start) > patience {
				return errors.Join(err, fmt.Errorf("%d files have diagnostics after a branch switch, and not %d", got, want))
			}
		}
		durations = append(durations, time.Since(start))
		if err := awaitStore(); err != nil {
			return err
		}
	}
	row(name+": a branch switch of 1,000 files, from the first write to all diagnostics", "%s", rounded(percentile(durations, 50)))
	return nil
}
