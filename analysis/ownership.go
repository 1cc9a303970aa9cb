package analysis

import (
	"maps"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/plugin"
)

// Claims says which plugin reads each file, given the projects that are known so far.
type Claims struct {
	Plugins  Plugins
	projects map[string]project // by folder
}

type project struct {
	plugin.Project
	owner plugin.Plugin
}

// Founds reports whether a file with this path makes its folder a project.
func (c *Claims) Founds(file string) bool {
	return slices.ContainsFunc(c.Plugins, func(candidate plugin.Plugin) bool {
		founder, founds := candidate.(plugin.Founder)
		return founds && founder.Founds(file)
	})
}

// Found takes in a file that Founds accepts. Those of outer folders must come first.
func (c *Claims) Found(source plugin.Source) {
	if founder, founds := c.Owner(source.Path).(plugin.Founder); founds {
		if c.projects == nil {
			c.projects = map[string]project{}
		}
		c.projects[path.Dir(source.Path)] = project{founder.Found(source), founder.(plugin.Plugin)}
	}
}

// Reach returns what the innermost project with an answer makes of a file or folder.
func (c *Claims) Reach(name string, folder bool) plugin.Reach {
	_, reach := c.projectOf(name, folder)
	return reach
}

func (c *Claims) projectOf(name string, folder bool) (project, plugin.Reach) {
	for above := name; len(c.projects) > 0 && above != "." && above != "/"; {
		above = path.Dir(above)
		if found, known := c.projects[above]; known {
			if reach := found.Reach(name, folder); reach != plugin.Unclaimed {
				return found, reach
			}
		}
	}
	return project{}, plugin.Unclaimed
}

// Owner returns the plugin that reads a file, or nil.
func (c *Claims) Owner(file string) plugin.Plugin {
	switch found, reach := c.projectOf(file, false); reach {
	case plugin.Unclaimed:
		return c.Plugins.claimant(file)
	case plugin.Hidden:
		return nil
	default:
		return found.owner
	}
}

// Excerpt returns as much of a saved file as its plugin reads. input may be nil.
func (c *Claims) Excerpt(file string, input *Input) *Input {
	if found, _ := c.projectOf(file, false); found.Project != nil && input != nil && input.Problem == "" {
		if excerpt := found.Excerpt(plugin.Source{Path: file, Text: input.Text}); excerpt != input.Text {
			return &Input{Text: strings.Clone(excerpt)}
		}
	}
	return input
}

// refound brings the projects up to date with changes on disk. It returns
// those, with the files added that have another owner now.
func (s *Session) refound(changed map[string]*Input) (all map[string]*Input, differ bool) {
	for file, input := range changed {
		if s.claims.Founds(file) {
			if s.founding[file], differ = input, true; input == nil {
				delete(s.founding, file)
			}
		}
	}
	if !differ {
		return changed, false
	}
	files := sortedKeys(s.founding)
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	s.claims.projects = nil
	for _, file := range files {
		s.claims.Found(plugin.Source{Path: file, Text: s.founding[file].Text})
	}
	all = make(map[string]*Input, len(changed))
	for file, document := range s.disk {
		if s.claims.Owner(file) != document.Plugin {
			all[file] = &Input{Text: document.Text.Content, Raw: document.raw, Problem: document.Problem}
		}
	}
	maps.Copy(all, changed)
	return all, true
}
