package script

// downgrade rewrites PostgreSQL 18 syntax, which the parser of 17 stopped at,
// into older syntax with the same names in the same places. It reports whether
// it changed anything.
func (d *draft) downgrade(at int) bool {
	before := d.changes
	for i := range d.Len() {
		switch {
		case !d.Is(i, "generated", "not", "without", "enforced", "period", "returning", "alter", "only", "large"):
		case d.Accept(i, "generated", "always", "as", "(") > i:
			// A virtual column. Its expression stays, as a default.
			if end := d.Over(i + 3); !d.Is(end, "stored") {
				d.replace(i, i+3, "DEFAULT")
				d.replace(end, d.Accept(end, "virtual"), "")
			}
		case d.Accept(i, "not", "enforced") > i, d.Accept(i, "without", "overlaps") > i:
			d.replace(i, i+2, "")
		case d.Is(i, "enforced") && i == at, d.Is(i, "period") && d.Is(i-1, ",") && d.IsName(i+1) && d.Is(i+2, ")") && at == i+1:
			d.replace(i, i+1, "")
		case d.Accept(i, "returning", "with", "(") > i:
			d.replace(i+1, d.Over(i+2), "")
		case d.Accept(i, "not", "null") > i && d.IsName(i+2) && (d.Is(i-1, "add", ",", "(") || d.Is(i-2, "constraint")) && (at == i || at == i+1):
			// NOT NULL as a table constraint. A check names its column just as well.
			d.replace(i, i+2, "CHECK (")
			if end := d.At(i + 2).End; int(end) == len(d.sql) {
				d.sql = append(d.sql, ')')
			} else {
				d.shiftLeft(i+2, ')')
			}
		case d.Accept(i, "alter", "constraint") > i && d.IsName(i+2) && at > i && at <= d.Find(i, ","):
			d.replace(i+3, d.Find(i, ","), "")
		case d.Is(i, "only") && i == at && d.Is(0, "vacuum", "analyze", "analyse"):
			d.replace(i, i+1, "")
		case d.Accept(i, "large", "objects") > i && d.Is(1, "default"):
			d.replace(i, i+2, "TABLES")
		}
	}
	return d.changes != before
}

// shiftLeft moves token i one byte back, over the space before it, to make room for a mark.
func (d *draft) shiftLeft(i int, mark byte) {
	token := d.At(i)
	copy(d.sql[token.Start-1:], d.Raw(i))
	d.sql[token.End-1] = mark
}
