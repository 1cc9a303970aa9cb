package lsp

import (
	"context"
	"strings"
	"time"

	"forge-lsp/analysis"
)

// Languages are the plugins of one folder.
type Languages struct {
	Plugins analysis.Plugins
	// Patterns are globs of the files that the client cannot know them to read.
	Patterns []string
	// Close, if set, is called once the folder is closed.
	Close func()
}

// languagesOf also asks the client for their files.
func (s *server) languagesOf(root string) Languages {
	if root == "" || s.Languages == nil {
		return Languages{Plugins: s.Plugins}
	}
	languages := s.Languages(root, func(message string) {
		s.Log.Warn(message)
		s.warn("forge-lsp: " + inert(message))
	})
	for _, pattern := range languages.Patterns {
		// What is built in the client sends already, and a second registration would double each answer.
		if pattern = "**/" + strings.TrimPrefix(pattern, "**/"); !s.Plugins.Claims(pattern) && !s.registered[pattern] {
			s.registered[pattern] = true
			go s.register(pattern)
		}
	}
	return languages
}

type object = map[string]any

// register leaves out the outline and the colours, which belong to the language's own server.
func (s *server) register(pattern string) {
	var registrations []object
	for _, wanted := range []struct {
		feature, method string
		options         object
	}{
		{"synchronization", "didOpen", object{}},
		{"synchronization", "didChange", object{"syncKind": 2}},
		{"synchronization", "didSave", object{}},
		{"synchronization", "didClose", object{}},
		{"hover", "hover", object{}},
		{"definition", "definition", object{}},
		{"references", "references", object{}},
		{"callHierarchy", "prepareCallHierarchy", object{}},
		{"rename", "rename", object{"prepareProvider": s.client.capability("textDocument", "rename", "prepareSupport") == true}},
		{"completion", "completion", object{"triggerCharacters": []string{"."}}},
		{"signatureHelp", "signatureHelp", object{"triggerCharacters": []string{"(", ","}}},
		{"codeAction", "codeAction", object{}},
		{"codeLens", "codeLens", object{"resolveProvider": true}},
		{"inlayHint", "inlayHint", object{}},
	} {
		if s.client.capability("textDocument", wanted.feature, "dynamicRegistration") == true {
			wanted.options["documentSelector"] = []object{{"scheme": "file", "pattern": pattern}}
			registrations = append(registrations, object{"id": wanted.method + " " + pattern, "method": "textDocument/" + wanted.method, "registerOptions": wanted.options})
		}
	}
	// A client that cannot be asked for the text has to be told by its user, and then gives the files every feature.
	if s.client.capability("textDocument", "synchronization", "dynamicRegistration") != true {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if _, err := s.connection.Call(ctx, "client/registerCapability", object{"registrations": registrations}, nil); err != nil {
		s.Log.Warn("the client does not send a plugin's files", "pattern", pattern, "error", err)
	}
}
