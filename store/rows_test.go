package store

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

const everyType = `CREATE TEMP TABLE every (n INTEGER, words TEXT, data BLOB, large BIGINT, share DOUBLE, flag BOOLEAN, moment TIMESTAMPTZ)`

func TestRowsArriveAsTheyWereAdded(t *testing.T) {
	t.Parallel()
	// More than fit into a vector or a batch, with texts on both sides of the size that a vector holds in itself.
	numbers := make([]int, 3000)
	for i := range numbers {
		numbers[i] = i - 5
	}
	textOf := func(n int) string { return strings.Repeat("é\x00x", 4000)[:(n+5)%20+(n+5)%3*5000] }
	start := time.Date(1969, 12, 31, 23, 59, 59, 1000, time.UTC)
	must(t, (&Store{Home: t.TempDir()}).write(t.Context(), func(w *writer) error {
		w.exec(everyType)
		addEach(w, numbers, func(out *rows, n int) {
			if n%7 == 0 {
				out.addShared("every", n, nil, nil, nil, nil, nil, nil)
			} else {
				out.addShared("every", n, textOf(n), []byte(textOf(n)), int64(n)<<40, float64(n)/3, n%2 == 0, start.Add(time.Duration(n)*time.Second))
			}
		})
		var (
			n, count int
			got      [6]any
		)
		w.each(`FROM every`, []any{&n, &got[0], &got[1], &got[2], &got[3], &got[4], &got[5]}, func() {
			want := [6]any{validText(textOf(n)), []byte(textOf(n)), int64(n) << 40, float64(n) / 3, n%2 == 0, start.Add(time.Duration(n) * time.Second)}
			if count++; n%7 == 0 {
				want = [6]any{}
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("row %d is %.60v, want %.60v", n, got, want)
			}
		})
		if count != len(numbers) {
			t.Errorf("%d rows, want %d", count, len(numbers))
		}
		return nil
	}))
}

func TestARowThatDoesNotFitItsTableFailsTheTransaction(t *testing.T) {
	t.Parallel()
	for cause, row := range map[string][]any{
		"writing every: its column 1 cannot hold a value": {math.MaxInt32 + 1, nil, nil, nil, nil, nil, nil},
		"writing every: its column 2 cannot hold a value": {1, 1, nil, nil, nil, nil, nil},
		"writing every: it has 7 columns, not 1":          {1},
		"writing absent: ":                                {1},
	} {
		store := &Store{Home: t.TempDir()}
		err := store.write(t.Context(), func(w *writer) error {
			w.create("/w", "w", "")
			w.exec(everyType)
			w.addShared(strings.TrimSuffix(strings.Fields(cause)[1], ":"), row...)
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
		if got := store.text(t, "SELECT count(*) FROM workspaces"); got != "[[0]]" {
			t.Errorf("workspaces: %s, want none", got)
		}
	}
}
