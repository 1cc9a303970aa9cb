package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	openai "github.com/sashabaranov/go-openai"

	"forge-lsp/assist/redact"
)

// Reply is what a model answered.
type Reply struct {
	Text string
	// Cut means that it ended at the limit on tokens.
	Cut   bool
	Usage Usage
}

// Usage is what a request cost. The tokens are as the provider counts them.
type Usage struct {
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
	Attempts         int `json:"attempts"`
}

const (
	longestResponse = 1 << 20
	longestError    = 300
	firstWait       = 500 * time.Millisecond
	longestWait     = 8 * time.Second
)

// doer implements openai.HTTPDoer.
type doer func(*http.Request) (*http.Response, error)

func (do doer) Do(request *http.Request) (*http.Response, error) { return do(request) }

func (p Profile) complete(ctx context.Context, message Message, do doer) (openai.ChatCompletionResponse, error) {
	config := openai.DefaultConfig(p.Key())
	config.BaseURL, config.HTTPClient = p.URL, do
	return openai.NewClientWithConfig(config).CreateChatCompletion(ctx, openai.ChatCompletionRequest{
		Model: p.Model, MaxCompletionTokens: p.MaxTokens,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: message.System},
			{Role: openai.ChatMessageRoleUser, Content: message.User},
		},
	})
}

// Preview returns the address and body of the very request that Send would make, and sends nothing.
func (p Profile) Preview(ctx context.Context, message Message) (address string, body []byte, err error) {
	held := errors.New("held back")
	_, err = p.complete(ctx, message, func(request *http.Request) (*http.Response, error) {
		address = request.URL.String()
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
		return nil, held
	})
	if errors.Is(err, held) {
		err = nil
	}
	return address, body, err
}

// Send asks the model, unless there is a Refusal. transport is nil for the real network. The reply has its Usage even if that fails.
func (p Profile) Send(ctx context.Context, message Message, allowed Permissions, transport http.RoundTripper) (reply Reply, err error) {
	if err := p.Refusal(message, allowed); err != nil {
		return reply, err
	}
	if transport == nil {
		transport = p.transport()
	}
	timeout := time.Duration(p.TimeoutSeconds * float64(time.Second))
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client := &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		RetryMax:   p.Retries, RetryWaitMin: firstWait, RetryWaitMax: longestWait,
		CheckRetry: worthRetrying, Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
		RequestLogHook: func(retryablehttp.Logger, *http.Request, int) { reply.Usage.Attempts++ },
	}
	response, err := p.complete(ctx, message, func(request *http.Request) (*http.Response, error) {
		return bounded((&retryablehttp.RoundTripper{Client: client}).RoundTrip(request))
	})
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return reply, fmt.Errorf("%s did not answer within %s", p.Host(), timeout)
	case err != nil && ctx.Err() != nil:
		return reply, errors.New("the request was cancelled")
	case err != nil:
		return reply, errors.New(p.Host() + " " + p.explain(err))
	case len(response.Choices) == 0:
		return reply, errors.New(p.Host() + " sent no chat completion")
	}
	reply.Text, reply.Cut = redact.Key(response.Choices[0].Message.Content, p.Key()), response.Choices[0].FinishReason == openai.FinishReasonLength
	reply.Usage.PromptTokens, reply.Usage.CompletionTokens = response.Usage.PromptTokens, response.Usage.CompletionTokens
	return reply, nil
}

func (p Profile) transport() http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.DisableKeepAlives = true; p.Loopback() {
		transport.Proxy, transport.DialContext = nil, (&net.Dialer{Control: onlyLoopback}).DialContext
	}
	return transport
}

// onlyLoopback holds even if the name localhost leads elsewhere.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !target.Addr().IsLoopback() {
		return errors.New("the address is not on this machine")
	}
	return nil
}

// worthRetrying accepts connection errors, 429 and 5xx, unless the provider asks for a wait that would outlast the timeout.
func worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	if deadline, _ := ctx.Deadline(); retryablehttp.DefaultBackoff(0, 0, 0, response) > time.Until(deadline) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// statusError is a response that is no answer.
type statusError string

func (e statusError) Error() string { return string(e) }

// bounded refuses a redirect, which the library would read as an answer, and limits what is read of any other response.
func bounded(response *http.Response, err error) (*http.Response, error) {
	if response == nil {
		return nil, err
	}
	if err == nil && response.StatusCode/100 == 3 {
		err = statusError(fmt.Sprintf("answered %d, and a redirect is never followed; put the final URL into the profile", response.StatusCode))
	}
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	response.Body = http.MaxBytesReader(nil, response.Body, longestResponse)
	return response, nil
}

// explain words a failure. Providers are known to quote a key that they reject.
func (p Profile) explain(err error) string {
	text := "sent no chat completion: " + err.Error()
	if failure, ok := errors.AsType[*openai.RequestError](err); ok {
		text = fmt.Sprintf("answered %d %s", failure.HTTPStatusCode, http.StatusText(failure.HTTPStatusCode))
	} else if failure, ok := errors.AsType[*openai.APIError](err); ok {
		text = fmt.Sprintf("answered %d %s: %s", failure.HTTPStatusCode, http.StatusText(failure.HTTPStatusCode), failure.Message)
	} else if failure, ok := errors.AsType[statusError](err); ok {
		text = string(failure)
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		text = fmt.Sprintf("sent more than %d MiB", longestResponse>>20)
	} else if _, ok := errors.AsType[*net.OpError](err); ok {
		text = "cannot be reached: " + err.Error()
	}
	text = redact.Key(text, p.Key())
	return strings.ToValidUTF8(text[:min(len(text), longestError)], "")
}
