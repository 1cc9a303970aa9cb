package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"forge-lsp/internal/lspclient"
)

var saves = flag.Int("saves", 2000, "how many saves the store is timed with")

const (
	benchIdle     = 20 * time.Second
	storePatience = 5 * time.Minute
)

// timeStore saves files at random in a server, one at a time, and then lets it fall idle.
func timeStore(folder string) error {
	root, _ := filepath.Abs(folder)
	name, home := fmt.Sprintf("MIMIC×%d", *copies), os.Getenv("DATAFORGE_HOME")
	if err := copyMIMIC(root, *copies); err != nil {
		return err
	}
	server := exec.Command(*binary, "serve")
	server.Env, server.Stderr = append(os.Environ(), "DATAFORGE_IDLE="+benchIdle.String()), os.Stderr
	client, err := lspclient.Start(server, root, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(timeSaves(client, name, home), client.Close()); err != nil {
		return err
	}
	row("that server, from an empty store on", "%s of CPU, peak %d MB", rounded(server.ProcessState.UserTime()+server.ProcessState.SystemTime()), peakMB(server.ProcessState))
	backup := ""
	for _, command := range []string{"inspect", "compact", "backup", "restore"} {
		arguments := []string{"store", command}
		if command == "restore" {
			arguments = append(arguments, backup, filepath.Join(home, "restored"))
		}
		result, err := timeCommand(1, *binary, arguments...)
		if err != nil {
			return err
		}
		row("`store "+command+"` of that home", "%s", result)
		if found, _ := filepath.Glob(filepath.Join(home, "backups", "*.zip")); len(found) > 0 {
			backup = found[0]
		}
	}
	return nil
}

func timeSaves(client *lspclient.Client, name, home string) error {
	files, _ := filepath.Glob(filepath.Join(client.Root, "*", "*.sql"))
	if err := released(filepath.Join(home, "blobs"), filepath.Join(home, "dataforge.duckdb.lock")); err != nil {
		return err
	}
	first, random := sizeOf(home), rand.New(rand.NewPCG(1, 1))
	durations := make([]time.Duration, *saves)
	for i := range durations {
		path, _ := filepath.Rel(client.Root, files[random.IntN(len(files))])
		// A new first line moves every statement, so all the file's rows are written again.
		text := fmt.Sprintf("-- save %d\n%s", i, client.Text(path).Content)
		if err := client.Open(path, text); err != nil {
			return err
		}
		if _, err := client.Diagnostics(path); err != nil {
			return err
		}
		start := time.Now()
		if err := client.Save(path); err != nil {
			return err
		}
		// The blob is written within the save's transaction, and the lock outlasts its commit.
		if err := released(filepath.Join(home, "blobs", fmt.Sprintf("%x", sha256.Sum256([]byte(text)))), filepath.Join(home, "dataforge.duckdb.lock")); err != nil {
			return err
		}
		durations[i] = time.Since(start)
		if err := client.Discard(path); err != nil {
			return err
		}
	}
	row("a save in "+name+", until it is in the store", "median %s, p95 %s, p99 %s", rounded(percentile(durations, 50)), rounded(percentile(durations, 95)), rounded(percentile(durations, 99)))
	runs, err := exec.Command(*binary, "store", "query", "SELECT count(*) - 1 AS saves FROM analysis_runs").Output()
	if err != nil || strings.Join(strings.Fields(string(runs)), " ") != fmt.Sprint("saves ", *saves) {
		return errors.Join(err, fmt.Errorf("the store has %q, and should have %d", runs, *saves))
	}
	grown := sizeOf(home)
	if err := released(filepath.Join(home, "compacted-size"), filepath.Join(home, "maintenance.lock")); err != nil {
		return err
	}
	last := sizeOf(home)
	row(fmt.Sprintf("the home at first, after %d saves, and after idle maintenance", *saves), "%d MB, %d MB, %d MB: %.2f times its first size", first>>20, grown>>20, last>>20, float64(last)/float64(first))
	if notices := client.Notices(); strings.Contains(strings.Join(notices, "\n"), "window/showMessage") {
		return fmt.Errorf("the server said: %v", notices)
	}
	return nil
}

// released waits until a file is there, and then until a lock is free.
func released(file, lock string) error {
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	for _, err := os.Stat(file); err != nil; _, err = os.Stat(file) {
		if time.Sleep(2 * time.Millisecond); ctx.Err() != nil {
			return err
		}
	}
	turn := flock.New(lock)
	if _, err := turn.TryRLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	return turn.Unlock()
}

// awaitStore lets a server finish comparing itself with the store, or saving to it.
func awaitStore() error {
	time.Sleep(3 * time.Second)
	home := os.Getenv("DATAFORGE_HOME")
	return released(home, filepath.Join(home, "dataforge.duckdb.lock"))
}

func sizeOf(folder string) (size int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, gone := entry.Info(); gone == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
