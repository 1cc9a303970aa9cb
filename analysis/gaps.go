package analysis

import (
	"slices"
	"strings"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Gap is a place that may use something, although that cannot be proved.
type Gap struct {
	Location
	Reason string
	// within is the asset whose definition it is in, if any.
	within columns.AssetID
	// dynamic and generated are as for a facts.Gap.
	dynamic, generated bool
}

func (s *Snapshot) gapAt(site Site, span facts.Span, reason string) Gap {
	gap := Gap{Location: site.Locate(span), Reason: reason}
	if subject := s.subjectOf(site); subject != nil {
		gap.within = subject.ID
	}
	return gap
}

// Gaps returns the places that may use a column or asset.
func (s *Snapshot) Gaps(id columns.ID) []Gap { return append(s.gapsNaming(id), s.claimedGaps(id)...) }

func (s *Snapshot) gapsNaming(id columns.ID) []Gap {
	entity := s.Entity(id.Asset)
	switch database := entity.Database(); {
	case s.IsArtifact(id):
		return s.gaps("", appendDeclaredWords([]string{facts.AnyName}, entity.Definition)...)
	case entity.Name.Space == facts.SinkTable && entity.Defined():
		wider := facts.AnyAsset
		if id.IsColumn() {
			wider = facts.ColumnsOf(entity.Name.Word())
		}
		return sortedGaps(append(s.gaps("", s.word(id), wider), s.gaps(entity.Definition.File.Database, facts.AnyName)...))
	case database == "" && id.IsColumn():
		name := s.word(id)
		return s.gaps("", name[strings.LastIndexByte(name, '.')+1:], facts.AnyName, facts.AnyField)
	case database == "":
		return s.gaps("", s.word(id), facts.AnyName)
	case id.IsColumn():
		return s.gaps(database, s.word(id), facts.AnyName, facts.ColumnsOf(entity.Name.Word()))
	default:
		return s.gaps(database, s.word(id), facts.AnyName, facts.AnyAsset)
	}
}

// appendDeclaredWords appends all that an artifact may be referred to by: its URN, file, namespace, title or table.
func appendDeclaredWords(words []string, site Site) []string {
	declares := site.Step().Declares
	if next := (Site{site.File, site.Index + 1}); next.Index < len(site.File.Steps) && !definesArtifact(next) {
		declares = slices.Concat(declares, next.Step().Declares)
	}
	for _, declaration := range declares {
		if declaration.Name.Space != facts.Users {
			words = append(words, declaration.Name.Local)
		}
	}
	return words
}

// word returns the name under which a gap would hold a column or asset.
func (s *Snapshot) word(id columns.ID) string {
	entity := s.Entity(id.Asset)
	if id.IsColumn() {
		return entity.ColumnName(id.Key)
	}
	return entity.Name.Word()
}

// gaps returns the standing gaps that hold one of the names. database is "" for what is in none.
func (s *Snapshot) gaps(database string, names ...string) []Gap {
	var found []Gap
	for _, name := range names {
		for _, site := range s.sites(mayUse, name) {
			// Unreadable settings, or an unreadable file, may hide anything. Dynamic SQL stays in its database.
			everywhere := site.File.Path == config.FileName || database == "" && (name != facts.AnyName || site.Index < 0)
			concerned := everywhere || site.File.Database == database
			if site.Index >= 0 {
				found = append(found, s.gapsIn(site, name, concerned, !concerned && database != "")...)
			} else if site.File.Outside() {
				found = append(found, Gap{File: site.File, Reason: "something that is not known, since " + site.File.Problem})
			} else if concerned {
				found = append(found, Gap{File: site.File, Reason: "a file that is not analysed: " + site.File.Problem})
			}
		}
	}
	return sortedGaps(found)
}

// gapsIn returns a step's gaps that hold a name. concerned means that the name is in reach of the step's database, and foreign that it is in another.
func (s *Snapshot) gapsIn(site Site, name string, concerned, foreign bool) (found []Gap) {
	counts, standing, accepted := s.Counts(site), s.standing(site), slices.Contains(site.Step().Ignores, facts.DynamicSQL)
	for _, gap := range site.Step().Gaps {
		switch {
		case gap.Foreign && !foreign || !gap.Foreign && !concerned || gap.Dynamic && accepted || !slices.Contains(gap.Names, name):
		case gap.Lasting && counts: // even if what it is in is deleted
			found = append(found, Gap{Location: site.Locate(gap.Span), Reason: gap.Reason})
		case standing:
			placed := s.gapAt(site, gap.Span, gap.Reason)
			placed.dynamic, placed.generated = gap.Dynamic, gap.Generated
			found = append(found, placed)
		}
	}
	return found
}

func sortedGaps(gaps []Gap) []Gap {
	slices.SortStableFunc(gaps, func(a, b Gap) int { return compareLocations(a.Location, b.Location) })
	return slices.Compact(gaps)
}
