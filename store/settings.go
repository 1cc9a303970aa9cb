package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Settings are the choices that the store keeps for one workspace.
type Settings struct {
	// KeepRuns is how many of the newest runs of each kind are never archived.
	KeepRuns int
	// ExternalLLM lets code be sent to a model that is not on this machine, and AllowFullSource a whole file.
	ExternalLLM, AllowFullSource bool
	// LLMHistory keeps the text that was sent and the raw reply, for LLMRetentionDays.
	LLMHistory       bool
	LLMRetentionDays int
}

func defaultSettings() Settings { return Settings{KeepRuns: 20, LLMRetentionDays: 30} }

// Setting is one of the Settings, under the name that users know.
type Setting struct {
	Key, Meaning string
	// field is a *bool or an *int.
	field any
	// portable is false for a permission, which only the user can give, and so no export or import carries.
	portable bool
}

// All lists the settings. Each stays tied to its field.
func (s *Settings) All() []Setting {
	return []Setting{
		{"keep_runs", "how many of the newest runs are never archived", &s.KeepRuns, true},
		{"external_llm", "code may be sent to a model on another machine", &s.ExternalLLM, false},
		{"allow_full_source", "a whole file may be sent to such a model", &s.AllowFullSource, false},
		{"llm_history", "the text sent to a model, and its raw reply, are stored", &s.LLMHistory, false},
		{"llm_retention_days", "how long those, and requests that were not merged, are kept", &s.LLMRetentionDays, true},
	}
}

// Find returns the setting with a key.
func (s *Settings) Find(key string) (Setting, error) {
	all := s.All()
	if i := slices.IndexFunc(all, func(setting Setting) bool { return setting.Key == key }); i >= 0 {
		return all[i], nil
	}
	keys := make([]string, len(all))
	for i, setting := range all {
		keys[i] = setting.Key
	}
	return Setting{}, fmt.Errorf("there is no setting %q; use one of: %s", key, strings.Join(keys, ", "))
}

// Value returns a bool or an int.
func (s Setting) Value() any {
	if flag, ok := s.field.(*bool); ok {
		return *flag
	}
	return *s.field.(*int)
}

const largestSetting = 100_000

// parse takes a value as a user types it, which is also how JSON spells it.
func (s Setting) parse(text string) error {
	switch field := s.field.(type) {
	case *bool:
		if text != "true" && text != "false" {
			return fmt.Errorf("%s must be true or false, not %q", s.Key, text)
		}
		*field = text == "true"
	case *int:
		number, err := strconv.Atoi(text)
		if err != nil || number < 1 || number > largestSetting {
			return fmt.Errorf("%s must be a whole number from 1 to %d, not %q", s.Key, largestSetting, text)
		}
		*field = number
	}
	return nil
}

// Settings returns those of the workspace at root, or the defaults if nothing is stored of it.
func (s *Store) Settings(ctx context.Context, root string) (Settings, error) {
	settings := defaultSettings()
	err := s.read(ctx, func(w *writer) error {
		w.enter(root)
		settings = w.settings()
		return nil
	})
	if errors.Is(err, ErrEmpty) {
		err = nil
	}
	return settings, err
}

// SetSetting changes one setting of the workspace at root, which need not have been indexed.
func (s *Store) SetSetting(ctx context.Context, root, key, value string) error {
	setting, err := new(Settings).Find(key)
	if err == nil {
		err = setting.parse(value)
	}
	if err != nil {
		return err
	}
	return s.write(ctx, func(w *writer) error {
		// Someone who takes back a permission from a subfolder must not believe that it is gone.
		if !w.enter(root) {
			if around := w.around(root); around != "" {
				return refuse("nothing was changed: %s lies within the workspace %s; name that with --workspace, or run forge-lsp index to make this one a workspace too", root, around)
			}
		}
		w.enterOrCreate(root)
		w.set(setting)
		return nil
	})
}

func (w *writer) set(setting Setting) {
	w.exec(`INSERT OR REPLACE INTO settings VALUES ($1, $2, $3)`, setting.Key, toJSON(setting.Value()))
}

// settings leaves the default in place of a key or value that this version does not know.
func (w *writer) settings() Settings {
	settings := defaultSettings()
	var key, value string
	w.each(`SELECT key, coalesce(value, '') FROM settings WHERE workspace_id = $1`, []any{&key, &value}, func() {
		if setting, err := settings.Find(key); err == nil {
			_ = setting.parse(value)
		}
	})
	return settings
}
