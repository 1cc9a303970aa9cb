package lsp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"

	"forge-lsp/analysis"
	"forge-lsp/analysis/plugin"
	"forge-lsp/plugins/sql"
)

// wire is the client's end of a connection, in literal messages.
type wire struct {
	*testing.T
	connection net.Conn
	received   chan string
}

func connect(t *testing.T, serve func(io.ReadWriteCloser)) wire {
	client, server := net.Pipe()
	go serve(server)
	t.Cleanup(func() { _ = client.Close() })
	w := wire{t, client, make(chan string, 1<<16)}
	go func() {
		defer close(w.received)
		for reader := bufio.NewReader(client); ; {
			var length int
			if _, err := fmt.Fscanf(reader, "Content-Length: %d\r\n\r\n", &length); err != nil {
				return
			}
			body := make([]byte, length)
			if _, err := io.ReadFull(reader, body); err != nil {
				return
			}
			w.received <- string(body)
		}
	}()
	return w
}

func (w wire) frame(body string) {
	if _, err := fmt.Fprintf(w.connection, "Content-Length: %d\r\n\r\n%s", len(body), body); err != nil {
		w.Fatal(err)
	}
}

func (w wire) send(format string, arguments ...any) {
	w.frame(`{"jsonrpc":"2.0",` + fmt.Sprintf(format, arguments...) + "}")
}

// expect requires the next response to hold each of the parts.
func (w wire) expect(parts ...string) {
	w.Helper()
	for message := range w.received {
		if strings.Contains(message, `"method":`) {
			continue
		}
		for _, part := range parts {
			if !strings.Contains(message, part) {
				w.Fatalf("got %s, want %s in it", message, part)
			}
		}
		return
	}
	w.Fatal("the connection closed")
}

var quiet = slog.New(slog.DiscardHandler)

func start(t *testing.T, language plugin.Plugin) (wire, chan error) {
	result := make(chan error, 1)
	return connect(t, func(transport io.ReadWriteCloser) {
		result <- Serve(context.Background(), transport, Options{Plugins: analysis.Plugins{language}, Log: quiet})
	}), result
}

func (w wire) open(capabilities, text string) {
	w.send(`"id":1,"method":"initialize","params":{"capabilities":%s}`, capabilities)
	w.expect(`"capabilities"`)
	w.send(`"method":"initialized","params":{}`)
	w.send(`"method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:1","languageId":"sql","version":0,"text":%q}}`, text)
}

func (w wire) definition(id, character int) {
	w.send(`"id":%d,"method":"textDocument/definition","params":{"textDocument":{"uri":"untitled:1"},"position":{"line":0,"character":%d}}`, id, character)
}

func TestLifecycleAndBadMessages(t *testing.T) {
	w, result := start(t, sql.Plugin{})
	w.definition(7, 0)
	w.expect(`"id":7`, "-32002")
	w.open(`{"textDocument":{"hover":"mistyped"},"workspace":7}`, "SELECT t.a FROM (SELECT 1 AS a) t")

	w.frame(`{"jsonrpc": "2.0", "id": `)
	w.expect(`"id":null`, "-32700")
	w.frame(`42`)
	w.expect(`"error"`)
	w.send(`"method":"$/unknown"`)
	w.send(`"method":"textDocument/didChange","params":{"textDocument":5}`)
	w.send(`"method":"textDocument/didChange","params":{"textDocument":{"uri":"untitled:unopened"},"contentChanges":[{"text":""}]}`)
	w.send(`"id":2,"method":"no/such"`)
	w.expect(`"id":2`, "-32601")
	w.send(`"id":3,"method":"textDocument/hover","params":{"position":"x"}`)
	w.expect(`"id":3`, "-32602")
	w.definition(4, 9)
	w.expect(`"id":4`, `"uri":"untitled:1"`, `"start":{"line":0,"character":29}`)

	w.send(`"id":5,"method":"shutdown"`)
	w.expect(`"id":5`, `"result":null`)
	w.definition(6, 9)
	w.expect(`"id":6`, "-32600")
	w.send(`"method":"exit"`)
	if err := <-result; err != nil {
		t.Errorf("Serve returned %v", err)
	}
}

func TestExitWithoutShutdown(t *testing.T) {
	w, result := start(t, sql.Plugin{})
	w.send(`"method":"exit"`)
	if err := <-result; !errors.Is(err, ErrNoShutdown) {
		t.Errorf("Serve returned %v", err)
	}
}

func TestPositionEncodings(t *testing.T) {
	for capabilities, shift := range map[string]int{`{}`: 2, `{"general":{"positionEncodings":["utf-8","utf-16"]}}`: 4} {
		w, _ := start(t, sql.Plugin{})
		w.open(capabilities, "/*😀*/ SELECT t.a FROM (SELECT 1 AS a) t")
		w.definition(2, 14+shift)
		w.expect(fmt.Sprintf(`"start":{"line":0,"character":%d}`, 34+shift))
	}
}

func TestEachRequestSeesExactlyTheEditsBeforeIt(t *testing.T) {
	const edits = 500
	w, _ := start(t, sql.Plugin{})
	w.open(`{}`, "SELECT t.a FROM (SELECT 1 AS a) t")
	for i := 1; i <= edits; i++ {
		w.send(`"method":"textDocument/didChange","params":{"textDocument":{"uri":"untitled:1","version":%d},`+
			`"contentChanges":[{"range":{"start":{"line":0,"character":25},"end":{"line":0,"character":25}},"text":" "}]}`, i)
		w.definition(i, 9)
	}
	for answered := 0; answered < edits; {
		message := <-w.received
		var id int
		if _, rest, isResponse := strings.Cut(message, `"id":`); isResponse {
			if _, err := fmt.Sscanf(rest, "%d", &id); err != nil || !strings.Contains(message, fmt.Sprintf(`"start":{"line":0,"character":%d}`, 29+id)) {
				t.Fatalf("wrong answer: %s", message)
			}
			answered++
		}
	}
}

// stalling parses nothing until it is released.
type stalling struct {
	sql.Plugin
	release chan struct{}
}

func (s stalling) Parse(source plugin.Source, previous plugin.Unit) plugin.Unit {
	<-s.release
	return s.Plugin.Parse(source, previous)
}

func TestCancellation(t *testing.T) {
	slow := stalling{release: make(chan struct{})}
	w, _ := start(t, slow)
	w.open(`{}`, "SELECT t.a FROM (SELECT 1 AS a) t")
	w.definition(2, 9)
	w.send(`"method":"$/cancelRequest","params":{"id":2}`)
	w.expect(`"id":2`, "-32800")
	close(slow.release)
	w.definition(3, 9)
	w.expect(`"id":3`, `"character":29`)
}

func TestAPanicCostsOneMessage(t *testing.T) {
	d := &dispatcher{log: quiet, route: func(method string) (handler, error) {
		return func([]byte) (answer, error) {
			if method == "early" {
				panic("on the read loop")
			}
			return func(context.Context) (any, error) {
				if method == "late" {
					panic("off the read loop")
				}
				return "fine", nil
			}, nil
		}, nil
	}}
	w := connect(t, func(transport io.ReadWriteCloser) { newConnection(transport).Go(context.Background(), d.handle) })
	w.send(`"method":"early"`)
	for _, method := range []string{"early", "late"} {
		w.send(`"id":1,"method":%q`, method)
		w.expect("-32603", "read loop")
	}
	w.send(`"id":2,"method":"other"`)
	w.expect(`"result":"fine"`)
}
