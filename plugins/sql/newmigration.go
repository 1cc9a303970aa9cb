package sql

import (
	"errors"
	"fmt"
	"math/big"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"forge-lsp/analysis/facts"
	"forge-lsp/analysis/plugin"
	"forge-lsp/internal/pgsql"
	"forge-lsp/internal/pgsql/lex"
)

// Migrate implements plugin.Migrator.
func (Plugin) Migrate(change plugin.Migration) ([]plugin.Source, error) {
	up, down, err := renameStatements(change)
	if err != nil {
		return nil, err
	}
	var added []plugin.Source
	if change.Layout == "Sqitch" {
		added = sqitchChange(change, up, down)
	} else if added, err = nextMigration(change, up, down); err != nil {
		return nil, err
	}
	for i := range added {
		added[i].Text = strings.ReplaceAll(strings.ReplaceAll(added[i].Text, "\r\n", "\n"), "\n", pgsql.Newline(change.Files[0].Text))
	}
	return added, nil
}

func renameStatements(change plugin.Migration) (up, down []string, err error) {
	spelled := pgsql.Spell(change.Renaming)
	for _, renamed := range change.Renamed {
		name := renamed.Asset.Name
		alter := "ALTER " + strings.ToUpper(renamed.Asset.Kind.Prose()) + " "
		if renamed.Repeats {
			alter += "IF EXISTS "
		}
		if name.Schema != "public" { // a tool may well be set to use another in its place
			alter += pgsql.Quote(name.Schema) + "."
		}
		switch table, column := pgsql.Quote(name.Local), pgsql.Quote(renamed.Column); {
		case renamed.Asset.Kind == "type":
			up = append(up, alter+table+" RENAME ATTRIBUTE "+column+" TO "+spelled+" CASCADE")
			down = append(down, alter+table+" RENAME ATTRIBUTE "+spelled+" TO "+column+" CASCADE")
		case renamed.Column != "":
			up, down = append(up, alter+table+" RENAME COLUMN "+column+" TO "+spelled), append(down, alter+table+" RENAME COLUMN "+spelled+" TO "+column)
		default:
			up, down = append(up, alter+table+" RENAME TO "+spelled), append(down, alter+spelled+" RENAME TO "+table)
		}
	}
	for _, restated := range change.Restated {
		var tokens lex.Tokens
		if tokens.Reset(restated[0]); !tokens.Is(0, "create") {
			return nil, nil, errors.New("a function that a DO block makes would have to be defined again")
		}
		replacing := func(text string) string {
			if tokens.Is(1, "or") {
				return text
			}
			return "CREATE OR REPLACE" + text[tokens.At(0).End:]
		}
		up, down = append(up, replacing(restated[1])), append(down, replacing(restated[0]))
	}
	return up, down, pgsql.CheckName(change.New, facts.Span{})
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

func label(change plugin.Migration) string {
	words := "rename " + change.New
	if len(change.Renamed) > 0 {
		first := change.Renamed[0]
		words = "rename " + first.Asset.Name.Local + " " + first.Column + " to " + change.New
	}
	return strings.Trim(lex.Clip(notInLabel.ReplaceAllString(strings.ToLower(words), "_"), 100), "_")
}

// style is how a tool marks the two parts within one file, and a statement that has semicolons of its own.
type style struct{ up, down, begin, end string }

var styles = []style{
	{"-- +goose Up\n", "-- +goose Down\n", "-- +goose StatementBegin\n", "-- +goose StatementEnd\n"},
	{"-- +migrate Up\n", "-- +migrate Down\n", "-- +migrate StatementBegin\n", "-- +migrate StatementEnd\n"},
	{up: "-- migrate:up\n", down: "-- migrate:down\n"},
	{down: "---- create above / drop below ----\n"},
	{down: "-- //@UNDO\n"},
}

func (s style) script(statements []string) string {
	written := make([]string, len(statements))
	for i, statement := range statements {
		if written[i] = statement + ";\n"; strings.Contains(statement, ";") {
			written[i] = s.begin + written[i] + s.end
		}
	}
	return strings.Join(written, "\n")
}

func styleOf(files []plugin.Source) style {
	for _, file := range slices.Backward(files) {
		text := strings.ToLower(file.Text)
		for _, candidate := range styles {
			for _, marker := range []string{candidate.up, candidate.down} {
				if marker != "" && strings.Contains(text, strings.ToLower(strings.TrimSpace(marker))) {
					return candidate
				}
			}
		}
	}
	return style{}
}

var versionedName = regexp.MustCompile(`^([VB]?)(\d+(?:[-._]\d+)*)([-._ ]*)`)

// nextMigration names and lays out a migration like the newest one.
func nextMigration(change plugin.Migration, up, down []string) ([]plugin.Source, error) {
	var last string
	undoes := false
	for _, file := range change.Files {
		if undoes = undoes || isUndo(file.Path); !isUndo(file.Path) && !strings.HasPrefix(path.Base(file.Path), "R__") {
			last = file.Path
		}
	}
	folder, name, extension := path.Dir(last), stem(last), path.Ext(last)
	inFolder := slices.Contains([]string{"up", "migration"}, strings.ToLower(name))
	if inFolder {
		folder, name = path.Dir(folder), path.Base(folder)
	}
	parts := versionedName.FindStringSubmatch(strings.TrimSuffix(name, ".up"))
	if parts == nil {
		return nil, errors.New("it takes a new migration, but their names have no number to count on from")
	}
	next := nextVersion(parts[2], change.Now)
	if parts[3] == "-" {
		next += "-" + strings.ReplaceAll(label(change), "_", "-")
	} else if parts[3] != "" || len(parts[0]) < len(strings.TrimSuffix(name, ".up")) {
		next += parts[3] + label(change)
	}
	var upName, downName string
	switch marked := styleOf(change.Files); {
	case inFolder:
		upName, downName = path.Join(next, stem(last)), path.Join(next, "down")
	case parts[1] != "":
		upName, downName = "V"+next, "U"+next
	case strings.HasSuffix(name, ".up"):
		upName, downName = next+".up", next+".down"
	case marked != style{}:
		return []plugin.Source{{Path: path.Join(folder, next+extension), Text: marked.up + marked.script(up) + "\n" + marked.down + marked.script(down)}}, nil
	default:
		upName, downName = next, next+".down"
	}
	added := []plugin.Source{{Path: path.Join(folder, upName+extension), Text: style{}.script(up)}}
	if undoes {
		added = append(added, plugin.Source{Path: path.Join(folder, downName+extension), Text: style{}.script(down)})
	}
	return added, nil
}

// nextVersion returns the time, written as the last version writes it, or else that version plus one.
func nextVersion(last string, now time.Time) string {
	digits := strings.Join(strings.FieldsFunc(last, func(r rune) bool { return r < '0' || r > '9' }), "")
	stamp := ""
	if date, err := time.Parse("20060102", digits[:min(len(digits), 8)]); err == nil && date.Year() >= 2000 && date.Year() < 2100 {
		stamp = now.Format("20060102150405")
	} else if (len(last) == 10 || len(last) == 13) && last == digits && last[0] == '1' {
		stamp = strconv.FormatInt(now.UnixMilli(), 10)
	}
	if stamp = (stamp + strings.Repeat("0", len(digits)))[:len(digits)]; stamp > digits {
		next := []byte(last)
		for i, c := range next {
			if c >= '0' && c <= '9' {
				next[i], stamp = stamp[0], stamp[1:]
			}
		}
		return string(next)
	}
	head := strings.TrimRight(last, "0123456789")
	number, _ := new(big.Int).SetString(last[len(head):], 10)
	return fmt.Sprintf("%s%0*d", head, len(last)-len(head), number.Add(number, big.NewInt(1)))
}

func sqitchChange(change plugin.Migration, up, down []string) []plugin.Source {
	folder := path.Dir(change.Files[0].Path)
	for folder != "." && change.Read(path.Join(folder, "sqitch.plan")) == "" {
		folder = path.Dir(folder)
	}
	plan, name := path.Join(folder, "sqitch.plan"), label(change)
	for change.Read(path.Join(folder, "deploy", name+".sql")) != "" {
		name += "_again"
	}
	entry := name + " " + change.Now.Format(time.RFC3339) + " forge-lsp <forge-lsp@localhost>\n"
	if !strings.HasSuffix(change.Read(plan), "\n") {
		entry = "\n" + entry
	}
	transaction := func(statements []string) string { return "BEGIN;\n\n" + style{}.script(statements) + "\nCOMMIT;\n" }
	return []plugin.Source{
		{Path: path.Join(folder, "deploy", name+".sql"), Text: transaction(up)},
		{Path: path.Join(folder, "revert", name+".sql"), Text: transaction(down)},
		{Path: plan, Text: entry},
	}
}
