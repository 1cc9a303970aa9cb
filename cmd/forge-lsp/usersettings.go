package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"forge-lsp/analysis/disk"
)

// connections are the databases of one workspace. They come only from the user, never from a repository.
type connections struct {
	Registry      string `toml:"registry"`
	Catalog       string `toml:"catalog"`
	PublishOnSave bool   `toml:"publish_on_save"`
}

// userSettings is the user's own file.
type userSettings struct {
	Registry   string `toml:"registry"`
	Workspaces []struct {
		Root string `toml:"root"`
		connections
	} `toml:"workspace"`
	Plugins []pluginSettings `toml:"plugin"`
}

// fromFlags holds --dsn and --catalog-dsn.
var fromFlags connections

func userSettingsFile() string {
	if file := os.Getenv("FORGE_LSP_SETTINGS"); file != "" {
		return file
	}
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "forge-lsp", "settings.toml")
}

func readUserSettings() (settings userSettings, err error) {
	file := userSettingsFile()
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	} else if err != nil {
		return settings, err
	}
	// The library's own messages quote the line, which may hold a password.
	err = toml.NewDecoder(strings.NewReader(disk.Decode(data).Text)).DisallowUnknownFields().Decode(&settings)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return userSettings{}, fmt.Errorf("%s:%d: unknown key %q", file, line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := failure.Position()
		return userSettings{}, fmt.Errorf("%s:%d:%d: this is not valid TOML, or the value has the wrong type", file, line, column)
	} else if err != nil {
		return userSettings{}, fmt.Errorf("%s is not valid TOML: a key or table is given twice", file)
	}
	if err := checkPluginSettings(settings.Plugins); err != nil {
		return userSettings{}, fmt.Errorf("%s: %w", file, err)
	}
	return settings, nil
}

// connectionsOf takes each from the flags, the first [[workspace]] that holds root, or the top of the file.
func connectionsOf(root string) (found connections, err error) {
	settings, err := readUserSettings()
	home, _ := os.UserHomeDir() // without one, ~ matches nothing
	for _, entry := range settings.Workspaces {
		folder := entry.Root
		if rest, inHome := strings.CutPrefix(folder, "~"); inHome {
			folder = home + rest
		}
		if !filepath.IsAbs(folder) {
			return found, fmt.Errorf("%s: the root of a workspace must be an absolute path, or start with ~", userSettingsFile())
		}
		if _, within := disk.Relative(disk.Resolved(folder), disk.Resolved(root)); within {
			found = entry.connections
			break
		}
	}
	found.Registry, found.Catalog = cmp.Or(fromFlags.Registry, found.Registry, settings.Registry), cmp.Or(fromFlags.Catalog, found.Catalog)
	return found, err
}
