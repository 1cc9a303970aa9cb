package analysis

import (
	"cmp"
	"strings"
	"sync"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Directory keeps the names of a workspace side by side and in lower case, since a search that
// gathers them from the facts spends its time waiting for memory. The zero Directory is ready to use.
type Directory struct {
	mu sync.Mutex
	// pages follow the shards of a snapshot's files, so an edit renews one of them.
	pages [shardCount]directoryPage
}

type directoryPage struct {
	source  []slot[string, *File]
	entries []directoryEntry
}

// directoryEntry is an asset as one step leaves it, which need not be its final state.
type directoryEntry struct {
	asset *facts.Asset
	id    columns.AssetID
	class Class
	// An artifact's name is its title, and its owner is its URN.
	name, owner string
	columns     []string
	// letters has those of all the columns.
	letters letterSet
}

// letterSet has a bit for each byte of a text, modulo its size. It rules most names out at a glance.
type letterSet uint64

func lettersOf(text string) (set letterSet) {
	for i := range len(text) {
		set |= 1 << (text[i] % 64)
	}
	return set
}

func (p *directoryPage) renew(source []slot[string, *File]) {
	if sameSlots(p.source, source) {
		return
	}
	p.source, p.entries = source, nil
	for _, file := range source {
		if file.value == nil {
			continue
		}
		for _, step := range file.value.Steps {
			for _, effect := range step.Effects {
				if space := effect.Name.Space; !effect.Gone && space != facts.Part && space != facts.Temporary {
					p.entries = append(p.entries, entryOf(effect.Asset, step.Notes))
				}
			}
		}
	}
}

func entryOf(asset *facts.Asset, notes []facts.Note) directoryEntry {
	e := directoryEntry{asset: asset, id: asset.ID, class: classOf(asset)}
	names := []string{asset.Name.Word(), asset.Name.Schema}
	if e.class == ArtifactClass && len(notes) > 0 {
		names = []string{cmp.Or(notes[0].Title, asset.Name.Local), asset.Name.Local}
	}
	for i := 0; i < len(asset.Columns) && e.class != RoutineClass; i++ {
		names = append(names, asset.Columns[i].Name)
	}
	for i := range names {
		names[i] = strings.ToLower(names[i])
	}
	packed := strings.Join(names, "")
	e.letters = lettersOf(packed[len(names[0])+len(names[1]):])
	for i, name := range names {
		names[i], packed = packed[:len(name)], packed[len(name):]
	}
	e.name, e.owner, e.columns = names[0], names[1], names[2:]
	return e
}
