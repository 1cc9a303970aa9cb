package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/columns"
)

// trial returns the snapshot that some edits would lead to, and takes them back.
func (s *Session) trial(edits []FileEdit) *Snapshot {
	tried, restored := map[string]*Document{}, map[string]*Document{}
	for _, edit := range edits {
		if restored[edit.Path] = nil; edit.File != nil {
			restored[edit.Path] = edit.File.Document
		}
		document := s.claims.parse(edit.Path, &Input{Text: edit.Text()}, restored[edit.Path], nil)
		if tried[edit.Path] = document; document != nil {
			document.Guest = edit.File != nil && edit.File.Guest
		}
	}
	defer s.workspace.apply(restored, false)
	return s.workspace.apply(tried, false)
}

// verify analyses the workspace as the edits would leave it. Each name must mean what it did, and no problem may be new.
func (r *renaming) verify(edits []FileEdit) error {
	after := r.session.trial(edits)
	changed := after.ChangedSince(r.Snapshot)
	if err := r.newProblem(after, changed); err != nil {
		return err
	}
	if err := r.lostNames(after); err != nil {
		return err
	}
	repeats, err := r.repeatedIn(after, edits)
	if err != nil {
		return err
	}
	for _, path := range changed {
		old, now := r.File(path), after.File(path)
		if old == nil {
			continue
		}
		if now == nil || len(old.Steps) != len(now.Steps) {
			return fmt.Errorf("the new name would change how %s is read", path)
		}
		for i := range old.Steps {
			was, is := Site{old, i}, Site{now, i}
			if repeat, repeated := repeats[was]; repeated {
				is = repeat
			} else if was.Step().Bound == is.Step().Bound || old.past() && old.Document == now.Document && !r.standing(was) ||
				r.followsByItself(old) && was.Step().Phase != plugin.Late {
				continue
			}
			if err := r.sameMeaning(was, after, is); err != nil {
				return err
			}
		}
	}
	return nil
}

// lostNames refuses if a name that the database makes out of the old one, as for an index, is written anywhere.
func (r *renaming) lostNames(after *Snapshot) error {
	for _, id := range r.included {
		home, kept := r.Entity(id.Asset).Definition.File, map[string]bool{}
		if home.past() {
			continue
		}
		var lost []string
		for _, site := range r.sites(holds, string(id.Asset)) {
			for _, effect := range (Site{after.File(site.File.Path), site.Index}).effects() {
				kept[effect.Name.Local] = kept[effect.Name.Local] || !effect.Gone
			}
			for _, effect := range site.Step().Effects {
				if effect.Asset.Owner == id.Asset && strings.HasPrefix(effect.Name.Local, r.Entity(id.Asset).Name.Local+"_") {
					lost = append(lost, effect.Name.Local)
				}
			}
		}
		for _, name := range slices.DeleteFunc(lost, func(name string) bool { return kept[name] }) {
			word := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(name) + `\b`)
			for _, file := range r.all {
				if file.Database != home.Database || !r.holds(file, name) {
					continue
				}
				if at := word.FindStringIndex(file.Text.Content); at != nil {
					return fmt.Errorf("PostgreSQL would make up another name than %s, which is in use (%s); write that name into its definition",
						name, Location{file, facts.Span{Start: int32(at[0])}}.Place())
				}
			}
		}
	}
	return nil
}

// effects returns none for a site that is not there.
func (s Site) effects() []facts.Effect {
	if s.File == nil || s.Index >= len(s.File.Steps) {
		return nil
	}
	return s.Step().Effects
}

// repeatedIn pairs the steps of each restated statement with those of its copy in the new migration.
func (r *renaming) repeatedIn(after *Snapshot, edits []FileEdit) (map[Site]Site, error) {
	repeats, paired := map[Site]Site{}, 0
	for _, edit := range edits {
		if edit.File != nil {
			continue
		}
		added := after.File(edit.Path)
		if added == nil || !added.History {
			return nil, fmt.Errorf("a new migration %s would not be replayed with the others", edit.Path)
		}
		for i, step := range added.Steps {
			if step.Phase == plugin.Late && step.Until == 0 && paired < len(r.restated) {
				body, _ := r.keptAsText(r.restated[paired])
				paired++
				repeats[Site{body.File, body.Index - 1}] = Site{added, i - 1}
				if repeats[body] = (Site{added, i}); after.standing(Site{after.File(body.File.Path), body.Index}) {
					return nil, fmt.Errorf("a copy of this function in a new migration would not replace it (%s)", body.Locate(facts.Span{}).Place())
				}
			}
		}
	}
	return repeats, nil
}

