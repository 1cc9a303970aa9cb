package analysis

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// migration returns the files that carry a rename out in the history that made what is renamed.
func (r *renaming) migration(now time.Time) ([]FileEdit, error) {
	change := plugin.Migration{Renaming: r.Renaming, Now: now, Read: func(path string) string {
		if file := r.File(path); file != nil {
			return file.Text.Content
		}
		return ""
	}}
	var within []*File
	for _, id := range r.included {
		file, originals := r.DefinitionOf(id).File, r.inheritedFrom(id)
		if len(originals) > 1 && file.History {
			return nil, fmt.Errorf("%s is inherited from several tables, so PostgreSQL would refuse", r.Phrase(id))
		}
		if renamed := (plugin.Renamed{Asset: r.Entity(id.Asset).Asset, Repeats: !file.past()}); file.History && originals == nil {
			if id.IsColumn() {
				renamed.Column = r.Stored[id]
			}
			change.Renamed, within = append(change.Renamed, renamed), append(within, file)
		}
	}
	for _, site := range r.restated {
		if err := r.checkRestatable(site); err != nil {
			return nil, err
		}
		before := site.Step().Span.Of(site.File.Text.Content)
		change.Restated, within = append(change.Restated, [2]string{before, edited(before, r.rewrites[site].edits)}), append(within, site.File)
	}
	if within == nil {
		return nil, nil
	}
	migrator, adds := within[0].Plugin.(plugin.Migrator)
	if !adds || slices.ContainsFunc(within, func(file *File) bool { return !file.sameSequence(within[0]) }) {
		return nil, errors.New("this would take a migration in each of several databases")
	}
	for _, file := range r.session.workspace.histories[within[0].Database].roots {
		change.Layout, change.Files = file.layout, append(change.Files, plugin.Source{Path: file.Path, Text: file.Text.Content})
	}
	additions, err := migrator.Migrate(change)
	edits := make([]FileEdit, len(additions))
	for i, added := range additions {
		end := int32(len(change.Read(added.Path)))
		edits[i] = FileEdit{added.Path, r.File(added.Path), []plugin.Edit{{Span: facts.Span{Start: end, End: end}, Text: added.Text}}}
	}
	return edits, err
}

// checkRestatable refuses a definition that a later statement has altered, since to repeat it would undo that.
func (r *renaming) checkRestatable(statement Site) error {
	body, _ := r.keptAsText(statement)
	subject := columns.ID{Asset: r.subjectOf(body).ID}
	for _, site := range r.sites(mentions, string(subject.Asset)) {
		step := site.Step()
		if !site.File.sameSequence(body.File) || compareSites(site, body) <= 0 || step.Until != 0 || len(step.Notes) > 0 {
			continue
		}
		for _, mention := range step.References {
			if mention.Access == facts.Mention && mention.Status == columns.Verified && step.Symbols[mention.Symbol].ID == subject {
				return fmt.Errorf("%s would have to be defined again, which would undo what is done to it later (%s)", r.Phrase(subject), site.Locate(mention.Span).Place())
			}
		}
	}
	return nil
}
