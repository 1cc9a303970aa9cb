package analysis

import (
	"slices"
	"unsafe"

	"forge-lsp/columns"
)

// shelves finds the containers of one snapshot, as far as a deletion needs them.
type shelves struct {
	*Snapshot
	byID map[columns.AssetID]*container
	// usual has those of one file with one step, by where the strings of its ID and of its path are. Facts
	// and the index mostly share those very strings, and it takes long to fetch their bytes.
	usual map[*byte]sized
}

type sized struct {
	*container
	bytes int
}

func (s *shelves) remember(key string, c *container) {
	s.usual[unsafe.StringData(key)] = sized{c, len(key)}
}

// recall returns the usual container of an ID or a path. nil does not mean that there is none.
func (s *shelves) recall(key string) *container {
	if known := s.usual[unsafe.StringData(key)]; known.bytes == len(key) {
		return known.container
	}
	return nil
}

// gather returns the container of a fresh one's first part. If there is none yet, it is the fresh one, with those of its parts that have none.
func (s *shelves) gather(fresh *container) *container {
	parts := fresh.parts
	if fresh.parts = parts[:0]; s.byID[parts[0].id] != nil {
		return s.byID[parts[0].id]
	}
	for i, p := range parts {
		if i > 0 && s.byID[p.id] != nil {
			continue
		}
		if s.byID[p.id], fresh.parts = fresh, append(fresh.parts, p); p.alone {
			s.remember(string(p.id), fresh)
			s.remember(p.path, fresh)
		}
	}
	return fresh
}

func (s *shelves) containerOf(site Site) *container {
	if known := s.byID[assetAt(site).ID]; known != nil {
		return known
	}
	return s.gather(&container{parts: s.withVersions(site)})
}

// referrersIn visits each step of a file that refers to a part, with the ID by which it does.
func (s *shelves) referrersIn(path string, p part, visit func(Site, columns.ID)) {
	for _, id := range []columns.AssetID{p.id, p.external()} {
		for _, site := range s.File(path).sites(indexKey{string(id), mentions}, nil) {
			if definesArtifact(site) {
				visit(site, columns.ID{Asset: id})
			}
		}
	}
}

// link returns a container's holders.
func (s *shelves) link(c *container) []*container {
	if c.linked {
		return c.holders
	}
	var holders []*container
	for _, p := range c.parts {
		for _, path := range p.referrers {
			if known := s.recall(path); known != nil {
				holders = append(holders, known)
			} else {
				s.referrersIn(path, p, func(site Site, _ columns.ID) { holders = append(holders, s.containerOf(site)) })
			}
		}
		if p.Index > 0 { // it is a part of its root's text
			holders = append(holders, s.containerOf(Site{p.File, 0}))
		} else if !p.alone {
			c.tables = append(c.tables, s.holdersOf(p.id, s.Entity)...)
		}
	}
	c.holders, c.linked = c.others(holders), true
	return c.holders
}

// open returns a container's contents.
func (s *shelves) open(c *container) []*container {
	if c.opened {
		return c.contents
	}
	var contents []*container
	for _, p := range c.parts {
		size := len(p.Step().Edges)
		unknown := make([]columns.AssetID, 0, size)
		contents = slices.Grow(contents, size)
		for target := range p.targets() {
			if known := s.byID[target]; known != nil {
				contents = append(contents, known)
			} else {
				unknown = append(unknown, target)
			}
		}
		contents = s.gatherAll(contents, unknown)
		if p.Index == 0 && !p.alone {
			for _, member := range artifactsIn(p.File) {
				contents = append(contents, s.containerOf(member))
			}
		}
	}
	c.contents, c.opened = c.others(contents), true
	return c.contents
}

// gatherAll appends the container of each target that is not missing. Many are gathered on all cores.
func (s *shelves) gatherAll(found []*container, targets []columns.AssetID) []*container {
	const batch = 256
	each := func(count int, work func(i int)) {
		Parallel((count+batch-1)/batch, func(n int) {
			for i := n * batch; i < min(count, (n+1)*batch); i++ {
				work(i)
			}
		})
	}
	fresh := make([]container, len(targets))
	each(len(fresh), func(i int) {
		if site, defined := s.definer(targets[i]); defined {
			fresh[i].parts = s.withVersions(site)
		}
	})
	for i := range fresh {
		if c := &fresh[i]; c.parts != nil {
			found = append(found, s.gather(c))
		}
	}
	each(len(fresh), func(i int) { s.anticipate(&fresh[i]) })
	return found
}

// anticipate links and opens the usual container, of one file with one step, if that needs none but those at hand.
// It changes nothing else, so several cores may call it.
func (s *shelves) anticipate(c *container) {
	if len(c.parts) != 1 || !c.parts[0].alone {
		return
	}
	p := c.parts[0]
	ends := make([]*container, 0, len(p.referrers)+len(p.Step().Edges))
	for _, path := range p.referrers {
		ends = append(ends, s.recall(path))
	}
	for target := range p.targets() {
		ends = append(ends, s.recall(string(target)))
	}
	atHand := func(all []*container) bool { return len(all) <= fewNeighbours && !slices.Contains(all, nil) }
	if holders := ends[:len(p.referrers)]; atHand(holders) {
		c.holders, c.linked = c.others(holders), true
	}
	if contents := ends[len(p.referrers):]; atHand(contents) {
		c.contents, c.opened = c.others(contents), true
	}
}