// newProblem counts diagnostics by their code, as a message may hold the name.
func (r *renaming) newProblem(after *Snapshot, changed []string) error {
	surplus, known := map[facts.Code]int{}, map[string]bool{}
	var now []Diagnostic
	for _, path := range changed {
		for _, d := range r.Diagnostics(path) {
			surplus[d.Code]--
			known[path+d.Message] = true
		}
		for _, d := range after.Diagnostics(path) {
			if d.Code != facts.DeleteUnknown && d.Code != facts.DynamicSQL {
				surplus[d.Code]++
				now = append(now, d)
			}
		}
	}
	for _, d := range now {
		if at := d.Location; surplus[d.Code] > 0 && !known[d.File.Path+d.Message] {
			if r.File(d.File.Path) == nil && len(d.Related) > 0 {
				at = d.Related[0].Location
			}
			return fmt.Errorf("afterwards, %s (%s)", d.Message, at.Place())
		}
	}
	return nil
}

// sameMeaning compares what a step's names stand for. It may have gained qualifiers.
func (r *renaming) sameMeaning(was Site, after *Snapshot, is Site) error {
	if gaps := is.Step().Gaps; len(gaps) > len(was.Step().Gaps) {
		return fmt.Errorf("afterwards, there would be %s (%s)", gaps[len(gaps)-1].Reason, was.Locate(facts.Span{}).Place())
	}
	before, now := r.meanings(r.Snapshot, was.Step()), r.meanings(after, is.Step())
	for _, m := range slices.SortedFunc(maps.Keys(before), func(a, b meaning) int { return int(before[a][0].Start - before[b][0].Start) }) {
		if len(now[m]) < len(before[m]) {
			at := was.Locate(before[m][0])
			return fmt.Errorf("afterwards, %s would mean something else (%s)", at.Text(), at.Place())
		}
	}
	for m := range now {
		if m.column != "" && len(now[m]) > len(before[m]) {
			return fmt.Errorf("afterwards, a statement would use other columns (%s)", was.Locate(facts.Span{}).Place())
		}
	}
	return nil
}

// meaning identifies a symbol across a rename.
type meaning struct {
	owner, column string
	broken        bool
}

func (r *renaming) meanings(s *Snapshot, step Step) map[meaning][]facts.Span {
	// What the statement defines goes by its place among those.
	numbers := map[columns.Slot]string{}
	for i := range step.Symbols {
		if slot := columns.Slot(i); step.Symbols[i].Defined() && !step.Physical(slot) {
			numbers[slot] = "#" + strconv.Itoa(len(numbers))
		}
	}
	found := map[meaning][]facts.Span{}
	for _, reference := range step.References {
		if reference.Access == facts.ReadRow {
			continue
		}
		slot := step.valueOf(reference.Symbol)
		symbol := step.Symbols[slot]
		m := meaning{owner: numbers[slot], broken: reference.Status == columns.Unresolved}
		if symbol.ID.Asset != "" {
			name := s.Entity(symbol.ID.Asset).Name
			if name.Local = name.Word(); !r.target.id.IsColumn() {
				name.Local = r.blurred(name.Local)
			}
			m.owner = name.String()
		}
		if symbol.Kind == facts.ColumnSymbol {
			if m.column = "."; symbol.ID.Asset != "" {
				m.column += r.blurred(s.word(symbol.ID))
			}
		}
		found[m] = append(found[m], reference.Span)
	}
	return found
}

// blurred leaves the old and the new name out of a dotted one.
func (r *renaming) blurred(name string) string {
	if r.changing == nil {
		r.changing = []string{r.New, r.target.name}
		for _, old := range r.Stored {
			r.changing = append(r.changing, old[strings.LastIndexByte(old, '.')+1:])
		}
		slices.SortFunc(r.changing, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
		r.changing = slices.Compact(r.changing)
	}
	name = "." + strings.ReplaceAll(name, "[", ".[") + "."
	for _, blurred := range r.changing {
		for strings.Contains(name, "."+blurred+".") {
			name = strings.ReplaceAll(name, "."+blurred+".", "..")
		}
	}
	return name
}

// valueOf follows a symbol through every plain copy, whatever it is called.
func (b *Bound) valueOf(slot columns.Slot) columns.Slot {
	for range b.Symbols { // a loop in a routine makes a cycle
		slot = b.origin(slot)
		from := b.Derivations.Of(slot)
		if b.Physical(slot) && !b.Symbols[slot].Defined() || len(from) == 0 || from[0].Category != columns.CategoryDirect || len(from[0].Inputs) != 1 {
			break
		}
		slot = from[0].Inputs[0].Source
	}
	return slot
}
