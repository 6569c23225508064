package wire_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/wire"
)

// Whatever a peer is fed, it sends only well-formed JSON-RPC, buffers no more
// than a window, and ends.
func FuzzPeer(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.txtar")) {
		f.Add(inputsOf(path))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		synctest.Test(t, func(t *testing.T) {
			const window = 16
			a, b := memory(t)
			p := start(t, a, &wire.Options{Handler: echo, Limits: wire.Limits{Message: 400, Window: window, Streams: 4, Calls: 8}})
			var streams []*wire.Reader
			p.OnStream(func(r *wire.Reader) { streams = append(streams, r) })
			go func() { _, _ = b.Write(in); _ = b.CloseWrite() }()

			for line := range bytes.Lines(must(io.ReadAll(b))) {
				if !json.Valid(line) || !bytes.HasPrefix(bytes.TrimPrefix(line, []byte("[")), []byte(`{"jsonrpc":"2.0",`)) {
					t.Errorf("the peer sent %q", line)
				}
			}
			p.Wait()
			for _, r := range streams {
				if held, _ := io.ReadAll(r); len(held) > window {
					t.Errorf("stream %d held %d bytes", r.ID(), len(held))
				}
			}
		})
	})
}

// The peer finds the same parameters in a request as encoding/json does.
func FuzzParams(f *testing.F) {
	for _, s := range []string{`{}`, `[ ]`, `{"id":"}\\",":":[{"a":"\""},[]]}`, `[1],"p\u0061rams" : [2] `, `[1],"Params":[2]`} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		line := `{"jsonrpc":"2.0","method":"m","params":` + s + "}"
		var want map[string]json.RawMessage
		if strings.Contains(s, "\n") || json.Unmarshal([]byte(line), &want) != nil ||
			string(want["jsonrpc"])+string(want["method"]) != `"2.0""m"` || want["id"] != nil ||
			!bytes.ContainsAny(want["params"][:1], "[{") {
			t.Skip()
		}
		synctest.Test(t, func(t *testing.T) {
			var got json.RawMessage
			a, b := memory(t)
			start(t, a, &wire.Options{Handler: func(_ context.Context, req *wire.Request) (any, error) {
				got = req.Params
				return nil, nil
			}})
			must(io.WriteString(b, line+"\n"))
			synctest.Wait()
			equal(t, "params", string(got), string(want["params"]))
		})
	})
}
