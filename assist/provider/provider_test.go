package provider

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"forge-lsp/internal/fakemodel"
)

const key = "not-a-real-key-0123"

func profileAt(address string) Profile {
	p := Defaults()
	p.Name, p.URL, p.Model = "p", address, "m"
	return p
}

// offline stands in for the network, so that nothing is connected to or looked up.
type offline struct{ asked []string }

func (o *offline) RoundTrip(request *http.Request) (*http.Response, error) {
	o.asked = append(o.asked, request.URL.String())
	recorder := httptest.NewRecorder()
	fakemodel.Says("fine", "stop")(recorder, request)
	return recorder.Result(), nil
}

func TestGuardsComeBeforeTheNetwork(t *testing.T) {
	everything := Permissions{External: true, FullSource: true}
	for _, c := range []struct {
		url     string
		whole   bool
		allowed Permissions
		refusal string
	}{
		{"", false, everything, "needs --url"},
		{"ftp://127.0.0.1/v1", false, everything, "needs --url"},
		{"http://model.invalid/v1", false, everything, "needs https://"},
		{"http://192.0.2.1/v1", false, everything, "needs https://"},
		{"http://localhost.invalid/v1", false, everything, "needs https://"},
		{"http://127.0.0.1.invalid/v1", false, everything, "needs https://"},
		{"http://127.0.0.1@model.invalid/v1", false, everything, "cannot hold a user"},
		{"https://model.invalid/v1?key=1", false, everything, "cannot hold a user"},
		{"https://model.invalid/v1", false, Permissions{}, "external_llm"},
		{"https://[2001:db8::1]/v1", false, Permissions{FullSource: true}, "external_llm"},
		{"https://model.invalid/v1", true, Permissions{External: true}, "allow_full_source"},
		{"https://model.invalid/v1", false, Permissions{External: true}, ""},
		{"https://model.invalid/v1", true, everything, ""},
		{"http://127.0.0.1:1/v1", true, Permissions{}, ""},
		{"http://[::1]:1/v1", true, Permissions{}, ""},
		{"http://localhost:1/v1", true, Permissions{}, ""},
	} {
		network := &offline{}
		_, err := profileAt(c.url).Send(t.Context(), Message{WholeFile: c.whole}, c.allowed, network)
		if c.refusal == "" && (err != nil || strings.Join(network.asked, " ") != c.url+"/chat/completions") {
			t.Errorf("%+v: %v, %v", c, err, network.asked)
		} else if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal) || network.asked != nil) {
			t.Errorf("%+v: %v, %v", c, err, network.asked)
		}
	}
}

func TestLocalhostMustLeadHere(t *testing.T) {
	if onlyLoopback("tcp", "192.0.2.1:80", nil) == nil || errors.Join(onlyLoopback("tcp", "127.0.0.1:80", nil), onlyLoopback("tcp", "[::1]:80", nil)) != nil {
		t.Error("the wrong addresses pass")
	}
}

func TestReplies(t *testing.T) {
	t.Setenv("MODEL_KEY", key+"\n")
	elsewhere := fakemodel.Start()
	defer elsewhere.Close()
	fine, busy := fakemodel.Says("fine", "stop"), fakemodel.Raw(429, "", "Retry-After", "0")
	hangsUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	type turns = []http.HandlerFunc
	for name, c := range map[string]struct {
		turns turns // each must be taken
		want  string
	}{
		"honest":            {turns{fine}, "fine"},
		"echoes the key":    {turns{fakemodel.Says("got "+key, "stop")}, "got [redacted]"},
		"escapes the key":   {turns{fakemodel.Says(`{"a": "\u006e\u006Ft\\u002d`+key[4:]+`"}`, "stop")}, `{"a": "[redacted]"}`},
		"rate-limited":      {turns{busy, fakemodel.Raw(503, "", "Retry-After", "0"), fine}, "fine"},
		"always busy":       {turns{busy, busy, busy}, "answered 429 Too Many Requests"},
		"busy for too long": {turns{fakemodel.Raw(429, "", "Retry-After", "9000")}, "answered 429 Too Many Requests"},
		"hangs up once":     {turns{hangsUp, fine}, "fine"},
		"rejects the key":   {turns{fakemodel.Raw(401, `{"error": {"message": "bad key `+key+`"}}`)}, "answered 401 Unauthorized: bad key [redacted]"},
		"not found":         {turns{fakemodel.Raw(404, "<html>")}, "answered 404 Not Found"},
		"redirects":         {turns{fakemodel.Raw(307, "", "Location", elsewhere.URL)}, "answered 307, and a redirect is never followed; put the final URL into the profile"},
		"no JSON":           {turns{fakemodel.Raw(200, "<html>")}, "sent no chat completion: invalid character '<' looking for beginning of value"},
		"no choices":        {turns{fakemodel.Raw(200, "{}")}, "sent no chat completion"},
		"endless":           {turns{fakemodel.Says(strings.Repeat("x", 2<<20), "stop")}, "sent more than 1 MiB"},
		"slow":              {turns{fakemodel.After(nil, fine)}, "did not answer within 300ms"},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakemodel.Start()
			defer server.Close()
			server.Play(c.turns...)
			p := profileAt(server.URL + "/v1/")
			if p.KeyVariable = "MODEL_KEY"; name == "slow" {
				p.TimeoutSeconds = 0.3
			}
			message := Message{System: "s", User: "a < b"}
			reply, err := p.Send(t.Context(), message, Permissions{}, nil)
			if err != nil {
				reply.Text = strings.TrimPrefix(err.Error(), p.Host()+" ")
			}
			if reply.Text != c.want || reply.Usage.Attempts != len(c.turns) {
				t.Errorf("got %q after %d attempts", reply.Text, reply.Usage.Attempts)
			}
			address, body, err := p.Preview(t.Context(), message)
			for _, request := range server.Requests() {
				if err != nil || request != (fakemodel.Request{Path: "/v1/chat/completions", Authorization: "Bearer " + key, Body: string(body)}) || address != server.URL+request.Path {
					t.Errorf("sent %+v, previewed %s %s, %v", request, address, body, err)
				}
			}
		})
	}
	if len(elsewhere.Requests()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(fakemodel.Says("fine", "stop"))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	reply, err := profileAt(server.URL).Send(t.Context(), Message{}, Permissions{}, nil)
	if err == nil || !strings.Contains(err.Error(), "certificate") || reply.Usage.Attempts != 1 {
		t.Errorf("got %v after %d attempts", err, reply.Usage.Attempts)
	}
}

func TestCancelling(t *testing.T) {
	server := fakemodel.Start()
	defer server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	server.Play(func(_ http.ResponseWriter, request *http.Request) {
		cancel()
		<-request.Context().Done()
	})
	if _, err := profileAt(server.URL).Send(ctx, Message{}, Permissions{}, nil); err == nil || err.Error() != "the request was cancelled" {
		t.Error(err)
	}
}
