package artifact

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/graph"
)

// resolution is what a reference leads to. With no name it makes no edge.
type resolution struct {
	name  facts.Name
	asset *facts.Asset
	// current is the highest version, if the reference is pinned.
	current *facts.Asset
	// rivals are the other artifacts that a title fits.
	rivals   []*facts.Asset
	near     bool // only the version is missing
	message  string
	severity facts.Severity
}

const malformedURN = "%q is not a well-formed URN: urn:core:scope:owner:type:domain:name, then a version if any"

// request is what a reference asks for.
type request struct {
	// name is the one under which it is declared. A malformed reference has none.
	name  facts.Name
	urn   graph.URN
	isURN bool
}

func (m *model) requestOf(r reference) (wanted request) {
	switch wanted.urn, wanted.isURN = graph.ParseURN(r.To); {
	case r.File:
		wanted.name = fileName(path.Join(m.file.folder, r.To))
	case wanted.isURN:
		wanted.name = urnName(wanted.urn.Logical)
	case r.Titled != "":
		wanted.name = m.file.packageName(r.Titled, r.To)
	case r.Type == graph.XSDImport:
		wanted.name = namespaceName(r.To)
	}
	return wanted
}

// referent returns the Element or DataStructure that an artifact's edge of one type leads to. Either may be nil.
func (b *builder) referent(from *model, edgeType graph.EdgeType) *model {
	if from == nil {
		return nil
	}
	for _, r := range from.References {
		if r.Type != edgeType {
			continue
		}
		found := modelOf(from.resolve(r, b.env).asset)
		if _, pointer, pointed := strings.Cut(r.To, "#"); pointed && found.at(pointer).owner != nil {
			found = found.at(pointer).owner
		}
		if found != nil && (found.Kind == kindElement || found.Kind == kindDataStructure) {
			return found
		}
	}
	return nil
}

func (m *model) resolve(r reference, env plugin.Env) resolution {
	if r.Member > 0 {
		member := m.file.models[r.Member-1].asset
		return resolution{name: member.Name, asset: member}
	}
	wanted := m.requestOf(r)
	found := resolution{name: wanted.name, severity: facts.Error}
	if found.name == (facts.Name{}) {
		found.message = fmt.Sprintf(malformedURN, r.To)
		return found
	}
	parsed, candidates := wanted.urn, env.Declared(found.name)
	if found.asset = pick(candidates, parsed); parsed.Pinned() {
		found.current = pick(candidates, graph.URN{})
	}
	if r.Titled != "" && !wanted.isURN {
		for _, candidate := range candidates {
			if candidate.Asset.Name != found.asset.Name {
				found.rivals = append(found.rivals, candidate.Asset)
			}
		}
	}
	if found.asset != nil || r.File { // a file that is missed may be there, and be no artifact
		return found
	}
	switch {
	case len(candidates) > 0:
		found.near = true
		found.message = fmt.Sprintf("%s has no version %s; the workspace has %s", parsed.Logical, parsed.Version, versions(candidates))
	case wanted.isURN:
		found.message = fmt.Sprintf("no %s in the workspace has the URN %s", parsed.Kind, parsed.Logical)
	case r.Titled == "":
		found.message = fmt.Sprintf("no XSD in the workspace has the target namespace %q", r.To)
		if r.Remote {
			found.message = ""
		}
	case env.Populated(m.file.manifestName()):
		found.message = fmt.Sprintf("no %s in this package is called %q", r.Titled, r.To)
	default:
		found.message, found.severity = fmt.Sprintf("%q is neither a URN nor the name of a %s in this folder", r.To, r.Titled), facts.Warning
	}
	return found
}

// pick returns the pinned version, or the highest if there is no pin. A file
// whose id has no version satisfies any pin.
func pick(candidates []plugin.Answer, wanted graph.URN) (picked *facts.Asset) {
	for _, candidate := range candidates {
		switch asset := candidate.Asset; {
		case !wanted.Pinned():
			if picked == nil || graph.CompareVersions(asset.Version, picked.Version) > 0 {
				picked = asset
			}
		case asset.Version == wanted.Version:
			return asset
		case asset.Version == "" && picked == nil:
			picked = asset
		}
	}
	return picked
}

func versions(candidates []plugin.Answer) string {
	var all []string
	for _, candidate := range candidates {
		all = append(all, candidate.Asset.Version)
	}
	slices.SortFunc(all, graph.CompareVersions)
	return strings.Join(slices.Compact(all), ", ")
}
