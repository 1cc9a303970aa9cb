package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"forge-lsp/analysis"
	"forge-lsp/analysis/disk"
	"forge-lsp/columns"
	"forge-lsp/plugins/artifact"
)

const (
	artifactCount = 50_000
	memberCount   = 10_000
	edgesEach     = 4
	allURN        = "urn:core:city:bench:datastructure:mobility:All"
)

func elementURN(n int) string {
	return fmt.Sprintf("urn:core:city:bench:element:mobility:Element%d", n)
}

// writeArtifacts makes Elements that each refer to later ones at random, and a
// DataStructure that alone holds the first so many of them.
func writeArtifacts(root string, count, held int) error {
	random := rand.New(rand.NewPCG(1, 1))
	var members []string
	for n := range count {
		var properties []string
		end := count
		if n < held {
			end, members = held, append(members, fmt.Sprintf(`"m%d": {"$ref": %q}`, n, elementURN(n)))
		}
		for i := range edgesEach {
			properties = append(properties, fmt.Sprintf(`"link%d": {"$ref": %q}`, i, elementURN(min(n+1+random.IntN(end-n), end-1))))
		}
		folder := filepath.Join(root, fmt.Sprint(n/500))
		text := fmt.Sprintf(`{"$id": "%s:1.0.0", "title": "Element %d", "type": "object", "properties": {"name": {"type": "string"}, %s}}`,
			elementURN(n), n, strings.Join(properties, ", "))
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, fmt.Sprint(n, ".json")), []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(root, "all.json"),
		fmt.Appendf(nil, `{"$id": %q, "$defs": {%s}}`, allURN, strings.Join(members, ",\n")), 0o600)
}

// timeArtifacts times the commands as processes, and the queries on a snapshot in memory.
func timeArtifacts(root string) error {
	if err := writeArtifacts(root, artifactCount, memberCount); err != nil {
		return err
	}
	for _, command := range []string{"check", "index"} {
		result, err := timeCommand(map[string]int{"check": 3, "index": 1}[command], *binary, command, root)
		if err != nil {
			return err
		}
		row("cold `"+command+"` of 50,000 artifacts", "%s", result)
	}
	plugins := analysis.Plugins{artifact.Plugin{}}
	inputs, err := (&disk.Scanner{Root: root, Plugins: plugins}).Scan(nil)
	if err != nil {
		return err
	}
	s := analysis.NewSession(plugins).Apply(analysis.Changes{Disk: inputs})
	runtime.GC()
	all, _ := s.ArtifactOf("all.json")
	start := time.Now()
	verdict := s.Verdict([]columns.ID{all}, true)
	row("the first plan of a cascade", "%s for %d artifacts", rounded(time.Since(start)), len(verdict.Deletes))
	random := rand.New(rand.NewPCG(2, 2))
	err = errors.Join(
		latency("the plan of that cascade", 20, func(int) error { s.Verdict([]columns.ID{all}, true); return nil }),
		latency("an artifact's dependents", samples, func(int) error {
			n := random.IntN(artifactCount)
			id, _ := s.ArtifactOf(fmt.Sprintf("%d/%d.json", n/500, n))
			_, err := s.Walk(context.Background(), []columns.ID{id}, analysis.Downstream, 1, nil)
			return err
		}))
	row("edges among them", "%d", len(s.Export().Edges))
	return err
}
