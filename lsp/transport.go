package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// The protocol package's own server runs every message concurrently, which
// reorders edits, and closes the connection on a bad message. So the dispatch
// is ours: notifications run in order on the read loop, and a request leaves it
// only after it has taken its place in the order of edits.

// codec encodes payloads with the protocol package, which knows its union types.
type codec struct{}

func (codec) Marshal(value any) ([]byte, error) { return protocol.Marshal(value) }

func (codec) Unmarshal(data []byte, value any) error { return protocol.Unmarshal(data, value) }

// tolerantStream answers a frame that is not a message, and reads on.
type tolerantStream struct{ jsonrpc2.Stream }

func (s tolerantStream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		message, size, err := s.Stream.Read(ctx)
		if !errors.Is(err, jsonrpc2.ErrParse) && !errors.Is(err, jsonrpc2.ErrInvalidRequest) {
			return message, size, err
		}
		if _, err := s.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, err)); err != nil {
			return nil, 0, err
		}
	}
}

func newConnection(transport io.ReadWriteCloser) jsonrpc2.Conn {
	return jsonrpc2.NewConn(tolerantStream{jsonrpc2.NewHeaderStream(transport)}, jsonrpc2.WithCodec(codec{}))
}

// answer is the part of a request that runs off the read loop.
type answer func(context.Context) (any, error)

// handler is the part that runs on it. A notification's returns no answer.
type handler func(params []byte) (answer, error)

func decoded[Params any](handle func(*Params) (answer, error)) handler {
	return func(raw []byte) (answer, error) {
		var params Params
		if len(raw) > 0 {
			if err := protocol.Unmarshal(raw, &params); err != nil {
				return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
			}
		}
		return handle(&params)
	}
}

func notification[Params any](handle func(*Params)) handler {
	return decoded(func(params *Params) (answer, error) {
		handle(params)
		return nil, nil
	})
}

const requestCancelled jsonrpc2.Code = -32800

// dispatcher routes messages, and keeps one that fails from harming the next.
type dispatcher struct {
	// route returns a method's handler, or why it cannot be called now.
	route func(method string) (handler, error)
	log   *slog.Logger
	// handling is held while a handler runs. The read loop cannot be stopped
	// while it waits for input, so this is how anything else gets at the server.
	handling sync.Mutex
	// running maps the ID of each request that is being answered to its context.CancelFunc.
	running sync.Map
}

func (d *dispatcher) handle(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			result, err = nil, internalError(d.log, cause)
		}
		if err != nil && !request.IsCall() { // an error here would close the connection
			if !errors.Is(err, jsonrpc2.ErrMethodNotFound) {
				d.log.Warn("notification failed", "method", request.Method(), "error", err)
			}
			err = nil
		}
	}()
	finish, err := d.begin(request)
	if err != nil || finish == nil || !request.IsCall() {
		return nil, err
	}
	// The handler's own context is pooled, and must not become a parent.
	cancellable, cancel := context.WithCancel(jsonrpc2.DetachContext(ctx))
	defer cancel()
	d.running.Store(request.ID(), cancel)
	defer d.running.Delete(request.ID())
	jsonrpc2.Async(ctx)

	result, err = finish(cancellable)
	if _, coded := errors.AsType[*jsonrpc2.Error](err); cancellable.Err() != nil {
		return nil, jsonrpc2.NewError(requestCancelled, "the request was cancelled")
	} else if err != nil && !coded {
		return nil, jsonrpc2.NewError(jsonrpc2.InternalError, err.Error())
	}
	return result, err
}

// internalError reports what was recovered from a panic.
func internalError(log *slog.Logger, cause any) error {
	log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
	return jsonrpc2.NewError(jsonrpc2.InternalError, fmt.Sprint("internal error: ", cause))
}

func (d *dispatcher) begin(request *jsonrpc2.Request) (answer, error) {
	d.handling.Lock()
	defer d.handling.Unlock()
	handle, err := d.route(request.Method())
	if err != nil {
		return nil, err
	}
	return handle(request.Params())
}

func (d *dispatcher) cancel(params *protocol.CancelParams) {
	var id jsonrpc2.ID
	switch value := params.ID.(type) {
	case protocol.Integer:
		id = jsonrpc2.NewNumberID(int64(value))
	case protocol.String:
		id = jsonrpc2.NewStringID(string(value))
	}
	if cancel, running := d.running.Load(id); running {
		cancel.(context.CancelFunc)()
	}
}
