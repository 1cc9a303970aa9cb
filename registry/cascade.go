package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"uuid"

	"forge-lsp/graph"
)

// Journal is a folder that has the plan of each cascade under way. Once its target is
// gone, nothing in the registry would tell what an interrupted cascade had still to do.
type Journal string

func (j Journal) file(c *Client, logical string) string {
	return filepath.Join(string(j), fmt.Sprintf("%x.json", sha256.Sum256([]byte(c.Address.String()+"\x00"+logical))))
}

// Plan applies the rules to an artifact of a graph. If that is gone, it finds the rest of an interrupted cascade from it.
func (j Journal) Plan(c *Client, g *Graph, logical string, cascade bool) (plan Deletion, found bool, err error) {
	if target := g.Artifacts[logical]; target != nil {
		return planDeletion(target, cascade), true, nil
	}
	data, err := os.ReadFile(j.file(c, logical))
	if errors.Is(err, fs.ErrNotExist) || !cascade {
		return plan, false, nil
	}
	var planned []struct {
		ID      uuid.UUID
		Logical string
	}
	if err == nil {
		err = json.Unmarshal(data, &planned)
	}
	for _, entry := range planned {
		// One that has been pushed again since is another artifact.
		if artifact := g.Artifacts[entry.Logical]; artifact != nil && artifact.ID == entry.ID {
			plan.Deletes = append(plan.Deletes, artifact)
		}
	}
	return plan, true, err
}

// Apply deletes what is planned for a target, and returns what it removed and what it found held after all. It stops if that is the target.
func (j Journal) Apply(ctx context.Context, c *Client, logical string, plan Deletion, keep func([]graph.Record) error) (removed []string, kept []Kept, err error) {
	if len(plan.Deletes) > 1 {
		data, _ := json.Marshal(plan.Deletes) // plain data
		if err := writeWhole(j.file(c, logical), data); err != nil {
			return nil, nil, err
		}
	}
	for _, artifact := range plan.Deletes {
		holds, err := c.Delete(ctx, artifact, keep)
		if err != nil {
			return removed, kept, err
		}
		if holds == nil {
			removed = append(removed, artifact.Logical)
			continue
		}
		kept = append(kept, Kept{Logical: artifact.Logical})
		for _, hold := range holds {
			kept[len(kept)-1].HeldBy = append(kept[len(kept)-1].HeldBy, hold.By)
		}
		if artifact.Logical == logical {
			break
		}
	}
	if err = os.Remove(j.file(c, logical)); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return removed, kept, err
}

// writeWhole writes a file that only the user can read, and that is never seen in part.
func writeWhole(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(name), "*.tmp")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
