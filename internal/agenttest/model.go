package agenttest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/berthtest"
)

// A Model is a scripted model server on loopback, which speaks Anthropic's
// Messages API and OpenAI's Responses API. It records each request that is a
// step of a turn, and gives it the script's next answer, or else says "ok".
// Side requests, such as for a title, are neither recorded nor use the script.
// It is safe for concurrent use.
type Model struct {
	URL string

	t       testing.TB
	arrived bell.Bell

	mu       sync.Mutex
	script   []Answer
	cues     []cue
	requests []Request
}

// A cue is a part of the script that waits for its marker.
type cue struct {
	marker  string
	answers []Answer
}

// A Request is one step of a turn. It repeats the conversation so far, so a
// text that reached the agent once is counted once in every later request.
type Request struct {
	// N counts requests from 1.
	N int
	// Text is every string in the instructions and the conversation, in order, a line each.
	Text string
	// Tools is the JSON that declares the tools on offer.
	Tools string
	// Body is the request as it came.
	Body []byte
}

// Count returns how often the model would see text.
func (r Request) Count(text string) int { return strings.Count(r.Text, text) }

// NewModel starts a model, which stops when the test ends. [Setup] calls it.
func NewModel(t testing.TB) *Model {
	m := &Model{t: t}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		server.Listener.Close()
		server.CloseClientConnections() // ends held answers
		server.Close()
	})
	m.URL = server.URL
	return m
}

// Script adds answers for the next requests, one each.
func (m *Model) Script(answers ...Answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, answers...)
}

// On is Script from the first request that holds marker: that request gets the
// first of the answers, ahead of any others.
func (m *Model) On(marker string, answers ...Answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cues = append(m.cues, cue{marker, answers})
}

// Requests returns the requests so far, held ones included.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last returns the latest request, or the zero Request.
func (m *Model) Last() (last Request) {
	if all := m.Requests(); len(all) > 0 {
		last = all[len(all)-1]
	}
	return last
}

// WaitFor returns the first request that holds text, once there is one.
func (m *Model) WaitFor(text string) Request {
	m.t.Helper()
	return m.Wait(fmt.Sprintf("%.80q", text), func(r Request) bool { return r.Count(text) > 0 })
}

// Wait returns the first request that ok accepts, once there is one.
func (m *Model) Wait(what string, ok func(Request) bool) (found Request) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), berthtest.Patience)
	defer cancel()
	err := m.arrived.Until(ctx, func() (bool, error) {
		all := m.Requests()
		i := slices.IndexFunc(all, ok)
		if i >= 0 {
			found = all[i]
		}
		return i >= 0, nil
	})
	if err != nil {
		last := m.Last()
		m.t.Fatalf("the model never got %s; its request %d ends:\n%s", what, last.N, last.Text[max(0, len(last.Text)-2000):])
	}
	return found
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	speak := protocols[r.URL.Path]
	if speak == nil || r.Method != http.MethodPost || r.URL.IsAbs() {
		http.NotFound(w, r)
		return
	}
	raw, _ := io.ReadAll(r.Body) // what is cut short does not parse
	var body struct {
		System, Instructions, Messages, Input any
		Tools                                 []any
		Text                                  struct{ Format any }
	}
	if err := json.Unmarshal(raw, &body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	act := action{text: "{}"}
	if len(body.Tools) > 0 && body.Text.Format == nil {
		var text strings.Builder
		flatten(&text, []any{body.System, body.Instructions, body.Messages, body.Input})
		request, answer := m.record(Request{Text: text.String(), Tools: encode(body.Tools), Body: raw})
		act = answer(r.Context(), request)
	}
	if act.failure != "" {
		w.Header().Set("Content-Type", "application/json")
		status := http.StatusBadRequest
		if body.Messages != nil { // after a 400, Claude Code tries again with fewer features
			status = http.StatusPaymentRequired
		}
		w.WriteHeader(status)
		fmt.Fprint(w, encode(object{"type": "error", "error": object{"type": "invalid_request_error", "message": act.failure}}))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range speak(act) {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
	}
}

// record numbers and keeps a request, and takes its answer from the script.
func (m *Model) record(r Request) (Request, Answer) {
	defer m.arrived.Ring()
	m.mu.Lock()
	defer m.mu.Unlock()
	r.N = len(m.requests) + 1
	m.requests = append(m.requests, r)
	var cued []Answer
	m.cues = slices.DeleteFunc(m.cues, func(c cue) bool {
		due := r.Count(c.marker) > 0
		if due {
			cued = append(cued, c.answers...)
		}
		return due
	})
	if m.script = append(cued, m.script...); len(m.script) == 0 {
		return r, Say("ok")
	}
	answer := m.script[0]
	m.script = m.script[1:]
	return r, answer
}

func flatten(text *strings.Builder, v any) {
	switch v := v.(type) {
	case string:
		text.WriteString(v + "\n")
	case []any:
		for _, item := range v {
			flatten(text, item)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			flatten(text, v[key])
		}
	}
}
