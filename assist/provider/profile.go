// Package provider talks to one OpenAI-compatible endpoint, and to no other host.
package provider

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"forge-lsp/assist/redact"
)

// Kind names the only protocol there is.
const Kind = "openai-compatible"

// Profile says how to reach a model. It never holds a credential.
type Profile struct {
	Name     string `json:"name"`
	Provider string `json:"provider"`
	URL      string `json:"url"`
	Model    string `json:"model"`
	// KeyVariable names the environment variable that holds the key. A local server may need none.
	KeyVariable string `json:"key_env,omitzero"`
	// TimeoutSeconds covers a request with all its retries.
	TimeoutSeconds float64 `json:"timeout_seconds"`
	Retries        int     `json:"retries"`
	MaxSourceBytes int     `json:"max_source_bytes"`
	// MaxTokens bounds the reply, unless it is 0.
	MaxTokens int `json:"max_tokens,omitzero"`
}

// Defaults has no URL and no model: nothing is ever sent to a place that the user did not name.
func Defaults() Profile {
	return Profile{Provider: Kind, TimeoutSeconds: 120, Retries: 2, MaxSourceBytes: 32 << 10}
}

const (
	longestTimeout = 3600
	mostRetries    = 10
	mostSource     = 1 << 20
	longestName    = 64
	capitals       = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits         = "0123456789"
)

func consistsOf(text, characters string) bool { return strings.Trim(text, characters) == "" }

// Check returns the first fault. It repeats no value, since a key may have been typed in its place.
func (p Profile) Check() error {
	address, err := url.Parse(p.URL)
	switch {
	case p.Name == "" || len(p.Name) > longestName || !consistsOf(strings.ToUpper(p.Name), capitals+digits+"._-") || redact.HasToken(p.Name):
		return fmt.Errorf("a profile's name is 1 to %d letters, digits, dots, dashes or underscores, and no key", longestName)
	case p.Provider != Kind:
		return errors.New("the only provider is " + Kind)
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("a profile needs --url, which starts with http:// or https://, as in http://127.0.0.1:8080/v1")
	case address.User != nil || strings.ContainsAny(p.URL, "?#") || redact.HasToken(p.URL):
		return errors.New("the URL cannot hold a user, password, key, query or fragment; put the key into a variable, and name that with --key-env")
	case strings.HasSuffix(strings.TrimRight(address.Path, "/"), "/chat/completions"):
		return errors.New("give the URL without /chat/completions, which is added to it")
	case address.Scheme != "https" && !p.Loopback():
		return errors.New("a provider on another machine needs https://")
	case strings.TrimSpace(p.Model) == "" || redact.HasToken(p.Model):
		return errors.New("a profile needs --model, with the name that the provider knows the model by")
	case len(p.KeyVariable) > longestName || !consistsOf(p.KeyVariable, capitals+digits+"_") || strings.IndexAny(p.KeyVariable, digits) == 0 || redact.HasToken(p.KeyVariable):
		return errors.New("--key-env takes the name of a variable in capitals, such as MODEL_KEY, and never the key itself")
	case p.TimeoutSeconds <= 0 || p.TimeoutSeconds > longestTimeout:
		return errors.New("--timeout must be above 0, and at most an hour")
	case p.Retries < 0 || p.Retries > mostRetries:
		return fmt.Errorf("--retries must be from 0 to %d", mostRetries)
	case p.MaxSourceBytes < 1 || p.MaxSourceBytes > mostSource:
		return fmt.Errorf("--max-source-bytes must be from 1 to %d", mostSource)
	case p.MaxTokens < 0:
		return errors.New("--max-tokens cannot be negative")
	}
	return nil
}

func (p Profile) address() *url.URL {
	if address, err := url.Parse(p.URL); err == nil {
		return address
	}
	return &url.URL{}
}

// Host returns the provider's host, with its port.
func (p Profile) Host() string { return p.address().Host }

// Loopback reports, from its spelling alone, whether the provider is on this machine. No name is looked up for that.
func (p Profile) Loopback() bool {
	host := p.address().Hostname()
	number, err := netip.ParseAddr(host)
	return err == nil && number.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Key returns what the profile's variable holds now.
func (p Profile) Key() string { return strings.TrimSpace(os.Getenv(p.KeyVariable)) }

// Permissions are what the user lets a provider on another machine have.
type Permissions struct{ External, FullSource bool }

// Message is what a model is sent.
type Message struct {
	System, User string
	// WholeFile means that it holds every statement of a file.
	WholeFile bool
}

// Refusal returns why a message may not be sent, or nil.
func (p Profile) Refusal(message Message, allowed Permissions) error {
	if err := p.Check(); err != nil {
		return err
	}
	switch {
	case !p.Loopback() && !allowed.External:
		return fmt.Errorf("%s is not on this machine; to let code go there, run: forge-lsp store settings external_llm true", p.Host())
	case !p.Loopback() && message.WholeFile && !allowed.FullSource:
		return fmt.Errorf("these lines are the whole file, and %s is not on this machine; ask about fewer lines, or run: forge-lsp store settings allow_full_source true", p.Host())
	case p.KeyVariable != "" && p.Key() == "":
		return fmt.Errorf("the variable %s, which should hold the key of the profile %s, is not set", p.KeyVariable, p.Name)
	}
	return nil
}
