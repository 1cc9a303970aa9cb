package analysis

import (
	"cmp"
	"slices"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Claim is a model's word, checked and then merged by the user, that a statement fills one relation from another.
// Claims only add: a link, and at most a gap. No fact, diagnostic or gap ever gives way to one.
type Claim struct {
	// Record is the request that it came from.
	Record string `json:"record"`
	Provenance
	// Start and End are the bytes of the word that runs the statement, or that names its target.
	Start      int32    `json:"start_byte"`
	End        int32    `json:"end_byte"`
	Source     Relation `json:"source"`
	Target     Relation `json:"target"`
	Operation  string   `json:"operation"`
	Confidence float64  `json:"confidence"`
}

// Provenance is a version of a file in its place. A claim lapses when any of it changes.
type Provenance struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Job  string `json:"job"`
}

// Provenance returns the file's. Its job is its database, and the script that it runs in.
func (f *File) Provenance() Provenance {
	return Provenance{f.Path, f.Hash(), f.Database + ":" + cmp.Or(f.Script, "(migrations)")}
}

// ViaModel is the way of a link that rests on a claim.
const ViaModel = "model"

// Inference is a claim that holds in a snapshot.
type Inference struct {
	*Claim
	Site
	From, To *Entity
}

// Location returns where the claim is made.
func (i Inference) Location() Location {
	return Location{i.File, facts.Span{Start: i.Start, End: i.End}}
}

// inferences are worked out when they are first needed, since most snapshots are never asked.
type inferences struct {
	claims   []Claim
	resolved sync.Once
	holding  []Inference
	byAsset  map[columns.AssetID][]Inference
}

// WithClaims returns the snapshot with these claims in place of any that it has.
func (s *Snapshot) WithClaims(claims []Claim) *Snapshot {
	if len(claims) == 0 && s.inferred == nil {
		return s
	}
	claimed := s.sibling()
	claimed.inferred = &inferences{claims: claims}
	return claimed
}

func (s *Snapshot) inferences() *inferences {
	all := s.inferred
	if all == nil {
		return &inferences{}
	}
	all.resolved.Do(func() {
		all.byAsset = map[columns.AssetID][]Inference{}
		for n := range all.claims {
			if i, holds := s.infer(&all.claims[n]); holds {
				all.holding = append(all.holding, i)
				for _, asset := range slices.Compact([]columns.AssetID{i.From.ID, i.To.ID}) {
					all.byAsset[asset] = append(all.byAsset[asset], i)
				}
			}
		}
	})
	return all
}

// Inferences returns the claims that hold.
func (s *Snapshot) Inferences() []Inference { return s.inferences().holding }

// infer checks a claim again. What it was checked against in the text stands as long as the hash does.
func (s *Snapshot) infer(claim *Claim) (i Inference, holds bool) {
	file := s.File(claim.Path)
	if file == nil || file.Provenance() != claim.Provenance {
		return i, false
	}
	i = Inference{Claim: claim, From: s.RelationIn(file, claim.Source), To: s.RelationIn(file, claim.Target)}
	for site := range file.sitesTouching(i.Location().Span) {
		runs := func(gap facts.Gap) bool { return gap.Dynamic && site.Locate(gap.Span).Span.Start == claim.Start }
		if i.File == nil || slices.ContainsFunc(site.Step().Gaps, runs) {
			i.Site = site
		}
	}
	return i, i.File != nil && i.From != nil && i.To != nil && s.Counts(i.Site)
}

// claimed returns the links that claims add to those that are known.
func (s *Snapshot) claimed(id columns.ID, direction Direction, known []Link) (links []Link) {
	if s.inferred == nil || id.Key != columns.Rowset {
		return nil
	}
	for _, i := range s.inferences().byAsset[id.Asset] {
		near, far := i.From, i.To
		if direction == Upstream {
			near, far = far, near
		}
		same := func(link Link) bool { return link.To.Asset == far.ID }
		if near.ID == id.Asset && near.ID != far.ID && !slices.ContainsFunc(known, same) && !slices.ContainsFunc(links, same) {
			links = append(links, Link{To: columns.ID{Asset: far.ID}, Via: ViaModel, Role: columns.Rows, Status: columns.Inferred, At: i.Location()})
		}
	}
	return links
}

// claimedGaps keeps what a claim names from being safe to delete, where the author has waived the gap that otherwise would.
func (s *Snapshot) claimedGaps(id columns.ID) (gaps []Gap) {
	if s.inferred == nil {
		return nil
	}
	for _, i := range s.inferences().byAsset[id.Asset] {
		step := i.Step()
		dynamic := slices.ContainsFunc(step.Gaps, func(gap facts.Gap) bool { return gap.Dynamic })
		if dynamic && slices.Contains(step.Ignores, facts.DynamicSQL) && s.standing(i.Site) {
			gaps = append(gaps, s.gapAt(i.Site, i.Location().Span.Shift(-step.Span.Start), "SQL that uses it, by a model's claim that you merged"))
		}
	}
	return sortedGaps(gaps)
}
