package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"forge-lsp/internal/lspclient"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

const testdata = "../../testdata"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "forge-lsp" {
		_ = os.Setenv("FORGE_LSP_SETTINGS", os.DevNull) // not the user's
	}
	testscript.Main(m, map[string]func(){"forge-lsp": main})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, file, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(content), 0o600))
}

func command(home string, arguments ...string) *exec.Cmd {
	cmd := exec.Command("forge-lsp", arguments...)
	cmd.Env = append(os.Environ(), "DATAFORGE_HOME="+home)
	return cmd
}

func serve(t testing.TB, root, home string, params lspclient.Object) *lspclient.Client {
	t.Helper()
	server := command(home, "serve", "--stdio")
	server.Stderr = os.Stderr
	client, err := lspclient.Start(server, root, params)
	must(t, err)
	return client
}

func query(home, sql string) string {
	out, _ := command(home, "store", "query", sql).CombinedOutput()
	return strings.TrimRight(string(out), "\n")
}

// eventually waits for what follows from a change on disk or a write behind.
func eventually(want string, get func() string) string {
	got := get()
	for deadline := time.Now().Add(20 * time.Second); got != want && time.Now().Before(deadline); got = get() {
		time.Sleep(20 * time.Millisecond)
	}
	return got
}

func expect(t testing.TB, want string, get func() string) {
	t.Helper()
	if got := eventually(want, get); got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func shows(t testing.TB, client *lspclient.Client, command string) func() string {
	return func() string {
		t.Helper()
		shown, err := client.Run(command)
		must(t, err)
		return shown
	}
}

// TestSessions plays each archive in testdata/sessions against the server. The
// archive's files are the workspace. Its comment is the transcript: commands
// after "> ", each followed by what it shows, and remarks after "# ". Beside
// the commands of lspclient.Client.Run there are:
//
//	write FILE TEXT, remove FILE    change the disk behind the editor's back
//	query SQL                       read the store
func TestSessions(t *testing.T) {
	playSessions(t, "sessions", func(t *testing.T, root, home string) *lspclient.Client { return serve(t, root, home, nil) })
}

func playSessions(t *testing.T, folder string, start func(t *testing.T, root, home string) *lspclient.Client) {
	archives, _ := filepath.Glob(filepath.Join(testdata, folder, "*.txtar"))
	if len(archives) == 0 {
		t.Fatal("no sessions found")
	}
	for _, name := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			must(t, err)
			root, home := t.TempDir(), t.TempDir()
			must(t, txtar.Write(archive, root))
			client := start(t, root, home)
			defer func() { must(t, client.Close()) }()

			archive.Comment = []byte(play(t, client, home, string(archive.Comment)))
			if *update {
				write(t, name, string(txtar.Format(archive)))
			}
		})
	}
}

func play(t *testing.T, client *lspclient.Client, home, transcript string) string {
	var played strings.Builder
	lines := strings.Split(strings.TrimRight(transcript, "\n"), "\n")
	settling := false // the server may not have seen the last change to the disk yet
	for i := 0; i < len(lines); {
		command, isCommand := strings.CutPrefix(lines[i], "> ")
		played.WriteString(lines[i] + "\n")
		if i++; !isCommand {
			continue
		}
		start := i
		for i < len(lines) && !strings.HasPrefix(lines[i], "> ") && !strings.HasPrefix(lines[i], "# ") {
			i++
		}
		expected := strings.Join(lines[start:i], "\n")
		want, get := strings.TrimRight(expected, "\n"), shows(t, client, command)

		verb, argument, _ := strings.Cut(command, " ")
		file, content, _ := strings.Cut(argument, " ")
		got := ""
		switch verb {
		case "write":
			write(t, filepath.Join(client.Root, file), strings.ReplaceAll(content, `\n`, "\n"))
			settling = true
		case "remove":
			must(t, os.RemoveAll(filepath.Join(client.Root, file)))
			settling = true
		case "edit", "close", "save", "applyRename":
			got, settling = get(), settling || verb == "save" || verb == "applyRename"
		default:
			if verb == "query" {
				get, settling = func() string { return query(home, argument) }, true
			}
			switch {
			case !settling:
				got = get()
			case *update:
				time.Sleep(time.Second)
				got = get()
			default:
				got = eventually(want, get)
			}
			settling = false
		}
		if got != want && !*update {
			t.Errorf("> %s\ngot:\n%s\nwant:\n%s", command, got, want)
		}
		if got != "" {
			fmt.Fprintln(&played, got)
		}
		if i > start && lines[i-1] == "" {
			played.WriteString("\n")
		}
	}
	return played.String() + "\n"
}

// TestCommands runs the scripts in testdata/commands. $EXAMPLE and $TRAPS name the shared workspaces.
func TestCommands(t *testing.T) { testscript.Run(t, scripts(t, "commands")) }

func scripts(t *testing.T, folder string) testscript.Params {
	shared, err := filepath.Abs(testdata)
	must(t, err)
	return testscript.Params{
		Dir:           filepath.Join(testdata, folder),
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATAFORGE_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("EXAMPLE", filepath.Join(shared, "example"))
			env.Setenv("TRAPS", filepath.Join(shared, "traps"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// capture NAME PATTERN sets a variable to the pattern's group in the last output.
			"capture": func(ts *testscript.TestScript, _ bool, arguments []string) {
				found := regexp.MustCompile("(?m)" + arguments[1]).FindStringSubmatch(ts.ReadFile("stdout"))
				if found == nil {
					ts.Fatalf("no match for %s", arguments[1])
				}
				ts.Setenv(arguments[0], found[1])
			},
			// age FILE makes it two days old.
			"age": func(ts *testscript.TestScript, _ bool, arguments []string) {
				ts.Check(os.Chtimes(ts.MkAbs(arguments[0]), time.Time{}, time.Now().Add(-48*time.Hour)))
			},
			// status N ARGUMENTS runs forge-lsp, and requires that exit status.
			"status": func(ts *testscript.TestScript, _ bool, arguments []string) {
				got := "0"
				if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("forge-lsp", arguments[1:]...)); failed {
					got = fmt.Sprint(exit.ExitCode())
				}
				if got != arguments[0] {
					ts.Fatalf("exit status %s, want %s", got, arguments[0])
				}
			},
		},
	}
}
