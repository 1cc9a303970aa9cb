package analysis

import (
	"slices"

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
}

func (s *Snapshot) gapAt(site Site, span facts.Span, reason string) Gap {
	gap := Gap{Location: site.Locate(span), Reason: reason}
	if subject := s.subjectOf(site); subject != nil {
		gap.within = subject.ID
	}
	return gap
}

// Gaps returns the places that may use a column or asset.
func (s *Snapshot) Gaps(id columns.ID) []Gap {
	entity := s.Entity(id.Asset)
	switch database := entity.Database(); {
	case database == "":
		return s.gaps("", s.word(id), facts.AnyName)
	case id.IsColumn():
		return s.gaps(database, s.word(id), facts.AnyName, facts.ColumnsOf(entity.Name.Word()))
	default:
		return s.gaps(database, s.word(id), facts.AnyName, facts.AnyAsset)
	}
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
			switch {
			case !everywhere && site.File.Database != database:
			case site.Index < 0:
				found = append(found, Gap{Location: Location{File: site.File}, Reason: "a file that is not analysed: " + site.File.Problem})
			case s.standing(site):
				accepted := slices.Contains(site.Step().Ignores, facts.DynamicSQL)
				for _, gap := range site.Step().Gaps {
					if slices.Contains(gap.Names, name) && (!gap.Dynamic || !accepted) {
						found = append(found, s.gapAt(site, gap.Span, gap.Reason))
					}
				}
			}
		}
	}
	return sortedGaps(found)
}

func sortedGaps(gaps []Gap) []Gap {
	slices.SortStableFunc(gaps, func(a, b Gap) int { return compareLocations(a.Location, b.Location) })
	return slices.Compact(gaps)
}
