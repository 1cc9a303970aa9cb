package store

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/migrations"
)

var (
	kills = flag.Int("kills", 8, "how many processes are killed while they work with the store")
	seed  = flag.Uint64("seed", 1, "the seed of the moments at which they are killed")
)

// nextRevision changes, adds and removes files.
func nextRevision() *analysis.Snapshot {
	files := exampleFiles()
	files["sql/raw/tables.sql"] = "-- moved down\n" + files["sql/raw/tables.sql"]
	for n := range 100 {
		files[fmt.Sprint("new", n, ".sql")] = fmt.Sprintf("CREATE VIEW n%d AS SELECT a + %[1]d AS a FROM t", n)
	}
	return snapshotOf(files)
}

func doJob(ctx context.Context, job string, s *Store, started func()) (err error) {
	saved := nextRevision()
	switch started(); job {
	case "saving":
		err = s.Save(ctx, root, saved)
	case "migrating":
		_, err = s.Workspaces(ctx)
	case "archiving": // as an idle server does it, with the removal of blobs and a compaction
		_, err = s.Maintain(ctx)
	case "backing up":
		_, err = s.BackUp(ctx)
	}
	return err
}

func playVictim(job, home string) {
	fmt.Println("done", doJob(context.Background(), job, &Store{Home: home}, func() { fmt.Println("started") }))
}

// killAfter runs a job in another process. If that ends before it is killed, it returns how long the job took.
func (s *Store) killAfter(t *testing.T, job string, delay time.Duration) (took time.Duration, killed bool) {
	victim := exec.Command(os.Args[0], s.Home)
	victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+job), os.Stderr
	output, err := victim.StdoutPipe()
	must(t, errors.Join(err, victim.Start()))
	lines := bufio.NewScanner(output)
	lines.Scan()
	start, timer := time.Now(), time.AfterFunc(delay, func() { _ = victim.Process.Kill() })
	finished := lines.Scan()
	took = time.Since(start)
	timer.Stop()
	if err := victim.Wait(); finished && lines.Text() != "done <nil>" || victim.ProcessState.ExitCode() > 0 {
		t.Fatalf("%s: %s: %v", job, lines.Text(), err)
	}
	return took, !finished
}

// A trial is a home to start from, and a check of what a kill left of it, which names the state that it found.
type trial struct {
	home  *Store
	check func(t *testing.T, left *Store) string
}

// oldOrNew accepts the rows from before a job, or those that it leaves when it is not killed.
func oldOrNew(t *testing.T, job string, home *Store, rowsOf func(*Store, *testing.T) contents) trial {
	finished := home.copy(t)
	must(t, doJob(t.Context(), job, finished, func() {}))
	before, after := rowsOf(home, t), rowsOf(finished, t)
	return trial{home, func(t *testing.T, left *Store) string {
		switch rows := rowsOf(left, t); {
		case maps.Equal(rows, before):
			return "old"
		case !maps.Equal(rows, after):
			t.Errorf("got neither revision, but %v", rows)
		}
		return "new"
	}}
}

func savingTrials(t *testing.T) []trial {
	finished := &Store{Home: t.TempDir()}
	must(t, doJob(t.Context(), "saving", finished, func() {}))
	whole := finished.mustPass(t).Rows
	first := trial{&Store{Home: t.TempDir()}, func(t *testing.T, left *Store) string {
		if left.missing() {
			return "no store"
		}
		rows := left.mustPass(t).Rows
		if maps.Equal(rows, whole) {
			return "new"
		}
		for table, count := range rows {
			if count > 0 && table != "schema_migrations" {
				t.Errorf("a part of a first save is there: %v", rows)
			}
		}
		return "old"
	}}
	later := oldOrNew(t, "saving", fullHome(t), (*Store).facts)
	return []trial{later, first, later}
}

func migratingTrials(t *testing.T) (trials []trial) {
	for version := 1; version < len(migrations.All()) && version <= *kills/4; version++ {
		trials = append(trials, oldOrNew(t, "migrating", earlierHome(t, version), func(s *Store, t *testing.T) contents {
			return s.contents(t, s.contents(t, nil).without("applied_at"))
		}))
	}
	return trials
}

func archivingTrials(t *testing.T) []trial {
	home := fullHome(t)
	home.addOldRuns(t, 3*batchItems)
	home.restoreAll(t)
	want := home.contents(t, nil).without("history_archives")
	return []trial{{home, func(t *testing.T, left *Store) string {
		archives := left.value(t, "SELECT count(*) FROM history_archives")
		left.restoreAll(t)
		left.mustHold(t, want)
		return "archives: " + archives
	}}}
}

func backupTrials(t *testing.T) []trial {
	home := fullHome(t)
	want := home.contents(t, nil)
	return []trial{{home, func(t *testing.T, left *Store) string {
		left.mustHold(t, want)
		backups, _ := filepath.Glob(filepath.Join(left.Home, backupFolder, "*"))
		for _, backup := range backups {
			restored(t, backup).mustHold(t, want)
		}
		return fmt.Sprint("backups: ", len(backups))
	}}}
}

func TestKillsLeaveAWholeRevision(t *testing.T) {
	jobs := map[string]func(*testing.T) []trial{"saving": savingTrials, "migrating": migratingTrials, "archiving": archivingTrials, "backing up": backupTrials}
	for job, prepare := range jobs {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			random, trials, states := rand.New(rand.NewPCG(*seed, uint64(len(job)))), prepare(t), map[string]int{}
			spans := make([]time.Duration, len(trials))
			for done := 0; done < *kills/len(jobs) && !t.Failed(); {
				i, delay := done%len(trials), time.Hour // the first run of each is only timed
				if spans[i] > 0 {
					delay = time.Duration(random.Float64() * 1.1 * float64(spans[i]))
				}
				left := trials[i].home.copy(t)
				if took, killed := left.killAfter(t, job, delay); !killed {
					spans[i] = (took + max(spans[i], took)) / 2
				} else {
					if done++; !left.missing() {
						left.mustPass(t)
					}
					states[trials[i].check(t, left)]++
					// Nothing that the kill left behind is in the way of the next try.
					must(t, doJob(t.Context(), job, left, func() {}))
					left.mustPass(t)
				}
				must(t, os.RemoveAll(left.Home))
			}
			t.Logf("the kills left %v", states)
		})
	}
}
