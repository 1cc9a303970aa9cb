package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"forge-lsp/analysis/config"
	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// FileEdit is what a rename does to one file. File is nil if the file is to be made.
type FileEdit struct {
	Path  string
	File  *File
	Edits []plugin.Edit // in order
}

// Text returns the file as the edits leave it.
func (e FileEdit) Text() string {
	if e.File == nil {
		return edited("", e.Edits)
	}
	return edited(e.File.Text.Content, e.Edits)
}

func edited(text string, edits []plugin.Edit) string {
	var result strings.Builder
	done := int32(0)
	for _, edit := range edits {
		result.WriteString(text[done:edit.Span.Start] + edit.Text)
		done = edit.Span.End
	}
	return result.String() + text[done:]
}

// renaming is one rename, while it is worked out.
type renaming struct {
	*Snapshot
	plugin.Renaming
	session *Session
	all     []*File
	lowered map[*File]string
	// having lists the files that hold a word.
	having map[string][]*File
	target renameTarget
	// included lists the keys of Stored, the target first.
	included []columns.ID
	// changing lists the new name and the old ones, longest first, once they are all known.
	changing []string
	// rewrites holds the latest result for each statement, by its first step, and pending those to do again.
	rewrites map[Site]rewritten
	pending  []Site
	queued   map[Site]bool
	// restated lists the statements of past migrations that a new one has to repeat.
	restated []Site
}

type rewritten struct {
	edits []plugin.Edit
	err   error
}

// Rename returns the edits that give the name at a cursor a new one, and leave
// everything meaning what it did. If there are none such, the error says why.
func (s *Session) Rename(path string, offset int32, typed string, now time.Time) ([]FileEdit, error) {
	r := &renaming{
		Snapshot: s.workspace.snapshot, session: s, all: s.workspace.snapshot.Files(),
		lowered: map[*File]string{}, having: map[string][]*File{}, rewrites: map[Site]rewritten{}, queued: map[Site]bool{},
	}
	var err error
	if r.target, err = r.renameTarget(path, offset); err != nil {
		return nil, err
	}
	typed = strings.TrimSpace(typed)
	r.Renaming = plugin.Renaming{New: r.target.renamer.ReadName(typed), Typed: typed, Stored: map[columns.ID]string{}, Called: map[string][]columns.ID{}}
	switch {
	case r.New == "":
		return nil, errors.New("the new name is empty")
	case r.New == r.target.name:
		return nil, nil
	case r.target.id.Asset != "":
		r.include(r.target.id)
	case r.target.File.past() && !r.newest(r.target.File):
		return nil, errors.New("this is a past migration, which is never rewritten")
	default:
		r.enqueue(r.target.Site)
	}
	for ; len(r.pending) > 0; r.pending = r.pending[1:] {
		r.rewrite(r.pending[0])
	}
	if err := r.checkStored(); err != nil {
		return nil, err
	}
	edits, err := r.fileEdits()
	if err != nil {
		return nil, err
	}
	added, err := r.migration(now)
	if err != nil {
		return nil, err
	}
	edits = append(edits, added...)
	if err := r.verify(edits); err != nil {
		return nil, err
	}
	return edits, nil
}

// past reports whether a file may have been run for good.
func (f *File) past() bool { return f.History && (len(f.Steps) == 0 || !f.Steps[0].Repeats) }

// newest reports whether no later migration does anything.
func (r *renaming) newest(file *File) bool {
	return !slices.ContainsFunc(r.all, func(other *File) bool {
		return other.sameSequence(file) && other.past() && other.Rank() > file.Rank() && len(other.Steps) > 0 && other.Steps[0].Until == 0
	})
}

