package artifact

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
	"forge-lsp/graph"
)

// binder binds one of a unit's artifacts. A manifest has the index -1.
type binder struct {
	*unit
	index int
}

// Bind implements plugin.Binder.
func (b *binder) Bind(text string, env plugin.Env) *facts.Facts {
	out := &facts.Facts{Subject: columns.NoSlot}
	if b.index < 0 {
		return out
	}
	slots := map[columns.AssetID]columns.Slot{}
	symbol := func(asset *facts.Asset) columns.Slot {
		if _, known := slots[asset.ID]; !known {
			slots[asset.ID] = columns.Slot(len(out.Symbols))
			out.Symbols = append(out.Symbols, facts.Symbol{
				ID: columns.ID{Asset: asset.ID}, Name: asset.Name.String(), Parent: columns.NoSlot, Namesake: columns.NoSlot,
			})
		}
		return slots[asset.ID]
	}
	a, asset := &b.Artifacts[b.index], b.assets[b.index]
	out.Subject = symbol(asset)
	out.Symbols[out.Subject].Definition = a.Span
	out.Effects = []facts.Effect{{Name: asset.Name, Asset: asset}}
	out.Notes = []facts.Note{{Symbol: out.Subject, Title: a.Title, Comment: a.Description}}
	if b.Problem != nil && b.index == 0 {
		out.Diagnostics = append(out.Diagnostics, facts.Diagnostic{Span: b.Problem.Span, Severity: facts.Error, Code: facts.Syntax, Message: b.Problem.Message})
		out.Gaps = []facts.Gap{{Span: b.Problem.Span, Reason: "a document that could not be read to its end", Names: mentioned(text, a.Name)}}
	}

	if _, isURN := graph.ParseURN(a.Name); isURN && !strings.Contains(a.Name, "#") {
		for _, other := range env.Declared(asset.Name) {
			if file, _, _ := strings.Cut(string(other.Asset.ID), "\x00"); other.Origin == plugin.Elsewhere && other.Asset.Version == a.Version {
				message := fmt.Sprintf("%s has the same URN and version, and references cannot tell the two apart", file)
				out.Diagnostics = append(out.Diagnostics, facts.Diagnostic{Span: a.Span, Severity: facts.Warning, Code: facts.DuplicateIdentity, Message: message})
				break
			}
		}
	}

	for _, r := range a.References {
		found := b.resolve(r, env)
		if found.message != "" {
			out.Diagnostics = append(out.Diagnostics, facts.Diagnostic{Span: r.Span, Severity: found.severity, Code: facts.UnresolvedReference, Message: found.message})
		}
		if found.name == (facts.Name{}) {
			continue
		}
		target, status := found.asset, columns.Verified
		if target == nil {
			target, status = &facts.Asset{ID: found.name.ExternalID(""), Name: found.name}, columns.Inferred
		}
		out.References = append(out.References, facts.Reference{Span: r.Span, Symbol: symbol(target), Status: status})
		if !r.Repeat {
			out.Edges = append(out.Edges, facts.Edge{Edge: r.Edge, Span: r.Span, Target: symbol(target), Resolved: found.asset != nil, Near: found.near})
		}
	}
	return out
}

// mentioned returns the logical URNs in a text, apart from its own.
func mentioned(text, own string) (names []string) {
	for _, match := range mentionPattern.FindAllString(text, -1) {
		if parsed, ok := graph.ParseURN(match); ok && parsed.Logical != own {
			names = append(names, parsed.Logical)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// resolution is what a reference leads to. With no name it makes no edge.
type resolution struct {
	name     facts.Name
	asset    *facts.Asset
	near     bool // only the version is missing
	message  string
	severity facts.Severity
}

func (b *binder) resolve(r reference, env plugin.Env) resolution {
	if r.Member > 0 {
		return resolution{name: b.assets[r.Member-1].Name, asset: b.assets[r.Member-1]}
	}
	if r.File { // a miss may be a file that is no artifact
		name := fileName(path.Join(b.folder, r.To))
		return resolution{name: name, asset: pick(env.Declared(name), graph.URN{})}
	}
	found := resolution{severity: facts.Error}
	parsed, isURN := graph.ParseURN(r.To)
	switch {
	case isURN:
		found.name = urnName(parsed.Logical)
	case r.Titled != "":
		found.name = b.packageName(r.Titled, r.To)
	case r.Type == graph.XSDImport:
		found.name = namespaceName(r.To)
	default:
		found.message = fmt.Sprintf("%q is not a well-formed URN: urn:core:scope:owner:type:domain:name, then a version if any", r.To)
		return found
	}
	candidates := env.Declared(found.name)
	if found.asset = pick(candidates, parsed); found.asset != nil {
		return found
	}
	switch {
	case len(candidates) > 0:
		found.near = true
		found.message = fmt.Sprintf("%s has no version %s; the workspace has %s", parsed.Logical, parsed.Version, versions(candidates))
	case isURN:
		found.message = fmt.Sprintf("no %s in the workspace has the URN %s", parsed.Kind, parsed.Logical)
	case r.Titled == "":
		found.message = fmt.Sprintf("no XSD in the workspace has the target namespace %q", r.To)
		if r.Remote {
			found.message = ""
		}
	case env.Populated(b.manifestName()):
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
