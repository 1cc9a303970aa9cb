package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"

	"forge-lsp/analysis"
	"forge-lsp/assist"
	"forge-lsp/assist/provider"
	"forge-lsp/internal/fakemodel"
	"forge-lsp/internal/lspclient"
	"forge-lsp/store"
)

// TestAssistCommands runs the scripts in testdata/assist, each with a model of its own at $MODEL:
//
//	says FILE, busy, hangs    add the model's next turn
//	asked N                   require that it has had so many requests, and print the last
//	record VARIABLE           keep the ID of the record that was just printed
func TestAssistCommands(t *testing.T) {
	params := scripts(t, "assist")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		server := fakemodel.Start()
		env.Defer(server.Close)
		env.Values["model"] = server
		env.Setenv("MODEL", server.URL+"/v1")
		return setup(env)
	}
	add := func(name string, run func(*testscript.TestScript, *fakemodel.Server, []string)) {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, arguments []string) {
			run(ts, ts.Value("model").(*fakemodel.Server), arguments)
		}
	}
	add("says", func(ts *testscript.TestScript, model *fakemodel.Server, arguments []string) {
		model.Play(fakemodel.Says(ts.ReadFile(arguments[0]), append(arguments, "stop")[1]))
	})
	add("busy", func(_ *testscript.TestScript, model *fakemodel.Server, _ []string) {
		model.Play(fakemodel.Raw(http.StatusTooManyRequests, "", "Retry-After", "0"))
	})
	add("hangs", func(_ *testscript.TestScript, model *fakemodel.Server, _ []string) {
		model.Play(fakemodel.After(nil, nil))
	})
	add("asked", func(ts *testscript.TestScript, model *fakemodel.Server, arguments []string) {
		if requests := model.Requests(); strconv.Itoa(len(requests)) != arguments[0] {
			ts.Fatalf("the model has had %d requests", len(requests))
		} else if len(requests) > 0 {
			_, _ = fmt.Fprintf(ts.Stdout(), "%s\n%s\n", requests[len(requests)-1].Authorization, requests[len(requests)-1].Body)
		}
	})
	add("record", func(ts *testscript.TestScript, _ *fakemodel.Server, arguments []string) {
		ts.Setenv(arguments[0], regexp.MustCompile(`\b[0-9a-f]{8}\b`).FindString(ts.ReadFile("stdout")))
	})
	testscript.Run(t, params)
}

const (
	assistTables = "CREATE TABLE events (id int);\nCREATE TABLE daily (id int);\n"
	assistLoader = "CREATE FUNCTION load(day text) RETURNS void LANGUAGE plpgsql AS $$\nBEGIN -- für täglich\n  EXECUTE 'INSERT INTO daily'\n    || ' SELECT id FROM events WHERE ' || day;\nEND $$;\n"
	askAction    = "act load.sql |EXECUTE => Ask local what this SQL reads and writes"
)

func claiming(source, target string) http.HandlerFunc {
	return fakemodel.Says(`{"items": [{"source": "`+source+`", "target": "`+target+`", "operation": "INSERT", "start_line": 3, "end_line": 4,
		"quote": "INSERT INTO daily'\n    || ' SELECT id FROM events", "explanation": "", "confidence": 1}]}`, "stop")
}

type assisted struct {
	*testing.T
	root, home string
	model      *fakemodel.Server
}

func newAssisted(t *testing.T) assisted {
	t.Parallel()
	a := assisted{t, t.TempDir(), t.TempDir(), fakemodel.Start()}
	t.Cleanup(a.model.Close)
	write(t, filepath.Join(a.root, "tables.sql"), assistTables)
	write(t, filepath.Join(a.root, "load.sql"), assistLoader)
	return a
}

func (a assisted) run(arguments ...string) string {
	a.Helper()
	out, err := command(a.home, append(arguments, a.root)...).CombinedOutput()
	if err != nil {
		a.Fatalf("%v: %v\n%s", arguments, err, out)
	}
	return string(out)
}

