package analysis_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"forge-lsp/analysis"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
	"forge-lsp/plugins/artifact"
)

// shelf is a random graph of artifacts: for each, what each of its versions refers to.
type shelf map[int][][]int

func urnOf(n int) string { return fmt.Sprintf("urn:core:t:o:element:d:E%d", n) }

func randomShelf(random *rand.Rand) (shelf, map[string]*analysis.Input) {
	size, graph, files := 2+random.IntN(14), shelf{}, map[string]*analysis.Input{}
	// Long lists of holders and contents go another way.
	hubs := random.IntN(40) == 0
	if hubs {
		size += 60
	}
	for n := range size {
		for version := range 1 + random.IntN(4)/3 {
			var targets []int
			var properties []string
			count := random.IntN(4)
			if hubs && n < 2 {
				count = 2 * size
			}
			for i := range count {
				to := n + random.IntN(size-n)
				if hubs && i == 0 {
					to = size - 1
				} else if !hubs && random.IntN(8) == 0 {
					to = random.IntN(size)
				}
				reference := fmt.Sprintf(`{"$ref": "%s%s"}`, urnOf(to), []string{"", ":latest", ":1"}[random.IntN(3)])
				switch random.IntN(5) {
				case 0:
					reference = fmt.Sprintf(`{"x-core-ref": {"type": %q}}`, urnOf(to))
				case 1:
					reference = fmt.Sprintf(`{"$ref": "%d.1.json"}`, to)
				}
				targets, properties = append(targets, to), append(properties, fmt.Sprintf(`"p%d": %s`, i, reference))
			}
			graph[n] = append(graph[n], targets)
			files[fmt.Sprintf("%d.%d.json", n, version+1)] = &analysis.Input{Text: fmt.Sprintf(
				`{"$id": "%s:%d", "%s": {%s}}`, urnOf(n), version+1, []string{"properties", "$defs"}[random.IntN(2)], strings.Join(properties, ", "))}
		}
	}
	return graph, files
}

func (s shelf) held(n int) bool {
	for holder, versions := range s {
		if holder != n && slices.Contains(slices.Concat(versions...), n) {
			return true
		}
	}
	return false
}

// remove is the rules, read plainly.
func (s shelf) remove(n int, cascade bool) {
	versions, present := s[n]
	if !present || s.held(n) {
		return
	}
	delete(s, n)
	for _, content := range slices.Concat(versions...) {
		if cascade {
			s.remove(content, true)
		}
	}
}

func TestDeletingArtifactsFollowsTheRules(t *testing.T) {
	for seed := range uint64(*seeds) * 3 {
		graph, files := randomShelf(rand.New(rand.NewPCG(seed, 4)))
		session := analysis.NewSession(analysis.Plugins{artifact.Plugin{}})
		whole := session.Apply(analysis.Changes{Disk: files})
		for n := range len(graph) * 2 {
			target, cascade := n/2, n%2 == 1
			ids, err := whole.Find(urnOf(target))
			if err != nil {
				t.Fatal(err)
			}
			verdict := whole.Verdict([]columns.ID{ids[0]}, cascade)
			if blocked := verdict.Outcome() != "safe"; blocked != graph.held(target) {
				t.Fatalf("seed %d: deleting %d is %s in %v", seed, target, verdict.Outcome(), graph)
			} else if blocked {
				continue
			}
			left := maps.Clone(graph)
			left.remove(target, cascade)
			var want, got []string
			for n, versions := range graph {
				for version := 0; version < len(versions) && left[n] == nil; version++ {
					want = append(want, fmt.Sprintf("%d.%d.json", n, version+1))
				}
			}
			// Stopping between any two artifacts leaves nothing dangling.
			for i, file := range verdict.Files {
				got = append(got, file.Path)
				s := session.Apply(analysis.Changes{Disk: map[string]*analysis.Input{file.Path: nil}})
				name, _, _ := strings.Cut(file.Path, ".")
				for _, other := range s.Files() {
					unfinished := slices.ContainsFunc(verdict.Files[i:], func(f *analysis.File) bool { return f.Path == other.Path && strings.HasPrefix(f.Path, name+".") })
					if !unfinished && slices.ContainsFunc(s.Diagnostics(other.Path), func(d analysis.Diagnostic) bool { return d.Code == facts.UnresolvedReference }) {
						t.Fatalf("seed %d: without %v, %s dangles", seed, got, other.Path)
					}
				}
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("seed %d: deleting %d removes %v, want %v, in %v", seed, target, got, want, graph)
			}
			session.Apply(analysis.Changes{Disk: files})
		}
	}
}
