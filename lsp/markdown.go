package lsp

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"forge-lsp/analysis"
)

// page builds a hover. Whatever comes from a file passes through one of its
// methods, so that it stays text: no link, image or HTML can be smuggled in.
type page struct {
	view
	client client
	blocks []string
}

func (p *page) add(format string, arguments ...any) {
	p.blocks = append(p.blocks, fmt.Sprintf(format, arguments...))
}

// lines adds a block of lines with no room between them.
func (p *page) lines(lines []string) {
	lineBreak := "\n"
	if p.client.markdown {
		lineBreak = "  \n"
	}
	p.add("%s", strings.Join(lines, lineBreak))
}

// oneLine collapses white space and drops control characters, keeping at most limit characters.
func oneLine(text string, limit int) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text[:min(len(text), 64*limit)], "?"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if line := []rune(strings.Join(words, " ")); len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return strings.Join(words, " ")
}

const longestName = 200

// prose escapes the marks that Markdown acts on within a line.
func (p *page) prose(text string, limit int) string {
	text = oneLine(text, limit)
	if !p.client.markdown {
		return text
	}
	var escaped strings.Builder
	for i, r := range text {
		// An address is a link even bare.
		linkish := r == ':' && strings.HasPrefix(text[i:], "://") || r == '.' && strings.HasSuffix(text[:i], "www") || r == '@'
		// Within a word, an underscore starts no emphasis.
		inWord := r == '_' && i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1])
		if strings.ContainsRune("\\`*_[]<&~|$", r) && !inWord || linkish {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func isAlphanumeric(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

var blockMarker = regexp.MustCompile(`^\d*[-+=#>.)]`)

// paragraph is prose for text that starts a line, where more marks have a meaning.
func (p *page) paragraph(text string, limit int) string {
	text = p.prose(text, limit)
	if marker := blockMarker.FindString(text); marker != "" && p.client.markdown {
		return text[:len(marker)-1] + `\` + text[len(marker)-1:]
	}
	return text
}

// fence returns a run of backticks longer than any in text.
func fence(text string, shortest int) string {
	marks := strings.Repeat("`", shortest)
	for strings.Contains(text, marks) {
		marks += "`"
	}
	return marks
}

func (p *page) code(text string) string {
	text = oneLine(text, longestName)
	if !p.client.markdown {
		return text
	}
	marks := fence(text, 1)
	if len(marks) > 1 || text == "" {
		text = " " + text + " "
	}
	return marks + text + marks
}

func (p *page) strong(markdown string) string {
	if !p.client.markdown {
		return markdown
	}
	return "**" + markdown + "**"
}

func (p *page) codeBlock(lines []string) {
	text := strings.Join(lines, "\n")
	if marks := fence(text, 3); p.client.markdown {
		text = marks + "sql\n" + text + "\n" + marks
	}
	p.add("%s", text)
}

var linkEscapes = strings.NewReplacer("(", "%28", ")", "%29")

// link returns name as a link to a place or, if it cannot be one, as code. Both at once would make a line of names far wider.
func (p *page) link(name string, to analysis.Location) string {
	if to.File == nil || !p.client.markdown || p.client.hidesLinks {
		return p.code(name)
	}
	return fmt.Sprintf("[%s](%s#L%d)", p.prose(name, longestName), linkEscapes.Replace(string(p.workspace.uriOf(to.File.Path))), to.Line())
}

// some joins the first few of count items, and says how many are left.
func some(count, limit int, item func(i int) string) string {
	if count == limit+1 { // "and 1 more" would take the room of the item
		limit++
	}
	parts := make([]string, min(count, limit))
	for i := range parts {
		parts[i] = item(i)
	}
	if count > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), count-limit)
	}
	return strings.Join(parts, ", ")
}
