package store

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"
)

const archiveFormat = "forge-lsp-history-1"

// One archive, or one sweep, takes at most so many rows of a table or files, and so many bytes.
const (
	batchItems = 100
	batchBytes = 25 << 20
)

// envelope is an archive as it is kept. Its hash is that of the payload as canonical JSON.
type envelope struct {
	Payload jsontext.Value `json:"payload"`
	SHA256  string         `json:"sha256"`
}

type payload struct {
	Format    string  `json:"format"`
	Workspace string  `json:"workspace_id"`
	Records   records `json:"records"`
}

type records struct {
	Analyses   []analysisRow  `json:"analysis_runs"`
	Ingestions []ingestionRow `json:"ingestion_runs"`
}

func (r records) count() int { return len(r.Analyses) + len(r.Ingestions) }

type analysisRow struct {
	ID            string    `json:"run_id"`
	Status        string    `json:"status"`
	Analyzed      *int32    `json:"analyzed"`
	Cached        *int32    `json:"cached"`
	Duration      *float64  `json:"duration"`
	Configuration *string   `json:"configuration"`
	Snapshot      *string   `json:"snapshot"`
	Error         *string   `json:"error"`
	CreatedAt     time.Time `json:"created_at"`
}

type ingestionRow struct {
	ID        string    `json:"ingestion_id"`
	Source    *string   `json:"source"`
	Report    *string   `json:"report"`
	CreatedAt time.Time `json:"created_at"`
}

// finished are the states of a run that can be archived or restored.
var finished = map[string]bool{"completed": true, "failed": true, "cancelled": true}

func sealArchive(workspace string, rows records) ([]byte, error) {
	sealed := envelope{Payload: jsontext.Value(toJSON(payload{archiveFormat, workspace, rows}))}
	if err := sealed.Payload.Canonicalize(); err != nil {
		return nil, err
	}
	sealed.SHA256 = checksum(sealed.Payload)
	return json.Marshal(sealed)
}

// unsealArchive returns the rows of an archive that is whole, and is that workspace's.
func unsealArchive(workspace string, data []byte) (records, error) {
	var (
		sealed envelope
		inside payload
	)
	if err := errors.Join(json.Unmarshal(data, &sealed, json.RejectUnknownMembers(true)), sealed.Payload.Canonicalize()); err != nil {
		return records{}, errors.New("it is not an archive's JSON")
	}
	if checksum(sealed.Payload) != sealed.SHA256 {
		return records{}, errors.New("its checksum does not match")
	}
	err := json.Unmarshal(sealed.Payload, &inside, json.RejectUnknownMembers(true))
	switch {
	case err != nil:
		return records{}, fmt.Errorf("its rows have the wrong shape: %w", err)
	case inside.Format != archiveFormat:
		return records{}, fmt.Errorf("its format is %q, not %q", inside.Format, archiveFormat)
	case inside.Workspace != workspace:
		return records{}, errors.New("it belongs to another workspace")
	}
	if err := inside.Records.check(); err != nil {
		return records{}, err
	}
	return inside.Records, nil
}

func (r records) check() error {
	seen, sound := map[string]bool{}, true
	admit := func(id string, at time.Time) {
		sound, seen[id] = sound && isHex(id, idDigits) && !seen[id] && !at.IsZero(), true
	}
	for _, row := range r.Analyses {
		if admit(row.ID, row.CreatedAt); !finished[row.Status] {
			return fmt.Errorf("it holds a run whose status is %q", row.Status)
		}
	}
	clear(seen)
	for _, row := range r.Ingestions {
		admit(row.ID, row.CreatedAt)
	}
	if !sound {
		return errors.New("a row lacks its time, or an ID of its own")
	}
	return nil
}
