// Package fakemodel is a loopback server that plays an OpenAI-compatible provider, for tests and benchmarks.
package fakemodel

import (
	"encoding/json/v2"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Request is one that the server has had.
type Request struct{ Path, Authorization, Body string }

// Server answers each request with the next of its turns, and with 400 once there are none.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	turns    []http.HandlerFunc
	requests []Request
}

// Start returns a running server.
func Start() *Server {
	s := &Server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.take(Request{r.URL.Path, r.Header.Get("Authorization"), string(body)})(w, r)
	}))
	return s
}

func (s *Server) take(request Request) (turn http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests = append(s.requests, request); len(s.turns) == 0 {
		return Raw(http.StatusBadRequest, "no turn is left")
	}
	turn, s.turns = s.turns[0], s.turns[1:]
	return turn
}

// Play adds turns.
func (s *Server) Play(turns ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns = append(s.turns, turns...)
}

// Requests returns those so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Raw answers with a status, a body, and pairs of a header's name and value.
func Raw(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Says answers with a completion that ends for a reason, such as "stop".
func Says(content, reason string) http.HandlerFunc {
	type object = map[string]any
	body, _ := json.Marshal(object{
		"choices": []object{{"message": object{"role": "assistant", "content": content}, "finish_reason": reason}},
		"usage":   object{"prompt_tokens": 700, "completion_tokens": 90},
	})
	return Raw(http.StatusOK, string(body))
}

// After takes its turn once release is closed, unless the client has left by then. With nil it never answers.
func After(release <-chan struct{}, turn http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			turn(w, r)
		case <-r.Context().Done():
		}
	}
}
