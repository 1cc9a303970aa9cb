package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"forge-lsp/assist"
	"forge-lsp/assist/provider"
)

func addProfileCommand() *cobra.Command {
	profile := provider.Defaults()
	timeout := time.Duration(profile.TimeoutSeconds) * time.Second
	command := assistReport("add NAME", "Add a profile for an OpenAI-compatible endpoint", 1, func(ctx context.Context, out *output, a assist.Assistant, arguments []string) error {
		profile.Name, profile.TimeoutSeconds = arguments[0], timeout.Seconds()
		if err := a.Store.AddProfile(ctx, a.Root, profile); err != nil {
			return err
		}
		settings, err := a.Store.Settings(ctx, a.Root)
		if err != nil {
			return err
		}
		return out.either(profile, func() {
			out.line("added %s for %s", profile.Name, a.Root)
			if refusal := profile.Refusal(provider.Message{}, provider.Permissions{External: settings.ExternalLLM}); refusal != nil {
				out.line("%v", refusal)
			}
		})
	})
	flags := command.Flags()
	flags.StringVar(&profile.URL, "url", "", "the endpoint, without /chat/completions; there is no default")
	flags.StringVar(&profile.Model, "model", "", "the model's name")
	flags.StringVar(&profile.KeyVariable, "key-env", "", "the name of the environment variable that holds the key")
	flags.DurationVar(&timeout, "timeout", timeout, "the longest that a request may take, with its retries")
	flags.IntVar(&profile.Retries, "retries", profile.Retries, "how often to try again after a connection error, 429 or 5xx")
	flags.IntVar(&profile.MaxSourceBytes, "max-source-bytes", profile.MaxSourceBytes, "the most source that one request may hold")
	flags.IntVar(&profile.MaxTokens, "max-tokens", 0, "the most tokens of a reply; 0 leaves that to the provider")
	return command
}

func listProfilesCommand() *cobra.Command {
	return assistReport("list", "List the workspace's profiles", 0, func(ctx context.Context, out *output, a assist.Assistant, _ []string) error {
		profiles, err := a.Store.Profiles(ctx, a.Root)
		if err != nil {
			return err
		}
		return out.either(map[string]any{"profiles": profiles}, func() {
			var rows [][]string
			for _, profile := range profiles {
				key := "no key"
				if profile.KeyVariable != "" {
					key = "$" + profile.KeyVariable
				}
				rows = append(rows, []string{profile.Name, profile.URL, profile.Model, key, fmt.Sprintf("%gs", profile.TimeoutSeconds)})
			}
			if out.table(rows); rows == nil {
				out.line("no profiles, so model assistance is off")
			}
		})
	})
}

func removeProfileCommand() *cobra.Command {
	return assistReport("remove NAME", "Remove a profile; its records and merged claims stay", 1, func(ctx context.Context, out *output, a assist.Assistant, arguments []string) error {
		if err := a.Store.RemoveProfile(ctx, a.Root, arguments[0]); err != nil {
			return err
		}
		return out.either(map[string]string{"removed": arguments[0]}, func() { out.line("removed %s", arguments[0]) })
	})
}
