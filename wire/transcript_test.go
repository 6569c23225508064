package wire_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/berth/berth/wire"
)

var update = flag.Bool("update", false, "rewrite the transcripts with what the peer does")

// TestTranscripts plays the files in testdata; doc.go has their format.
func TestTranscripts(t *testing.T) {
	paths := must(filepath.Glob("testdata/*.txtar"))
	if len(paths) == 0 {
		t.Fatal("no transcripts")
	}
	for _, path := range paths {
		bubble(t, filepath.Base(path), func(t *testing.T) {
			archive := must(txtar.ParseFile(path))
			options, script := archive.Files[0], &archive.Files[1]
			got := newPlayer(t, options.Data).play(script.Data)
			if *update {
				script.Data = got
				check(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			} else if !bytes.Equal(got, script.Data) {
				t.Errorf("got:\n%s\nwant:\n%s", got, script.Data)
			}
		})
	}
}

// A player stands on both sides of one peer: it is the connection and the
// application.
type player struct {
	t       *testing.T
	peer    *wire.Peer
	conn    duplex
	writers map[uint32]*wire.Writer
	abort   context.CancelFunc // of the latest call

	mu         sync.Mutex
	sent, seen []string
	count      int
}

func newPlayer(t *testing.T, options []byte) *player {
	var o struct {
		Hello  wire.Hello
		Limits wire.Limits
		Nonce  string
	}
	check(t, json.Unmarshal(options, &o))
	pl := &player{t: t, writers: map[uint32]*wire.Writer{}}
	var conn duplex
	conn, pl.conn = memory(t)
	pl.peer = start(t, conn, &wire.Options{Hello: o.Hello, Limits: o.Limits, Accept: func(h wire.Hello) error {
		if h.Nonce != o.Nonce {
			return errors.New("wrong nonce")
		}
		return nil
	}})
	for method, h := range pl.handlers() {
		must(pl.peer.Handle(method, h))
	}
	pl.peer.OnEvent(func(e wire.Event) { pl.note(&pl.seen, "= event %s", must(json.Marshal(e))) })
	pl.peer.OnRevoked(func(name string, revision int64) { pl.note(&pl.seen, "= revoked %s %d", name, revision) })
	pl.peer.OnStream(func(r *wire.Reader) { pl.note(&pl.seen, "= stream %d %s", r.ID(), must(json.Marshal(r.Meta()))) })
	go pl.record(bufio.NewReader(pl.conn))
	return pl
}

func (pl *player) handlers() map[string]wire.Handler {
	return map[string]wire.Handler{
		"echo": echo,
		"note": func(_ context.Context, req *wire.Request) (any, error) {
			pl.note(&pl.seen, "= note %s", req.Params)
			return nil, nil
		},
		"count": func(context.Context, *wire.Request) (any, error) {
			pl.mu.Lock()
			defer pl.mu.Unlock()
			pl.count++
			return pl.count, nil
		},
		"slow": func(ctx context.Context, req *wire.Request) (any, error) {
			select {
			case <-time.After(time.Second):
				return "done", nil
			case <-ctx.Done():
				pl.note(&pl.seen, "= aborted")
				return nil, ctx.Err()
			}
		},
		"large": func(context.Context, *wire.Request) (any, error) { return strings.Repeat("x", 1000), nil },
		"fail": func(context.Context, *wire.Request) (any, error) {
			return nil, &wire.Error{Code: "busy", Message: "try later", Retryable: true, RetryAfter: time.Second, Details: []byte(`{"queue":3}`)}
		},
		"throw": func(context.Context, *wire.Request) (any, error) { panic("boom") },
	}
}

func (pl *player) note(lines *[]string, format string, args ...any) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	*lines = append(*lines, fmt.Sprintf(format, args...))
}

// record notes what the peer sends.
func (pl *player) record(r *bufio.Reader) {
	for {
		first, err := r.Peek(1)
		if err != nil {
			pl.note(&pl.sent, "<< eof")
			return
		}
		if first[0] < 0xFE {
			pl.note(&pl.sent, "< %s", strings.TrimSuffix(must(r.ReadString('\n')), "\n"))
			continue
		}
		var h struct {
			Kind  byte
			ID, N uint32
		}
		_ = binary.Read(r, binary.BigEndian, &h)
		if h.Kind == 0xFF {
			pl.note(&pl.sent, "<< credit %d %d", h.ID, h.N)
		} else {
			pl.note(&pl.sent, "<< data %d %s", h.ID, must(io.ReadAll(io.LimitReader(r, int64(h.N)))))
		}
	}
}

