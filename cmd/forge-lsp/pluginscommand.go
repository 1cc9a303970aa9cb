package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/analysis/plugin"
	"forge-lsp/plugins/external"
)

type pluginJSON struct {
	Name    string   `json:"name"`
	BuiltIn bool     `json:"built_in"`
	Files   []string `json:"files"`
	Command []string `json:"command"`
	Problem string   `json:"problem,omitzero"`
}

func pluginsCommand() *cobra.Command {
	command := report("plugins", "List the plugins, without running any", cobra.NoArgs, func(_ context.Context, out *output, _ []string) error {
		settings, err := readUserSettings()
		if err != nil {
			return err
		}
		root, err := os.Getwd()
		if err != nil {
			return err
		}
		var all []pluginJSON
		rows := [][]string{{"NAME", "FILES", "COMMAND"}}
		for _, entry := range settings.Plugins {
			listed, runs := pluginJSON{Name: entry.Name, Files: entry.Files, Command: entry.Command}, strings.Join(entry.Command, " ")
			if _, err := entry.program(root).Executable(); err != nil {
				listed.Problem, runs = err.Error(), runs+"  (cannot be run: "+err.Error()+")"
			}
			all, rows = append(all, listed), append(rows, []string{entry.Name, strings.Join(entry.Files, " "), runs})
		}
		for _, builtIn := range plugins {
			all, rows = append(all, pluginJSON{Name: builtIn.Name(), BuiltIn: true}), append(rows, []string{builtIn.Name(), "", "built in"})
		}
		return out.either(map[string]any{"protocol": external.Protocol, "settings": userSettingsFile(), "plugins": all}, func() {
			out.table(rows)
			out.line("Each [[plugin]] in %s adds one.", userSettingsFile())
		})
	})
	command.AddCommand(checkPluginCommand())
	return command
}

// shownFindings bounds the text, which has to leave the trials in sight.
const shownFindings = 40

func checkPluginCommand() *cobra.Command {
	return report("check NAME [DIR]", "Try a plugin against the protocol, on its files in a workspace", cobra.RangeArgs(1, 2), func(_ context.Context, out *output, arguments []string) error {
		checked, err := checkPlugin(arguments[0], arguments[1:])
		if err != nil {
			return err
		}
		passed := !slices.ContainsFunc(checked.Trials, func(trial external.Trial) bool { return !trial.Passed })
		err = out.either(map[string]any{"passed": passed, "trials": checked.Trials, "findings": checked.Findings}, func() { printChecked(out, checked) })
		if err == nil && !passed {
			return errFindings
		}
		return err
	})
}

func checkPlugin(name string, folder []string) (checked external.Checked, err error) {
	settings, err := readUserSettings()
	if err != nil {
		return checked, err
	}
	i := slices.IndexFunc(settings.Plugins, func(entry pluginSettings) bool { return entry.Name == name })
	if i < 0 {
		return checked, fmt.Errorf("%s has no [[plugin]] with the name %q", userSettingsFile(), name)
	}
	root, err := rootOf(folder)
	if err != nil {
		return checked, err
	}
	tried := settings.Plugins[i].open(root, nil)
	inputs, err := (&disk.Scanner{Root: root, Plugins: analysis.Plugins{tried}}).Scan(nil)
	if err != nil {
		return checked, err
	}
	var files []plugin.Source
	for _, path := range slices.Sorted(maps.Keys(inputs)) {
		files = append(files, plugin.Source{Path: path, Text: inputs[path].Text})
	}
	return tried.Check(files), nil
}

func printChecked(out *output, checked external.Checked) {
	var rows [][]string
	for _, f := range checked.Findings[:min(len(checked.Findings), shownFindings)] {
		rows = append(rows, []string{fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column), f.Kind, fmt.Sprintf("%.200s", f.Text)})
	}
	if out.table(rows); len(checked.Findings) > shownFindings {
		out.line("and %d more, which --format json lists", len(checked.Findings)-shownFindings)
	}
	for _, trial := range checked.Trials {
		out.line("%s %s", map[bool]string{true: "ok  ", false: "FAIL"}[trial.Passed], strings.TrimSuffix(trial.Name+": "+trial.Detail, ": "))
		for line := range strings.Lines(trial.Log) {
			out.line("     | %s", strings.TrimRight(line, "\r\n"))
		}
	}
}