// include renames a column or asset, and a column's copies in its table's parents and children.
func (r *renaming) include(id columns.ID) {
	entity := r.Entity(id.Asset)
	if _, known := r.Stored[id]; known || entity == nil {
		return
	}
	r.Stored[id], r.included = r.word(id), append(r.included, id)
	r.Called[r.Stored[id]] = append(r.Called[r.Stored[id]], id)
	for _, site := range r.sites(mentions, string(id.Asset)) {
		r.enqueue(site)
	}
	home, words := entity.Definition.File, []string{r.Stored[id], entity.Name.Word()}
	sees := func(file *File) bool {
		return home != nil && (!entity.Name.Space.PerDatabase() || file.Database == home.Database)
	}
	if !r.InRows && id.IsColumn() && len(r.uses(id, func(u use) bool { return u.Access == facts.ReadRow && r.standing(u.Site) })) > 0 {
		r.InRows = true
		for _, file := range r.filesWith(r.target.name) { // what is made of the row may be read anywhere
			if sees(file) {
				r.enqueueByText(file, r.target.name)
			}
		}
	}
	if entity.Name.Space == facts.URN {
		words = []string{words[0][strings.LastIndexByte(words[0], '.')+1:]}
	}
	for _, file := range r.filesWith(words[0]) {
		if sees(file) && file.Plugin == home.Plugin {
			r.enqueueByText(file, words...)
		}
	}
	if !id.IsColumn() {
		return
	}
	for _, child := range r.holdersOf(id.Asset, r.Entity) {
		if copied, inherits := r.copyIn(child, id); inherits {
			r.include(copied)
		}
	}
	for _, original := range r.inheritedFrom(id) {
		r.include(original)
	}
}

func (r *renaming) inheritedFrom(id columns.ID) (originals []columns.ID) {
	for _, parent := range r.Entity(id.Asset).Parents {
		if column, present := r.Entity(parent).Column(r.Stored[id]); present && id.IsColumn() {
			originals = append(originals, columns.ID{Asset: parent, Key: column.Key})
		}
	}
	return originals
}

// enqueueByText adds the statements that spell some names out, since a plugin may know more of them than their facts say.
func (r *renaming) enqueueByText(file *File, words ...string) {
	if !r.holds(file, words...) {
		return
	}
	for i, step := range file.Steps {
		if (i == 0 || file.Steps[i-1].Span != step.Span) && holdsAll(strings.ToLower(step.Span.Of(file.Text.Content)), words) {
			r.enqueue(Site{file, i})
		}
	}
}

func (r *renaming) filesWith(word string) []*File {
	if _, known := r.having[word]; !known {
		r.having[word] = slices.DeleteFunc(slices.Clone(r.all), func(file *File) bool { return !r.holds(file, word) })
	}
	return r.having[word]
}

// holds reports whether a file has some words, in any case.
func (r *renaming) holds(file *File, words ...string) bool {
	if _, known := r.lowered[file]; !known {
		r.lowered[file] = strings.ToLower(file.Text.Content)
	}
	return holdsAll(r.lowered[file], words)
}

func holdsAll(lowered string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(lowered, strings.ToLower(word)) })
}

// steps returns all those of the site's statement.
func (s Site) steps() (sites []Site) {
	for s.Index > 0 && s.sameStatement(Site{s.File, s.Index - 1}) {
		s.Index--
	}
	for next := s; next.Index < len(s.File.Steps) && s.sameStatement(next); next.Index++ {
		sites = append(sites, next)
	}
	return sites
}

func (r *renaming) enqueue(site Site) {
	if site = site.steps()[0]; !r.queued[site] {
		r.queued[site], r.pending = true, append(r.pending, site)
	}
}

// keptAsText returns the step of a statement whose names the database looks up each time that it runs.
func (r *renaming) keptAsText(statement Site) (Site, bool) {
	for _, site := range statement.steps() {
		if site.Step().Phase == plugin.Late && r.standing(site) {
			return site, true
		}
	}
	return Site{}, false
}

// followsByItself reports whether a file tells of views that the new migration will change within the database.
func (r *renaming) followsByItself(file *File) bool {
	return len(file.Steps) > 0 && file.Steps[0].Yields > 0 && r.target.id.Asset != "" && r.DefinitionOf(r.target.id).File.past()
}

func (r *renaming) rewrite(site Site) {
	delete(r.queued, site)
	request, file := r.Renaming, r.session.workspace.files[site.File.Path]
	renamer, renames := file.unit.(plugin.Renamer)
	if r.target.id.Asset == "" && site.sameStatement(r.target.Site) {
		request.Local = r.target.definition
	} else if _, kept := r.keptAsText(site); !kept && (site.File.past() || r.followsByItself(site.File)) {
		return
	}
	if !renames {
		return // if that breaks it, verify says so
	}
	result, err := renamer.Rename(r.session.cursor(file, site.Step().Span.Start), site.Index, request)
	r.rewrites[site] = rewritten{result.Edits, err}
	for _, id := range result.Also {
		r.include(id)
	}
}

