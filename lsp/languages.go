package lsp

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/config"
	"forge-lsp/analysis/plugin"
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
	s.askFor(languages.Patterns)
	return languages
}

func (s *server) askFor(globs []string) {
	for _, pattern := range selectors(globs) {
		// The client sends what is built in already.
		if _, asked := s.registered.LoadOrStore(pattern, true); !asked && !s.Plugins.Claims(pattern) && path.Ext(pattern) != path.Ext(config.FileName) {
			go s.register(pattern)
		}
	}
}

// askForProjects asks for the files of each kind of project that one of some paths founds.
func (w *workspace) askForProjects(paths []string) {
	for _, candidate := range w.languages.Plugins {
		if founder, is := candidate.(plugin.Founder); is && slices.ContainsFunc(paths, founder.Founds) {
			w.server.askFor(founder.Patterns())
		}
	}
}

var (
	extensionsAtEnd = regexp.MustCompile(`\.(\w+|\{\w+(,\w+)*\})$`)
	plainName       = regexp.MustCompile(`^[\w-]+$`)
)

// selectors widens globs to their extensions, or to a file's name if it has none, so that no two overlap.
// VS Code sends an edit once for each registration that matches, which would garble the text.
func selectors(globs []string) (patterns []string) {
	for _, glob := range globs {
		if match := extensionsAtEnd.FindStringSubmatch(glob); match != nil {
			for extension := range strings.SplitSeq(strings.Trim(match[1], "{}"), ",") {
				patterns = append(patterns, "**/*."+extension)
			}
		} else if name := path.Base(glob); plainName.MatchString(name) {
			patterns = append(patterns, "**/"+name)
		}
	}
	return patterns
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
	// A client that cannot be asked for the text has to attach by itself, as the Neovim plugin does, and then gives the files every feature.
	if s.client.capability("textDocument", "synchronization", "dynamicRegistration") != true {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if _, err := s.connection.Call(ctx, "client/registerCapability", object{"registrations": registrations}, nil); err != nil {
		s.Log.Warn("the client does not send a plugin's files", "pattern", pattern, "error", err)
	}
}