// play returns the script with each step followed by what it really caused.
func (pl *player) play(script []byte) []byte {
	var out bytes.Buffer
	for line := range strings.Lines(string(script)) {
		mark, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch mark {
		case "<", "<<", "=":
			continue
		case ">", ">>":
			if b := input(mark, rest); b != nil {
				write(pl.conn, b)
			} else {
				check(pl.t, pl.conn.CloseWrite())
			}
		case "!":
			pl.act(rest)
		}
		out.WriteString(line)
		synctest.Wait()
		pl.mu.Lock()
		for _, s := range append(pl.sent, pl.seen...) {
			fmt.Fprintln(&out, s)
		}
		pl.sent, pl.seen = nil, nil
		pl.mu.Unlock()
	}
	return out.Bytes()
}

// input returns the bytes that a line of a script feeds to the peer, or nil for EOF.
func input(mark, line string) []byte {
	if mark == ">" {
		return []byte(line + "\n")
	}
	frame := func(kind byte, id string, n int) []byte {
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{kind}, number(id)), uint32(n))
	}
	verb, rest, _ := strings.Cut(line, " ")
	id, arg, _ := strings.Cut(rest, " ")
	switch verb {
	case "data":
		return append(frame(0xFE, id, len(arg)), arg...)
	case "credit":
		return frame(0xFF, id, int(number(arg)))
	case "raw":
		return []byte(must(strconv.Unquote(rest)))
	case "eof":
		return nil
	}
	panic("unknown input: " + line)
}

func number(s string) uint32 { return uint32(must(strconv.ParseUint(s, 10, 32))) }

// act does what the application is told to, and notes the outcome when it comes.
func (pl *player) act(line string) {
	args := append(strings.Fields(line), "", "", "")
	verb, p := args[0], pl.peer
	report := func(value any, err error) {
		if err != nil {
			pl.note(&pl.seen, "= %s error %s", verb, wire.CodeOf(err))
		} else if value != nil {
			pl.note(&pl.seen, "= %s %s", verb, must(json.Marshal(value)))
		}
	}
	switch verb {
	case "handshake":
		go func() { h, err := p.Handshake(pl.t.Context()); report(h.Name, err) }()
	case "call":
		timeout, hasTimeout := strings.CutPrefix(args[3], "timeout=")
		key, hasKey := strings.CutPrefix(args[3], "key=")
		ctx, cancel := context.WithCancel(pl.t.Context())
		pl.abort = cancel
		if hasTimeout {
			ctx, pl.abort = context.WithTimeout(ctx, time.Duration(number(timeout))*time.Millisecond)
		}
		if !hasKey {
			key = ""
		}
		go func() {
			var result json.RawMessage
			err := p.Call(ctx, args[1], json.RawMessage(args[2]), &result, wire.WithIdempotencyKey(key))
			report(result, err)
		}()
	case "abort":
		pl.abort()
	case "notify":
		report(nil, p.Notify(args[1], json.RawMessage(args[2])))
	case "emit":
		report(nil, p.Emit(args[1], json.RawMessage(args[2]), args[3]))
	case "revoke":
		report(nil, p.Revoke(args[1], int64(number(args[2]))))
	case "grants":
		report(p.Grants(), nil)
	case "open":
		w, err := p.Open(json.RawMessage(args[1]))
		if report(nil, err); err == nil {
			pl.writers[w.ID()] = w
		}
	case "write":
		w := pl.writers[number(args[1])]
		go func() { report(w.Write([]byte(args[2]))) }()
	case "end":
		report(nil, pl.writers[number(args[1])].Close())
	case "fail":
		pl.writers[number(args[1])].Fail(errors.New("broken"))
	case "read":
		go func() {
			b := make([]byte, number(args[2]))
			if n, err := p.Inbound(number(args[1])).Read(b); errors.Is(err, io.EOF) {
				pl.note(&pl.seen, "= read end")
			} else {
				report(string(b[:n]), err)
			}
		}()
	case "cancel":
		p.Inbound(number(args[1])).Close()
	case "wait":
		<-time.After(time.Duration(number(args[1])) * time.Millisecond) // on the bubble's clock
	case "close":
		p.Close()
	default:
		pl.t.Fatalf("unknown action: %s", line)
	}
}

// inputsOf returns all that a transcript feeds to the peer.
func inputsOf(path string) (all []byte) {
	for line := range strings.SplitSeq(string(must(os.ReadFile(path))), "\n") {
		if mark, rest, _ := strings.Cut(line, " "); mark == ">" || mark == ">>" {
			all = append(all, input(mark, rest)...)
		}
	}
	return all
}