// checkStored refuses on a collision or a gap.
func (r *renaming) checkStored() error {
	for _, id := range r.included {
		entity := r.Entity(id.Asset)
		if err := r.renamable(id); err != nil {
			return fmt.Errorf("%s would have to be renamed too, but %w", r.Label(id), err)
		}
		if rival, collides := r.rival(id, entity); collides {
			return fmt.Errorf("the name is taken by %s (%s)", r.Phrase(rival), r.DefinitionOf(rival).Place())
		}
		migrated := r.DefinitionOf(id).File.past()
		for _, gap := range r.Gaps(id) {
			if remedy := ""; !migrated || !gap.generated {
				if gap.dynamic {
					remedy = "; if it does not, list that file in accept_dynamic_sql, in " + config.FileName
				}
				return fmt.Errorf("%s may also be used by %s (%s)%s", r.Phrase(id), gap.Reason, gap.Place(), remedy)
			}
		}
		if migrated {
			continue
		}
		for _, u := range r.uses(id, func(u use) bool { return u.File.past() && u.Access.Named() && u.Step().Phase != plugin.Late }) {
			return fmt.Errorf("a past migration names %s, and is never rewritten (%s)", r.Phrase(id), u.location().Place())
		}
	}
	return nil
}

// rival returns what has the new name already.
func (r *renaming) rival(id columns.ID, entity *Entity) (columns.ID, bool) {
	if id.IsColumn() {
		prefix := ""
		if entity.Name.Space == facts.URN {
			prefix = strings.TrimSuffix(r.Stored[id], r.fieldName(id))
		}
		column, present := entity.Column(prefix + r.New)
		return columns.ID{Asset: id.Asset, Key: column.Key}, present && column.Key != id.Key
	}
	for _, space := range []facts.Space{entity.Name.Space, facts.Part} { // indexes share a namespace with tables
		for _, other := range r.called(entity.Definition.File.Database, facts.Name{Space: space, Schema: entity.Name.Schema, Local: r.New}) {
			return columns.ID{Asset: other.ID}, true
		}
	}
	return columns.ID{}, false
}

// fileEdits gathers the rewrites by file, and sets those of past migrations aside.
func (r *renaming) fileEdits() (files []FileEdit, err error) {
	byPlace := func(a, b Site) int { return cmp.Or(strings.Compare(a.File.Path, b.File.Path), a.Index-b.Index) }
	for _, site := range slices.SortedFunc(maps.Keys(r.rewrites), byPlace) {
		result := r.rewrites[site]
		if refusal, placed := errors.AsType[*plugin.Refusal](result.err); placed {
			return nil, fmt.Errorf("%w (%s)", refusal, site.Locate(refusal.Span).Place())
		} else if result.err != nil {
			return nil, result.err
		}
		slices.SortStableFunc(result.edits, func(a, b plugin.Edit) int { return int(cmp.Or(a.Span.Start-b.Span.Start, a.Span.End-b.Span.End)) })
		result.edits = slices.Compact(result.edits)
		for i := 1; i < len(result.edits); i++ {
			if at := result.edits[i].Span; at.Start < result.edits[i-1].Span.End {
				return nil, fmt.Errorf("one name stands for two things that would differ (%s)", site.Locate(at).Place())
			}
		}
		if r.rewrites[site] = result; len(result.edits) == 0 {
			continue
		}
		if site.File.reported() {
			return nil, fmt.Errorf("it is used outside the workspace (%s)", site.Locate(result.edits[0].Span).Place())
		}
		if site.File.past() && r.target.id.Asset != "" {
			r.restated = append(r.restated, site)
			continue
		}
		if len(files) == 0 || files[len(files)-1].File != site.File {
			files = append(files, FileEdit{Path: site.File.Path, File: site.File})
		}
		for _, edit := range result.edits {
			last := &files[len(files)-1]
			last.Edits = append(last.Edits, plugin.Edit{Span: site.Locate(edit.Span).Span, Text: edit.Text})
		}
	}
	slices.SortFunc(r.restated, compareSites)
	return files, nil
}
