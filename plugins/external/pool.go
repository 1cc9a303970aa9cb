package external

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/coprocess"
)

const (
	maxProcesses = 4
	// A plugin is switched off when it has failed on so many files in a row, or has hung so often.
	maxFailedFiles = 5
	maxTimeouts    = 2
)

// worker is one process of a plugin, past initialize.
type worker struct {
	*coprocess.Process
	greeting
	// version tells this plugin from any that may answer differently.
	version string
}

// startWorker returns the process even with an error, if there is one, for the sake of its log.
func startWorker(program coprocess.Program, timeout time.Duration) (w *worker, err error) {
	w = &worker{version: program.Fingerprint()}
	if w.Process, err = program.Start(); err != nil {
		return nil, fmt.Errorf("it cannot be run: %w", err)
	}
	raw, err := w.Call("initialize", initializeParams{Protocol}, timeout)
	if err == nil {
		w.greeting, err = readGreeting(raw)
	}
	if w.version += " " + w.Version; err != nil {
		w.Stop()
		return w, fmt.Errorf("at initialize, %w", err)
	}
	return w, nil
}

// analyze reports whether the process still runs.
func (w *worker) analyze(source plugin.Source, timeout time.Duration) (found *result, alive bool, err error) {
	text := sendable(source.Text)
	raw, err := w.Call("analyze", analyzeParams{source.Path, text}, timeout)
	if err != nil {
		_, answered := errors.AsType[*coprocess.Error](err)
		return nil, answered, err
	}
	found, err = readResult(raw, text, w.Positions)
	return found, true, err
}

// pool starts the processes of a plugin as they are needed, and gives up on one that keeps failing.
type pool struct {
	program coprocess.Program
	timeout time.Duration
	// switchedOff is called once at most.
	switchedOff func(cause error)
	// turns holds a token for each process that is at work.
	turns chan struct{}
	// firstVersion is that of the first process, or "" if none starts.
	firstVersion func() string

	mu       sync.Mutex // guards the fields below
	idle     []*worker
	failed   map[string]bool // since the last success
	timeouts int
	off      error
}

func newPool(program coprocess.Program, timeout time.Duration, switchedOff func(error)) *pool {
	p := &pool{
		program: program, timeout: timeout, switchedOff: switchedOff,
		turns: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxProcesses)), failed: map[string]bool{},
	}
	p.firstVersion = sync.OnceValue(func() string {
		w, err := p.take()
		if err != nil {
			return ""
		}
		p.release(w)
		return w.version
	})
	return p
}

func (p *pool) take() (w *worker, err error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		w, p.idle = p.idle[last], p.idle[:last]
	}
	err = p.off
	p.mu.Unlock()
	if w != nil || err != nil {
		return w, err
	}
	if w, err = startWorker(p.program, p.timeout); err != nil {
		return nil, p.switchOff(err)
	}
	return w, nil
}

func (p *pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.off != nil {
		w.Stop()
	} else {
		p.idle = append(p.idle, w)
	}
}

// analyze also reports whether the result is one of firstVersion, which it is not if the plugin has changed since.
func (p *pool) analyze(source plugin.Source) (found *result, current bool, err error) {
	if len(source.Text) > maxFileBytes {
		return nil, false, fmt.Errorf("it is given no file of more than %d MiB", maxFileBytes>>20)
	}
	version := p.firstVersion()
	p.turns <- struct{}{}
	defer func() { <-p.turns }()
	// A process may have ended for a reason other than this file, so the file gets a second, fresh one.
	w, err := p.take()
	for retried := false; err == nil; retried = true {
		found, alive, failure := w.analyze(source, p.timeout)
		if alive {
			p.release(w)
		}
		if alive || retried || errors.Is(failure, coprocess.ErrTimeout) {
			return found, w.version == version, p.note(source.Path, failure)
		}
		if w, err = startWorker(p.program, p.timeout); err != nil {
			err = p.switchOff(err)
		}
	}
	return nil, false, err
}

// note takes the outcome for a file, and returns its failure.
func (p *pool) note(path string, failure error) error {
	p.mu.Lock()
	if p.failed[path] = true; failure == nil {
		clear(p.failed)
	} else if errors.Is(failure, coprocess.ErrTimeout) {
		p.timeouts++
	}
	hopeless := len(p.failed) >= maxFailedFiles || p.timeouts >= maxTimeouts
	p.mu.Unlock()
	if hopeless && failure != nil {
		return p.switchOff(fmt.Errorf("it keeps failing: on %s, %w", path, failure))
	}
	return failure
}

// switchOff returns the first cause.
func (p *pool) switchOff(cause error) error {
	first, isFirst := p.stop(cause)
	if isFirst {
		p.switchedOff(cause)
	}
	return errors.New(first)
}

// stop ends the idle processes now, and the others once they have answered.
func (p *pool) stop(cause error) (firstCause string, isFirst bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if isFirst = p.off == nil; isFirst {
		p.off = cause
	}
	for _, w := range p.idle {
		w.Stop()
	}
	p.idle = nil
	return p.off.Error(), isFirst
}
