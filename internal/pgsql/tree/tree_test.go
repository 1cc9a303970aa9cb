package tree

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	pg_query "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// listed flattens a tree to its named strings and its locations, in order.
func listed(n Node) (items []string) {
	for node := range n.Descendants() {
		if node.Kind() == String && (node.Is(Relname) || node.Is(Colname) || node.Is(Aliasname)) {
			items = append(items, node.Text())
		}
		if node.Kind() == ColumnRef {
			items = append(items, fmt.Sprint(node.Location(), node.Get(Fields).Texts()))
		}
	}
	return items
}

func listedProto(message protoreflect.Message) (items []string) {
	if reference, ok := message.Interface().(*pg_query.ColumnRef); ok {
		var parts []string
		for _, part := range reference.GetFields() {
			parts = append(parts, part.GetString_().GetSval())
		}
		return []string{fmt.Sprint(reference.GetLocation(), parts)}
	}
	for i := range message.Descriptor().Fields().Len() {
		switch field := message.Descriptor().Fields().Get(i); {
		case !message.Has(field):
		case field.IsList() && field.Message() != nil:
			for n := range message.Get(field).List().Len() {
				items = append(items, listedProto(message.Get(field).List().Get(n).Message())...)
			}
		case field.Message() != nil:
			items = append(items, listedProto(message.Get(field).Message())...)
		case field.Name() == "relname" || field.Name() == "colname" || field.Name() == "aliasname":
			items = append(items, message.Get(field).String())
		}
	}
	return items
}

func TestAgreesWithTheLibrarysOwnDecoding(t *testing.T) {
	files, _ := filepath.Glob("../../../testdata/traps/*.sql")
	scripts := []string{"SELECT \"a<\\b>\"\"\t\n\x01\", \"größe\" FROM \"{\"\"String\"\":\" AS \"location\""}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		scripts = append(scripts, string(data))
	}
	if len(scripts) == 1 {
		t.Fatal("no SQL found")
	}
	for _, sql := range scripts {
		theirs, err := pg_query.Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		ours, _ := Parse(sql, len(sql))
		cells := ours.cells()
		ours.Sleep()
		restored, rest, err := Read(ours.Append(nil))
		if err != nil || len(rest) > 0 || !reflect.DeepEqual(restored.cells(), cells) || restored.strings != ours.strings {
			t.Errorf("the tree does not survive serialising: %v", err)
		}
		if got, want := listed(Node{ours, 0}), listedProto(theirs.ProtoReflect()); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestDeepChainsAreRefusedWithoutACrash(t *testing.T) {
	for _, link := range []string{"+a", " ISNULL", "::int", " UNION SELECT 1"} {
		const links = 200_000
		if _, err := Parse("SELECT a"+strings.Repeat(link, links), 2+links*len(strings.Fields(link))); err == nil || !err.Limit {
			t.Errorf("a chain of %q gave %v, want the limit", link, err)
		}
	}
	if parsed, err := Parse("SELECT 1"+strings.Repeat(" UNION SELECT 1", 5000), 15002); err != nil || !parsed.Root().Has(Larg) {
		t.Errorf("5,000 arms gave %v", err)
	}
}

func TestErrorOffsetCountsBytes(t *testing.T) {
	const sql = "SELECT 'größe😀' FROM FROM"
	if _, err := Parse(sql, 4); err == nil || int(err.Offset) != strings.LastIndex(sql, "FROM") {
		t.Errorf("got %+v", err)
	}
}
