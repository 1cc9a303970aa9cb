package store

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/assist/provider"
)

// Outcome is where a request to a model stands.
type Outcome string

// The outcomes. A request stays Pending if its process ends before the reply.
const (
	Pending     Outcome = "pending"
	Failed      Outcome = "failed"
	Quarantined Outcome = "quarantined"
	Validated   Outcome = "validated"
	Merged      Outcome = "merged"
)

// Record is one request to a model.
type Record struct {
	ID            string         `json:"id"`
	CreatedAt     time.Time      `json:"created_at"`
	Task          string         `json:"task"`
	Outcome       Outcome        `json:"outcome"`
	Provider      string         `json:"provider"`
	Model         string         `json:"model"`
	PromptHash    string         `json:"prompt_hash"`
	PromptVersion string         `json:"prompt_version"`
	Seconds       float64        `json:"seconds"`
	Usage         provider.Usage `json:"usage"`
	StartLine     int            `json:"start_line"`
	Details
}

// Details are the part of a record that is stored as JSON.
type Details struct {
	analysis.Provenance
	EndLine int `json:"end_line"`
	// Profile and Host outlast the profile itself.
	Profile  string   `json:"profile"`
	Host     string   `json:"host"`
	Problems []string `json:"problems"`
	// Items are those of a reply that passed every check, and Claims what they come to while they are merged.
	Items  jsontext.Value   `json:"items,omitzero"`
	Claims []analysis.Claim `json:"claims,omitzero"`
	// Sent and Reply are kept only with LLMHistory.
	Sent  string `json:"sent,omitzero"`
	Reply string `json:"reply,omitzero"`
}

// Profiles returns those of the workspace at root, by name.
func (s *Store) Profiles(ctx context.Context, root string) (profiles []provider.Profile, err error) {
	err = s.readAssistance(ctx, root, func(w *writer) { profiles = w.profiles() })
	return profiles, err
}

func (w *writer) profiles() (profiles []provider.Profile) {
	var (
		config string
		err    error
	)
	w.each(`SELECT config FROM llm_profiles WHERE workspace_id = $1 ORDER BY name`, []any{&config}, func() {
		profiles = append(profiles, provider.Profile{})
		err = errors.Join(err, json.Unmarshal([]byte(config), &profiles[len(profiles)-1]))
	})
	w.err = errors.Join(w.err, err)
	return profiles
}

func (w *writer) hasProfile(name string) bool {
	return slices.ContainsFunc(w.profiles(), func(profile provider.Profile) bool { return profile.Name == name })
}

// AddProfile adds one to the workspace at root, which need not have been indexed.
func (s *Store) AddProfile(ctx context.Context, root string, profile provider.Profile) error {
	if err := profile.Check(); err != nil {
		return err
	}
	return s.changeAssistance(ctx, root, func(w *writer) error {
		if w.enterOrCreate(root); w.hasProfile(profile.Name) {
			return fmt.Errorf("there is a profile called %s already; remove it first", profile.Name)
		}
		w.add("llm_profiles", randomID(), profile.Name, toJSON(profile))
		return nil
	})
}

// RemoveProfile leaves the profile's records, and so what was merged of them.
func (s *Store) RemoveProfile(ctx context.Context, root, name string) error {
	return s.changeAssistance(ctx, root, func(w *writer) error {
		if !w.hasProfile(name) {
			return fmt.Errorf("there is no profile called %s", name)
		}
		w.exec(`UPDATE llm_records SET profile_id = NULL WHERE profile_id IN (SELECT profile_id FROM llm_profiles WHERE workspace_id = $1 AND name = $2)`, name)
		w.exec(`DELETE FROM llm_profiles WHERE workspace_id = $1 AND name = $2`, name)
		return nil
	})
}

// PutRecord stores a record, giving it an ID and a time if it has none.
func (s *Store) PutRecord(ctx context.Context, root string, record *Record) error {
	if record.ID == "" {
		record.ID, record.CreatedAt = randomID(), time.Now().UTC().Truncate(time.Microsecond)
	}
	return s.changeAssistance(ctx, root, func(w *writer) error {
		w.enterOrCreate(root)
		w.put(record)
		return nil
	})
}