func (a assisted) addProfile() {
	a.run("assist", "profile", "add", "local", "--url", a.model.URL, "--model", "m")
}

// says checks what a command shows, with records' IDs left out.
func (a assisted) says(client *lspclient.Client, command, want string) {
	a.Helper()
	expect(a, want, func() string { return withoutIDs(shows(a, client, command)()) })
}

func (a assisted) does(client *lspclient.Client, command, want string) {
	a.Helper()
	if got := withoutIDs(shows(a, client, command)()); got != want {
		a.Fatalf("%s\ngot:\n%s\nwant:\n%s", command, got, want)
	}
}

func withoutIDs(text string) string {
	return regexp.MustCompile(`\b[0-9a-f]{8}\b`).ReplaceAllString(text, "ID")
}

func (a assisted) edges(want string) {
	a.Helper()
	expect(a, "n\n"+want, func() string { return query(a.home, "SELECT count(*) AS n FROM edges WHERE method = 'llm'") })
}

const (
	ignoreFix     = "Ignore dynamic-sql in this statement\n  -- forge-lsp: ignore dynamic-sql"
	claimQuestion = "The model claims this, and the source allows it, but it is not proved:\n• events → daily (INSERT)\nMerge it as inferred lineage?"
	callers       = "callers tables.sql |events"
	inferredCall  = "public.events\n  public.daily (inferred by a model)"
)

func TestAskingInTheEditor(t *testing.T) {
	a := newAssisted(t)
	client := serve(t, a.root, a.home, nil)
	a.does(client, "fixes load.sql |EXECUTE", ignoreFix)
	a.addProfile()
	a.says(client, "fixes load.sql |EXECUTE", ignoreFix+"\nAsk local what this SQL reads and writes")
	a.does(client, "fixes tables.sql |events", "")
	diagnostics := shows(t, client, "diagnostics")()

	a.model.Play(claiming("daily", "events"), claiming("events", "daily"))
	a.does(client, askAction, "the reply is quarantined as ID, and changes nothing: item 1: no INSERT in these lines is shown to read public.daily and write public.events")
	a.does(client, callers, "public.events")
	a.does(client, askAction, claimQuestion+"\nMerged 1 claim.")
	a.does(client, callers, inferredCall)
	a.does(client, "diagnostics", diagnostics)
	for cursor, want := range map[string]string{
		"|events": "No use of it could be proved.  \n**May also be used at** [load.sql:3](load.sql#L3)\n\n**Fills** [public.daily](tables.sql#L2) at [load.sql:3](load.sql#L3) (inferred by a model)",
		"|daily":  "**Filled from** [public.events](tables.sql#L1) at [load.sql:3](load.sql#L3) (inferred by a model)",
	} {
		if hover := shows(t, client, "hover tables.sql "+cursor)(); !strings.Contains(hover, want) {
			t.Errorf("the hover of %s is:\n%s", cursor, hover)
		}
	}
	a.edges("1")

	// The claim lasts as long as its own file is the same.
	a.does(client, "edit tables.sql events (id int => events (id int, more int", "")
	a.does(client, "save tables.sql", "")
	a.does(client, callers, inferredCall)
	a.does(client, "edit load.sql BEGIN => BEGIN NULL;", "")
	a.does(client, callers, "public.events")
	a.does(client, askAction, "save the file first: a model is asked only about saved text")
	a.does(client, "save load.sql", "")
	a.edges("0")
	a.does(client, "edit load.sql BEGIN NULL; => BEGIN", "")
	a.does(client, "save load.sql", "")
	a.edges("1")
	must(t, client.Close())

	client = serve(t, a.root, a.home, nil)
	defer func() { must(t, client.Close()) }()
	a.does(client, callers, inferredCall)
	_, takeBack, _ := strings.Cut(shows(t, client, "fixes load.sql |EXECUTE")(), "writes\n")
	a.does(client, "act load.sql |EXECUTE => "+takeBack, "The claims are taken back. To undo that: forge-lsp assist merge ID")
	a.does(client, callers, "public.events")
	a.edges("0")
	a.run("assist", "merge", takeBack[len(takeBack)-9:len(takeBack)-1])
	a.says(client, callers, inferredCall)
	if asked := len(a.model.Requests()); asked != 2 {
		t.Errorf("the model was asked %d times", asked)
	}
}

