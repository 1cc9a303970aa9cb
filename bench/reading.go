package main

import (
	"encoding/json/jsontext"
	"errors"

	"forge-lsp/internal/lspclient"
)

// timeReading times the requests that help to read a file. Each cursor is used once, and a range is the 60 lines from it.
func timeReading(client *lspclient.Client, name string, cursors []lspclient.Object) (err error) {
	var answer jsontext.Value // left undecoded, since that is the editor's time
	for _, method := range []string{"documentSymbol", "documentHighlight", "semanticTokens/full", "semanticTokens/range", "inlayHint", "codeLens"} {
		err = errors.Join(err, latency(name+": "+method, len(cursors), func(i int) error {
			start := cursors[i]["position"].(lspclient.Position)
			cursors[i]["range"] = lspclient.Range{Start: start, End: lspclient.Position{Line: start.Line + 60}}
			return client.Call("textDocument/"+method, cursors[i], &answer)
		}))
	}
	var lenses []jsontext.Value
	for i := 0; i < len(cursors) && len(lenses) < samples; i++ {
		var more []jsontext.Value
		err, lenses = errors.Join(err, client.Call("textDocument/codeLens", cursors[i], &more)), append(lenses, more...)
	}
	queries := []string{"", "s", "st", "stay", "stay_id", "icustays", "hrmax", "m77_icu.icu", "sofa.resp", "t1999", "zzz"}
	return errors.Join(err,
		latency(name+": codeLens/resolve", min(len(lenses), samples), func(i int) error { return client.Call("codeLens/resolve", lenses[i], &answer) }),
		latency(name+": workspace/symbol", 20*len(queries), func(i int) error {
			return client.Call("workspace/symbol", lspclient.Object{"query": queries[i%len(queries)]}, &answer)
		}))
}
