package redact

import (
	"slices"
	"strings"

	"forge-lsp/internal/pgsql/lex"
)

// deepestBody bounds the bodies within bodies that are read as code. A deeper one is a value.
const deepestBody = 8

var (
	// The word after an opener is a variable that gets a value, unless it is a verb.
	opener = pattern(`^(?:|declare|begin|then|else|loop|for|foreach|into|strict)$`)
	verb   = pattern(`^(?:declare|begin|end|if|elsif|else|case|when|loop|while|for|foreach|strict|exception|raise|return|execute|perform|call|open|fetch` +
		`|null|with|select|insert|update|delete|merge|create|alter|drop|truncate|grant|set|copy)$`)
	psqlSet       = pattern(`^\\set\s+(\w+)\s+(.*)`)
	psqlVariable  = pattern(`:['"]?(\w+)`)
	otherLanguage = pattern(`^(?:pl(?:python|perl|tcl|v8|js|lua|r)\w*)$`)
)

type statement struct {
	values, bodies []lex.Token
	// sets and uses name variables.
	sets, uses []string
	// speaks means that it speaks of a secret, and template that one of its strings does.
	speaks, template bool
	// foreign means that its body is in a language where double quotes make a string.
	foreign bool
}

// statements hides the values of each statement that speaks of a secret, or feeds one that does: which of them it is, only a binder could say.
func (f *finder) statements(sql string, offset, depth int, foreign bool) {
	all := f.read(sql, offset, depth, foreign)
	// A template may be filled in elsewhere, and a value may be given elsewhere.
	templates := spread(all, func(s *statement) bool { return s.template }, func(s *statement) (from, to []string) { return s.uses, s.sets })
	secret := spread(all, func(s *statement) bool { return s.speaks || templates[s] }, func(s *statement) (from, to []string) { return s.sets, s.uses })
	for _, s := range all {
		for _, body := range s.bodies {
			raw := sql[body.Start:body.End]
			f.statements(inside(raw), offset+int(body.Start)+(len(raw)-len(inside(raw)))/2, depth+1, s.foreign)
		}
		for _, value := range s.values {
			if secret[s] {
				f.value(sql[value.Start:value.End], offset+int(value.Start))
			}
		}
	}
}

// spread returns the seeds, and all that they lead to. A statement is reached by one of its from names, and passes on to its to names.
func spread(all []*statement, seed func(*statement) bool, names func(*statement) (from, to []string)) map[*statement]bool {
	var queue []*statement
	reached, waiting := map[*statement]bool{}, map[string][]*statement{}
	for _, s := range all {
		from, _ := names(s)
		for _, name := range from {
			waiting[name] = append(waiting[name], s)
		}
		if seed(s) {
			queue = append(queue, s)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !reached[s] {
			reached[s] = true
			_, to := names(s)
			for _, name := range to {
				queue = append(queue, waiting[name]...)
				delete(waiting, name)
			}
		}
	}
	return reached
}

// read cuts text into statements, and hides what needs no context: secrets in comments, and the rows of a COPY.
func (f *finder) read(sql string, offset, depth int, foreign bool) (all []*statement) {
	var (
		s                      = &statement{}
		last, beforeLast       string
		copies, inRows, inList bool
	)
	for at := 0; ; {
		next := lex.Next(sql, at)
		raw := sql[next.Start:next.End]
		if gap := sql[at:next.Start]; strings.Contains(gap, "/*") {
			f.groups(remark(), gap, offset+at)
		}
		if at = int(next.End); next.Kind == lex.End || raw == ";" {
			if inRows {
				rows, _, _ := strings.Cut(sql[at:], "\n\\.")
				f.add(offset+at, offset+at+len(rows))
				at += len(rows)
			}
			if all = append(all, s); next.Kind == lex.End {
				return all
			}
			s, last, copies, inRows, inList = &statement{}, "", false, false, false
			continue
		}
		word := strings.ToLower(strings.Trim(raw, `"'`))
		speaks := len(raw) > 1 && next.Kind != lex.Number && sensitive().MatchString(raw)
		if depth == 0 && last == ":" { // a variable of psql
			s.uses = append(s.uses, word)
		}
		switch {
		case next.Kind == lex.DollarString && depth < deepestBody && code().MatchString(inside(raw)):
			// The values beside it may fill it in, or be the defaults of its parameters.
			s.bodies, s.template = append(s.bodies, next), s.template || speaks
		case slices.Contains([]lex.Kind{lex.String, lex.DollarString, lex.Unclosed}, next.Kind) || foreign && next.Kind == lex.QuotedName:
			s.values, s.template = append(s.values, next), s.template || speaks
			if before, _, found := strings.Cut(raw, "/*"); found {
				f.groups(remark(), raw[len(before):], offset+int(next.Start)+len(before))
			}
		case next.Kind == lex.Command:
			all = append(all, command(raw, next, speaks))
		case depth > 0 && (next.Kind == lex.Word || next.Kind == lex.QuotedName):
			inList = (opener().MatchString(last) && beforeLast != "insert" && beforeLast != "merge" || inList && last == ",") && !verb().MatchString(word)
			if s.uses = append(s.uses, word); inList {
				s.sets = append(s.sets, word)
			}
		case raw != ",":
			inList = false
		}
		s.speaks, s.foreign = s.speaks || speaks, s.foreign || last == "language" && otherLanguage().MatchString(word)
		copies, inRows = copies || strings.EqualFold(raw, "copy"), inRows || copies && strings.EqualFold(raw, "stdin")
		if last, beforeLast = word, last; word == "" {
			last = raw
		} else if raw == ">>" { // a label ends
			last = ""
		}
	}
}

// command reads a line of psql, which may set and use variables.
func command(raw string, token lex.Token, speaks bool) *statement {
	s := &statement{speaks: speaks}
	for _, match := range psqlVariable().FindAllStringSubmatch(raw, -1) {
		s.uses = append(s.uses, strings.ToLower(match[1]))
	}
	if match := psqlSet().FindStringSubmatch(raw); match != nil && match[2] != "" {
		token.Start = token.End - int32(len(match[2]))
		s.sets, s.values = []string{strings.ToLower(match[1])}, []lex.Token{token}
	}
	return s
}