func TestDecliningInTheEditor(t *testing.T) {
	a := newAssisted(t)
	a.addProfile()
	client := serve(t, a.root, a.home, nil)
	defer func() { must(t, client.Close()) }()
	client.Decline()
	a.model.Play(claiming("events", "daily"))
	a.does(client, askAction, claimQuestion+"\nNothing was merged. To do that later: forge-lsp assist merge ID")
	a.does(client, callers, "public.events")
	a.edges("0")
}

func TestSlowModelHoldsNothingUp(t *testing.T) {
	a := newAssisted(t)
	a.addProfile()
	client := serve(t, a.root, a.home, nil)
	release, finished := make(chan struct{}), make(chan error, 2)
	a.model.Play(fakemodel.After(release, claiming("events", "daily")), fakemodel.After(nil, nil))
	var actions []struct {
		Command lspclient.Object `json:"command"`
	}
	params, err := client.At("load.sql", "|EXECUTE")
	must(t, err)
	params["range"] = lspclient.Object{"start": params["position"], "end": params["position"]}
	must(t, client.Call("textDocument/codeAction", params, &actions))
	for _, asked := range []string{"1", "2"} {
		go func() { finished <- client.Call("workspace/executeCommand", actions[len(actions)-1].Command, nil) }()
		expect(t, asked, func() string { return strconv.Itoa(len(a.model.Requests())) })
	}

	// Requests, edits and saves go on, and the reply then meets another file.
	a.does(client, "edit load.sql BEGIN => BEGIN PERFORM id FROM daily;", "")
	a.does(client, "definition load.sql FROM |daily", "tables.sql:2: CREATE TABLE «daily» (id int);")
	a.does(client, "save load.sql", "")
	expect(t, "n\n1", func() string {
		return query(a.home, "SELECT count(*) AS n FROM column_usages WHERE expression LIKE '%PERFORM%'")
	})
	close(release)
	must(t, <-finished)
	if notices := strings.Join(client.Notices(), "\n"); !strings.Contains(notices, "nothing was merged: load.sql has changed since the model saw it") {
		t.Error(notices)
	}
	must(t, client.Close())
	if got := query(a.home, "SELECT outcome FROM llm_records ORDER BY created_at"); got != "outcome\nvalidated\nfailed" {
		t.Error(got)
	}
}

// noNetwork fails the test that reaches it.
type noNetwork struct{ *testing.T }

func (n noNetwork) RoundTrip(*http.Request) (*http.Response, error) {
	n.Error("a request was made")
	return nil, context.Canceled
}

func TestNothingLeavesWithoutPermission(t *testing.T) {
	a := newAssisted(t)
	ctx, opened := t.Context(), &store.Store{Home: a.home}
	profile := provider.Defaults()
	profile.Name, profile.URL, profile.Model = "far", "https://model.invalid/v1", "m"
	must(t, opened.AddProfile(ctx, a.root, profile))
	saved := analysis.NewSession(plugins).Apply(analysis.Changes{Disk: map[string]*analysis.Input{"load.sql": {Text: "-- a comment\n" + assistLoader}}})
	editor := &editorAssistant{Store: opened, Root: a.root, Transport: noNetwork{t}}
	for _, setting := range []string{"external_llm", "allow_full_source"} {
		request, err := editor.Prepare(ctx, saved, assist.Question{Path: "load.sql", Lines: assist.Lines{Start: 4}, Task: assist.Tasks[0]})
		must(t, err)
		if _, err := editor.Assistant.Ask(ctx, request); err == nil || !strings.HasSuffix(err.Error(), "store settings "+setting+" true") {
			t.Errorf("without %s: %v", setting, err)
		}
		must(t, opened.SetSetting(ctx, a.root, setting, "true"))
	}
	question := ""
	proposal, err := editor.Ask(ctx, saved, "load.sql", 4, "far", func(sentence string) bool {
		question = sentence
		return false
	})
	if records, _ := opened.Records(ctx, a.root); proposal != nil || err != nil || records != nil || question != "Send lines 2-6 of load.sql to model.invalid?" {
		t.Error(proposal, err, records, question)
	}
}

