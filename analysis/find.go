package analysis

import (
	"fmt"
	"slices"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/columns"
)

// Find returns what a name typed by a user means: [database:][schema.]table[.column],
// a URN with or without its version, or the path of a file. A file or a
// logical URN may mean several things at once.
func (s *Snapshot) Find(name string) ([]columns.ID, error) {
	entities := s.Entities()
	if file := s.File(name); file != nil {
		var ids []columns.ID
		for _, entity := range entities {
			if entity.Definition.File == file && entity.Owner == "" {
				ids = append(ids, columns.ID{Asset: entity.ID})
			}
		}
		if len(ids) == 0 {
			return nil, fmt.Errorf("%s defines no table, view, function or artifact", name)
		}
		return ids, nil
	}
	for _, spelling := range []string{name, foldTyped(name)} {
		for _, qualified := range []bool{true, false} {
			var ids []columns.ID
			for _, entity := range entities {
				ids = append(ids, s.matches(entity, spelling, qualified)...)
			}
			if len(ids) > 0 {
				return s.unambiguous(name, ids)
			}
		}
	}
	return nil, fmt.Errorf("nothing in the workspace is called %s", name)
}

func (s *Snapshot) matches(entity *Entity, name string, qualified bool) []columns.ID {
	whole, prefix := columns.ID{Asset: entity.ID}, entity.Name.String()
	if entity.Name.Space == facts.URN {
		return s.artifactMatches(entity, name, qualified)
	}
	if entity.Defined() {
		file := entity.Definition.File
		name = strings.TrimPrefix(strings.TrimPrefix(name, file.Database+":"), file.Path+":")
	}
	if !qualified {
		prefix = prefix[strings.IndexByte(prefix, '.')+1:]
	}
	if bare, _, _ := strings.Cut(prefix, "("); (name == prefix || name == bare && entity.Name.Space == facts.Routine) && entity.Owner == "" {
		return []columns.ID{whole}
	}
	if bare, _, _ := strings.Cut(prefix, "("); entity.Name.Space == facts.Routine && strings.HasPrefix(name, bare+".") {
		prefix = bare
	}
	if rest, ok := strings.CutPrefix(name, prefix+"."); ok {
		if column, present := entity.Column(rest); present {
			return []columns.ID{{Asset: entity.ID, Key: column.Key}}
		}
		if id := (columns.ID{Asset: entity.ID, Key: columns.Key(rest)}); entity.Open && rest != "" && len(s.uses(id, func(use) bool { return true })) > 0 {
			return []columns.ID{id}
		}
	}
	return nil
}

// artifactMatches takes a URN, perhaps with a field. Unless qualified, the field may be that of a $defs entry in its file.
func (s *Snapshot) artifactMatches(entity *Entity, name string, qualified bool) []columns.ID {
	root, member, isMember := strings.Cut(entity.Name.Local, "#")
	separator := entity.separator()
	if isMember {
		member = "#" + member
	}
	if !qualified && entity.Defined() && entity.Definition.Index > 0 {
		root, member, separator = assetAt(Site{entity.Definition.File, 0}).Name.Local, "", "#"
	}
	rest, matches := strings.CutPrefix(name, root)
	for _, version := range []string{"", ":" + entity.Version, ":latest"} {
		if matches && qualified && rest == version+member {
			return []columns.ID{{Asset: entity.ID}}
		}
		if path, isField := strings.CutPrefix(rest, version+member+separator); matches && isField {
			if column, present := entity.Column(path); present {
				return []columns.ID{{Asset: entity.ID, Key: column.Key}}
			}
		}
	}
	return nil
}

func (s *Snapshot) unambiguous(name string, ids []columns.ID) ([]columns.ID, error) {
	if s.Entity(ids[0].Asset).Name.Space == facts.URN {
		return ids, nil
	}
	// A name that is defined is not made ambiguous by the uses of it that did not resolve.
	if defined := slices.DeleteFunc(slices.Clone(ids), func(id columns.ID) bool { return !s.Entity(id.Asset).Defined() }); len(defined) > 0 {
		ids = defined
	}
	if len(ids) == 1 {
		return ids, nil
	}
	candidates := make([]string, len(ids))
	for i, id := range ids {
		candidates[i] = s.Name(id)
		homonym := func(other columns.ID) bool { return other != id && s.Name(other) == s.Name(id) }
		if entity := s.Entity(id.Asset); entity.Defined() && slices.ContainsFunc(ids, homonym) {
			candidates[i] = entity.Definition.File.Path + ":" + candidates[i]
		}
	}
	return nil, fmt.Errorf("%s is ambiguous; use one of: %s", name, strings.Join(candidates, ", "))
}

// foldTyped reads a dotted name as SQL does: lower case, except within double quotes.
func foldTyped(name string) string {
	var folded strings.Builder
	quoted := false
	for i := 0; i < len(name); i++ {
		c := name[i]
		switch {
		case c == '"' && quoted && strings.HasPrefix(name[i:], `""`):
			i++
		case c == '"':
			quoted = !quoted
			continue
		case !quoted && c >= 'A' && c <= 'Z':
			c |= 0x20
		}
		folded.WriteByte(c)
	}
	return folded.String()
}
