// Package coprocess runs another program, and asks it one thing at a time in
// JSON-RPC 2.0, with one message to a line. It trusts nothing that the program does.
package coprocess

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// MaxMessageBytes bounds an answer, and also what is logged on the way to it.
	MaxMessageBytes = 32 << 20
	keptLogBytes    = 4096
	// exitGrace is how long a program that has closed its output gets to tell its exit status.
	exitGrace = 500 * time.Millisecond
)

// ErrTimeout is in the error of a call that got no answer in time.
var ErrTimeout = errors.New("it gave no answer")

// Error is a program's own answer that it cannot do what was asked. After any other error the process is over.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return "it answered with the error " + Excerpt(e.Message) }

// Process is a running program. One goroutine at a time may use Call.
type Process struct {
	command   *exec.Cmd
	input     io.Writer
	output    *bufio.Scanner
	log       log
	lastID    int
	awaitExit func()
	// Stop ends the program and all that it has started. Any goroutine may call it, at any time.
	Stop func()
}

// Start runs the program.
func (p Program) Start() (*Process, error) {
	command, err := p.command()
	if err != nil {
		return nil, err
	}
	process := &Process{command: command}
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	command.Stderr, command.WaitDelay = &process.log, exitGrace
	killAll, err := startTethered(command)
	if err != nil {
		return nil, err
	}
	process.input, process.output = input, bufio.NewScanner(output)
	process.output.Buffer(make([]byte, 64<<10), MaxMessageBytes)
	process.awaitExit = sync.OnceFunc(func() { _ = command.Wait() }) // its state says more than the error
	process.Stop = sync.OnceFunc(func() {
		killAll()
		_ = command.Process.Kill() // in case it has left its group
		process.awaitExit()
	})
	return process, nil
}

type request struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id"`
	Method  string `json:"method"`
	Params  any    `json:"params"`
}

type response struct {
	Version string         `json:"jsonrpc"`
	ID      int            `json:"id"`
	Result  jsontext.Value `json:"result"`
	Error   *Error         `json:"error"`
}

// Call returns the result of a request.
func (p *Process) Call(method string, params any, timeout time.Duration) (jsontext.Value, error) {
	p.lastID++
	p.log.allowMore()
	message, err := json.Marshal(request{"2.0", p.lastID, method, params}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	// Stopping closes both pipes, which ends any wait.
	deadline := time.AfterFunc(timeout, p.Stop)
	go func() { _, _ = p.input.Write(append(message, '\n')) }() // a failure shows in what is read, or is not
	line := p.nextLine()
	switch inTime := deadline.Stop(); {
	case !inTime:
		err = fmt.Errorf("%w within %s", ErrTimeout, timeout)
	case errors.Is(p.output.Err(), bufio.ErrTooLong):
		err = fmt.Errorf("it wrote a line of more than %d MiB", MaxMessageBytes>>20)
	case p.log.overflowed():
		err = fmt.Errorf("it wrote more than %d MiB to standard error", MaxMessageBytes>>20)
	case line == nil:
		err = p.ending()
	default:
		var answer response
		switch {
		case json.Unmarshal(line, &answer, jsontext.AllowInvalidUTF8(true)) != nil || answer.Version != "2.0" || answer.Result == nil && answer.Error == nil:
			err = fmt.Errorf("it wrote %s, which is no JSON-RPC 2.0 response on one line", Excerpt(string(line)))
		case answer.ID != p.lastID:
			err = fmt.Errorf("it answered the request %d with the id %d", p.lastID, answer.ID)
		case answer.Error != nil:
			return nil, answer.Error
		default:
			return answer.Result, nil
		}
	}
	p.Stop()
	return nil, err
}

// nextLine returns nil at the end of the output.
func (p *Process) nextLine() []byte {
	for p.output.Scan() {
		if line := bytes.TrimSpace(p.output.Bytes()); len(line) > 0 {
			return line
		}
	}
	return nil
}

// ending says how a program that has closed its output ended.
func (p *Process) ending() error {
	deadline := time.AfterFunc(exitGrace, func() { _ = p.command.Process.Kill() })
	p.awaitExit()
	deadline.Stop()
	p.Stop()
	text := "it ended (" + p.command.ProcessState.String() + ")"
	if log := p.Log(); log != "" {
		text += " after writing " + Excerpt(log[strings.LastIndexByte(log, '\n')+1:])
	}
	return errors.New(text)
}

// Log returns the end of what the program has written to standard error.
func (p *Process) Log() string {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return strings.TrimSpace(string(p.log.tail))
}

// Excerpt quotes the start of a program's text.
func Excerpt(text string) string { return fmt.Sprintf("%.160q", text) }

type log struct {
	mu      sync.Mutex
	tail    []byte
	written int
}

// Write fails once there is too much, which closes the pipe.
func (l *log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written += len(data); l.written > MaxMessageBytes {
		return 0, io.ErrShortWrite
	}
	l.tail = append(l.tail, data...)
	l.tail = l.tail[max(0, len(l.tail)-keptLogBytes):]
	return len(data), nil
}

func (l *log) overflowed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written > MaxMessageBytes
}

func (l *log) allowMore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written <= MaxMessageBytes {
		l.written = 0
	}
}