func TestAskingAboutFilesAsTheyAreSaved(t *testing.T) {
	a := newAssisted(t)
	a.addProfile()
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(assistLoader, "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	sent := map[string]bool{}
	for _, content := range []string{assistLoader, "\ufeff" + strings.TrimSpace(assistLoader), strings.ReplaceAll(assistLoader, "\n", "\r"), string(wide)} {
		write(t, filepath.Join(a.root, "load.sql"), content)
		a.model.Play(claiming("events", "daily"))
		a.run("assist", "merge", strings.TrimPrefix(a.run("assist", "ask", "load.sql:3"), "validated: ")[:8])
		if got := a.run("dependents", "events"); !strings.HasPrefix(got, "public.daily  model  load.sql:3  inferred\n") {
			t.Errorf("%q:\n%s", content, got)
		}
		requests := a.model.Requests()
		sent[regexp.MustCompile(`[0-9a-f]{64}`).ReplaceAllString(requests[len(requests)-1].Body, "")] = true
	}
	if len(sent) != 1 {
		t.Errorf("the requests differ: %v", sent)
	}
}

func TestClaimsAreReadWithoutTheDatabase(t *testing.T) {
	a := newAssisted(t)
	a.run("dependents", "events")
	if entries, _ := os.ReadDir(a.home); len(entries) > 0 {
		t.Errorf("the home holds %v", entries)
	}
	a.addProfile()
	a.model.Play(claiming("events", "daily"))
	a.run("assist", "merge", strings.TrimPrefix(a.run("assist", "ask", "load.sql:3"), "validated: ")[:8])
	want, opened := a.run("dependents", "events"), &store.Store{Home: a.home}
	write(t, opened.NoticeFile(a.root), "junk")
	if got, err := command(a.home, "dependents", "events", a.root).CombinedOutput(); err == nil || !strings.Contains(string(got), "which forge-lsp index writes anew") {
		t.Error(string(got), err)
	}
	a.run("index")
	write(t, opened.File(), "junk")
	if got := a.run("dependents", "events"); got != want || !strings.Contains(got, "inferred") {
		t.Error(got)
	}
}

func TestRetention(t *testing.T) {
	a := newAssisted(t)
	ctx, opened := t.Context(), &store.Store{Home: a.home}
	must(t, opened.SetSetting(ctx, a.root, "llm_history", "true"))
	for _, days := range []int{29, 2} {
		for _, outcome := range []store.Outcome{store.Merged, store.Quarantined, store.Validated} {
			must(t, opened.PutRecord(ctx, a.root, &store.Record{
				ID: fmt.Sprint(outcome, days), Outcome: outcome, CreatedAt: time.Now().AddDate(0, 0, -days),
				Sent: "s", Reply: "r", Claims: make([]analysis.Claim, 1),
			}))
		}
	}
	kept := func() (all string) {
		records, err := opened.Records(ctx, a.root)
		must(t, err)
		for _, record := range records {
			all += fmt.Sprintf("%s:%s%s%d ", record.ID, record.Sent, record.Reply, len(record.Claims))
		}
		return all
	}
	expect(t, "merged29:sr1 quarantined29:sr1 validated29:sr1 merged2:sr1 quarantined2:sr1 validated2:sr1 ", kept)
	must(t, opened.SetSetting(ctx, a.root, "llm_retention_days", "3"))
	a.addProfile()
	expect(t, "merged29:1 merged2:sr1 quarantined2:sr1 validated2:sr1 ", kept)
	must(t, opened.SetSetting(ctx, a.root, "llm_retention_days", "1"))
	must(t, opened.Tend(ctx))
	expect(t, "merged29:1 merged2:1 ", kept)
}
