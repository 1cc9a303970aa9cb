package store

import (
	"database/sql/driver"
	"slices"
	"unicode/utf8"
)

// rows gathers rows on one goroutine, until the writer takes them.
type rows struct {
	// owner is the workspace's ID, converted once for all the rows.
	owner  driver.Value
	tables []tableRows
}

type tableRows struct {
	name   string
	width  int
	values []driver.Value // row after row
}

// add appends a row that belongs to the workspace.
func (r *rows) add(table string, values ...driver.Value) {
	t := r.table(table, 1+len(values))
	t.values = append(t.values, r.owner)
	t.add(values)
}

func (r *rows) addShared(table string, values ...driver.Value) {
	r.table(table, len(values)).add(values)
}

func (r *rows) table(name string, width int) *tableRows {
	i := slices.IndexFunc(r.tables, func(t tableRows) bool { return t.name == name })
	if i < 0 {
		i, r.tables = len(r.tables), append(r.tables, tableRows{name: name, width: width})
	}
	return &r.tables[i]
}

func (t *tableRows) add(values []driver.Value) {
	for _, value := range values {
		if text, isText := value.(string); isText && !utf8.ValidString(text) {
			value = validText(text)
		}
		t.values = append(t.values, value)
	}
}
