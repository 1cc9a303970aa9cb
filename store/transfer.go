package store

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const transferFormat = "forge-lsp-workspace-1"

// Transfer is what can be handed to someone else of a workspace: no source, history, profile or permission.
type Transfer struct {
	Format      string                    `json:"format"`
	Name        string                    `json:"name"`
	Description string                    `json:"description"`
	Settings    map[string]jsontext.Value `json:"settings"`
}

// Export returns a workspace's name, description and portable settings.
func (s *Store) Export(ctx context.Context, workspace string) (Transfer, error) {
	transfer := Transfer{Format: transferFormat, Settings: map[string]jsontext.Value{}}
	err := s.read(ctx, func(w *writer) error {
		if err := w.find(workspace); err != nil {
			return err
		}
		own := w.describe()
		transfer.Name, transfer.Description = own.Name, own.Description
		for _, setting := range new(w.settings()).All() {
			if setting.portable {
				transfer.Settings[setting.Key] = jsontext.Value(toJSON(setting.Value()))
			}
		}
		return nil
	})
	return transfer, err
}

// Import makes the workspace at root from an exported document. If there is one, and overwrite is set, that takes what the document has.
func (s *Store) Import(ctx context.Context, root string, document []byte, overwrite bool) (workspace Workspace, err error) {
	transfer, settings, err := parseTransfer(document)
	if err != nil {
		return workspace, refuse("nothing was imported: %w", err)
	}
	err = s.write(ctx, func(w *writer) error {
		switch {
		case !w.enter(root):
			w.create(root, transfer.Name, transfer.Description)
		case overwrite:
			w.exec(`UPDATE workspaces SET name = $2, description = $3 WHERE workspace_id = $1`, transfer.Name, transfer.Description)
		default:
			return refuse("nothing was imported: %s is a workspace already; --overwrite gives it this name, description and settings", root)
		}
		for _, setting := range settings {
			w.set(setting)
		}
		workspace = w.describe()
		return nil
	})
	return workspace, err
}

const longestName = 200

func parseTransfer(document []byte) (transfer Transfer, settings []Setting, err error) {
	if err := json.Unmarshal(document, &transfer, json.RejectUnknownMembers(true)); err != nil {
		if misfit, is := errors.AsType[*json.SemanticError](err); is {
			return transfer, nil, refuse("it is not an exported workspace: what is at %q does not belong there", cmp.Or(misfit.JSONPointer, "/"))
		}
		return transfer, nil, refuse("it is not an exported workspace: %w", err)
	}
	if transfer.Format != transferFormat {
		return transfer, nil, refuse("its format is %q, not %q", transfer.Format, transferFormat)
	}
	if strings.TrimSpace(transfer.Name) == "" || utf8.RuneCountInString(transfer.Name) > longestName {
		return transfer, nil, refuse("its name must have from 1 to %d characters", longestName)
	}
	for _, key := range slices.Sorted(maps.Keys(transfer.Settings)) {
		setting, err := new(Settings).Find(key)
		if err == nil && !setting.portable {
			err = refuse("%s is a permission, which only forge-lsp store settings can give", key)
		} else if err == nil {
			err = setting.parse(string(transfer.Settings[key]))
		}
		if err != nil {
			return transfer, nil, err
		}
		settings = append(settings, setting)
	}
	return transfer, settings, nil
}
