// Package tty deals with the user's own terminal while it is attached to a
// session. It asks the terminal what it can do, and picks the answers and the
// detach key out of its input. Every other byte reaches the session unchanged
// and in order, wherever reads happen to cut the input.
package tty

import (
	"bytes"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/internal/keys"
)

// Wait is how long to wait for more input while [Input.Holding], before calling
// [Input.Flush].
const Wait = 50 * time.Millisecond

const (
	esc         = 0x1b
	maxSequence = 128 // no answer or key is longer
)

// An Input filters what a terminal sends. It is not safe for concurrent use.
type Input struct {
	detach  keys.Key
	answers answers

	pending []byte    // an unfinished sequence
	sent    int       // how much of it was forwarded all the same: its ESC, or nothing
	sentAt  time.Time // when that was

	pasting bool
	marked  int // how much has come of the mark that starts or ends a paste
}

// NewInput returns the filter for a terminal that has been sent [Probe]. With
// the zero Key, nothing detaches.
func NewInput(detach keys.Key) *Input {
	return &Input{detach: detach, answers: newAnswers()}
}

// CheckDetach says why k would not do as the detach key, if it would not.
func CheckDetach(k keys.Key) error {
	seq := k.Encode(keys.Modes{})
	if forward, detach := NewInput(k).Filter(seq); !detach || len(forward) > 0 {
		return fmt.Errorf(`%s cannot be the detach key: many terminals send the same for other keys; try C-\ or F12`, k)
	}
	if seq[0] >= ' ' || seq[0] == '\r' || seq[0] == '\t' {
		return fmt.Errorf(`%s cannot be the detach key: it is needed for typing; try C-\ or F12`, k)
	}
	return nil
}

// Filter returns the bytes to forward to the session: p, less the answers to
// [Probe], however late they come. If the detach key was pressed outside a
// bracketed paste, it says so and returns only what came before the key.
//
// The result is usually p itself. Filter does not change or keep p.
func (in *Input) Filter(p []byte) (forward []byte, detach bool) {
	if len(p) == 0 {
		return p, false
	}
	// An ESC that was forwarded a while ago was the Escape key, and does not
	// make Alt-x of an x.
	if in.sent > 0 && !in.Holding() && p[0] != '[' && time.Since(in.sentAt) > Wait {
		in.Flush()
	}
	from := in.sent // p[from:i] is yet to be added to forward
	if len(in.pending) > 0 {
		p = append(in.pending, p...)
		in.pending, in.sent = nil, 0
	}
	for i := 0; i < len(p); {
		n, v := in.next(p[i:])
		switch v {
		case pass:
			in.watchPaste(p[i : i+n])
		case answer:
			forward = join(forward, p[from:max(from, i)])
			from = i + n
		case detached:
			return join(forward, p[from:max(from, i)]), true
		case unfinished:
			end := max(from, i)
			if i == len(p)-1 && p[i] == esc && in.answers.complete {
				end, in.sentAt = len(p), time.Now() // the Escape key must not be late
			}
			in.pending, in.sent = bytes.Clone(p[i:]), end-i
			return join(forward, p[from:end]), false
		}
		i += n
	}
	return join(forward, p[from:]), false
}

// join returns a and then b. It copies only if it must, and never into a.
func join(a, b []byte) []byte {
	if len(a) == 0 {
		return b
	}
	return append(a[:len(a):len(a)], b...)
}

// Report returns what the terminal has answered so far, and whether that
// includes the answer to the last question.
func (in *Input) Report() (r Report, complete bool) {
	return in.answers.snapshot(), in.answers.complete
}

// Holding reports whether Filter kept back an unfinished sequence that may
// become an answer or the detach key. If nothing more comes within [Wait], the
// caller should forward what Flush returns.
//
// A lone ESC is held only until the report is complete. After that, a detach
// key that is cut right after its ESC still detaches, but the session gets the
// ESC.
func (in *Input) Holding() bool { return len(in.pending) > in.sent }

// Flush gives up on the unfinished sequence, and returns what was held of it.
func (in *Input) Flush() []byte {
	held := in.pending[in.sent:]
	in.watchPaste(in.pending)
	in.pending, in.sent = nil, 0
	return held
}

// A verdict says what some input is.
type verdict int

const (
	pass       verdict = iota // for the session
	answer                    // to Probe
	detached                  // the detach key
	unfinished                // too short to tell
)

// next judges the first n bytes of p, where n is at least 1 unless the verdict
// is unfinished.
func (in *Input) next(p []byte) (n int, v verdict) {
	switch {
	case in.pasting:
		return 1, pass
	case p[0] != esc:
		return in.key(p, 1)
	case len(p) == 1:
		return 0, unfinished
	case p[1] == '[':
		return in.csi(p)
	case p[1] == ']':
		n, v = in.answers.takeOSC(p)
		return max(n, 2), v
	case p[1] == 'O':
		if len(p) == 2 {
			return 0, unfinished
		}
		return in.altOrEscape(p, 3)
	case p[1] == esc: // the second may start a sequence
		return 1, pass
	case !utf8.FullRune(p[1:]):
		return 0, unfinished
	}
	_, size := utf8.DecodeRune(p[1:])
	return in.altOrEscape(p, 1+size)
}

func (in *Input) key(p []byte, n int) (int, verdict) {
	if in.detach.Matches(p[:n]) {
		return n, detached
	}
	return n, pass
}

// altOrEscape judges p[:n], which starts with ESC. Unless it is the detach key
// only the ESC passes, because the detach key may be what comes after.
func (in *Input) altOrEscape(p []byte, n int) (int, verdict) {
	if in.detach.Matches(p[:n]) {
		return n, detached
	}
	return 1, pass
}

// csi judges p, which starts with CSI.
func (in *Input) csi(p []byte) (int, verdict) {
	for n := 2; n < maxSequence; n++ {
		if n == len(p) {
			return 0, unfinished
		}
		switch b := p[n]; {
		case b >= '@' && b <= '~':
			if in.answers.takeCSI(p[:n+1]) {
				return n + 1, answer
			}
			return in.key(p, n+1)
		case b >= '0' && b <= ';', b == '?', b == '$':
		default:
			return n, pass
		}
	}
	return maxSequence, pass
}

// watchPaste follows the marks around bracketed pastes in forwarded bytes. It
// keeps its own place in them, so that a Flush cannot make it miss one.
func (in *Input) watchPaste(p []byte) {
	for _, b := range p {
		mark := keys.PasteStart
		if in.pasting {
			mark = keys.PasteEnd
		}
		switch b {
		case mark[in.marked]:
			in.marked++
		case esc:
			in.marked = 1
		default:
			in.marked = 0
		}
		if in.marked == len(mark) {
			in.pasting, in.marked = !in.pasting, 0
		}
	}
}
