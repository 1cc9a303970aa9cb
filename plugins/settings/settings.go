// Package settings is the plugin that reports the mistakes in forge-lsp.toml.
package settings

import (
	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// Plugin reads the workspace's forge-lsp.toml.
type Plugin struct{}

// Name implements plugin.Plugin.
func (Plugin) Name() string { return "settings" }

// Claims implements plugin.Plugin.
func (Plugin) Claims(path string) bool { return path == config.FileName }

// Parse implements plugin.Plugin.
func (Plugin) Parse(source plugin.Source, _ plugin.Unit) plugin.Unit {
	_, problems := config.Parse(source.Text)
	found := &facts.Facts{Subject: columns.NoSlot, Diagnostics: problems}
	if problems != nil {
		found.Gaps = []facts.Gap{{Span: problems[0].Span, Reason: "settings that cannot be read", Names: []string{facts.AnyName}}}
	}
	return plugin.Fixed(source, found, nil)
}

// Decode implements plugin.Plugin.
func (p Plugin) Decode(source plugin.Source, _ []byte) (plugin.Unit, error) {
	return p.Parse(source, nil), nil
}

// Plan implements plugin.Plugin.
func (Plugin) Plan([]plugin.Outline) plugin.Plan { return plugin.Plan{} }