func (w *writer) put(r *Record) {
	details := r.Details
	if !w.settings().LLMHistory {
		details.Sent, details.Reply = "", ""
	}
	w.exec(`INSERT OR IGNORE INTO prompt_versions VALUES (?, ?, ?)`, r.PromptHash, r.Task, r.PromptVersion)
	w.exec(`INSERT OR REPLACE INTO llm_records VALUES ($1, $2,
		(SELECT profile_id FROM llm_profiles WHERE workspace_id = $1 AND name = $3), $4,
		(SELECT file_id FROM source_files WHERE workspace_id = $1 AND relative_path = $5), $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		r.ID, r.Profile, r.Task, validText(r.Path), r.StartLine, r.PromptHash, r.Provider, r.Model, string(r.Outcome), r.Seconds, toJSON(r.Usage), toJSON(details), r.CreatedAt)
}

// Records returns those of the workspace at root, the oldest first.
func (s *Store) Records(ctx context.Context, root string) (records []Record, err error) {
	err = s.readAssistance(ctx, root, func(w *writer) { records = w.records("true") })
	return records, err
}

// Record returns the one whose ID starts with prefix.
func (s *Store) Record(ctx context.Context, root, prefix string) (Record, error) {
	var found []Record
	if err := s.readAssistance(ctx, root, func(w *writer) { found = w.recordsStarting(prefix) }); err != nil {
		return Record{}, err
	}
	return only(found, prefix)
}

func (w *writer) recordsStarting(prefix string) []Record {
	return w.records("starts_with(record_id, $2) AND $2 <> ''", validText(strings.ToLower(prefix)))
}

func only(found []Record, prefix string) (Record, error) {
	switch len(found) {
	case 0:
		return Record{}, fmt.Errorf("this workspace has no record %q; forge-lsp assist records lists them", prefix)
	case 1:
		return found[0], nil
	default:
		return Record{}, fmt.Errorf("%d records start with %s; give more of the ID", len(found), prefix)
	}
}

func (w *writer) records(condition string, arguments ...any) (records []Record) {
	var (
		r              Record
		usage, details string
		err            error
	)
	w.each(`SELECT record_id, created_at, r.task, outcome, provider, model, prompt_hash, coalesce(version, ''), duration, usage, start_line, details
		FROM llm_records r LEFT JOIN prompt_versions USING (prompt_hash) WHERE workspace_id = $1 AND `+condition+` ORDER BY created_at, record_id`,
		[]any{&r.ID, &r.CreatedAt, &r.Task, &r.Outcome, &r.Provider, &r.Model, &r.PromptHash, &r.PromptVersion, &r.Seconds, &usage, &r.StartLine, &details}, func() {
			record := r
			err = errors.Join(err, json.Unmarshal([]byte(usage), &record.Usage), json.Unmarshal([]byte(details), &record.Details))
			records = append(records, record)
		}, arguments...)
	w.err = errors.Join(w.err, err)
	return records
}

// Merge makes a validated record's claims count. saved is the workspace as it is on disk.
func (s *Store) Merge(ctx context.Context, root, id string, claims []analysis.Claim, saved *analysis.Snapshot) (record Record, err error) {
	err = s.changeAssistance(ctx, root, func(w *writer) (err error) {
		if record, err = w.turn(id, Validated, Merged, claims); err == nil {
			w.writeClaims(saved.WithClaims(w.claims()).Inferences())
		}
		return err
	})
	return record, err
}

// Unmerge takes a merge back, which leaves the record validated.
func (s *Store) Unmerge(ctx context.Context, root, id string) (record Record, err error) {
	err = s.changeAssistance(ctx, root, func(w *writer) (err error) {
		if record, err = w.turn(id, Merged, Validated, nil); err == nil {
			w.deleteOperations(`SELECT operation_id FROM operations WHERE workspace_id = $1 AND method = 'llm' AND warnings = $2`, warningsOf(record.ID))
		}
		return err
	})
	return record, err
}

func (w *writer) turn(id string, from, to Outcome, claims []analysis.Claim) (Record, error) {
	record, err := only(w.recordsStarting(id), id)
	if err == nil && record.Outcome != from {
		err = fmt.Errorf("the record is %s, and not %s", record.Outcome, from)
	}
	if err == nil {
		record.Outcome, record.Claims = to, claims
		w.exec(`UPDATE llm_records SET outcome = $3, details = $4 WHERE workspace_id = $1 AND record_id = $2`, record.ID, string(to), toJSON(record.Details))
	}
	return record, err
}

// expireRecords applies LLMRetentionDays: it deletes old records that are not merged, and the two bodies of those that are.
func (w *writer) expireRecords(now time.Time) {
	oldest := now.AddDate(0, 0, -w.settings().LLMRetentionDays)
	w.exec(`DELETE FROM llm_records WHERE workspace_id = $1 AND created_at < $2 AND outcome <> 'merged'`, oldest)
	w.exec(`UPDATE llm_records SET details = json_merge_patch(details, '{"sent": null, "reply": null}')
		WHERE workspace_id = $1 AND created_at < $2 AND (json_exists(details, '$.sent') OR json_exists(details, '$.reply'))`, oldest)
}

func (u *Upkeep) expireRecords(ctx context.Context) error {
	return u.store.write(ctx, func(w *writer) error {
		for _, id := range w.texts(`SELECT DISTINCT workspace_id FROM llm_records`) {
			w.own(id)
			w.expireRecords(time.Now())
		}
		return nil
	})
}

// readAssistance does nothing where nothing is stored.
func (s *Store) readAssistance(ctx context.Context, root string, read func(*writer)) error {
	err := s.read(ctx, func(w *writer) error {
		if w.enter(root) {
			read(w)
		}
		return nil
	})
	if errors.Is(err, ErrEmpty) {
		return nil
	}
	return err
}
