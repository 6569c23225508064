package holder

import (
	"bytes"
	"context"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/keys"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

// maxReplies bounds the answers kept for a program that asks and does not read.
const maxReplies = 1 << 20

// A program that takes less than writeSize of input in stallWait is not reading.
const writeSize, stallWait = 4 << 10, 10 * time.Second

// withTurn runs write as the only writer to the program. ctx ends only the
// wait: input that has begun is finished, or half a paste would stay open.
func (h *holder) withTurn(ctx context.Context, write func() error) error {
	select {
	case h.turn <- struct{}{}:
	default:
		if err := h.awaitTurn(ctx); err != nil {
			return err
		}
	}
	defer func() { <-h.turn }()
	return write()
}

// awaitTurn takes the turn. A call, unlike a viewer, gives up on a program that
// has stopped reading what is ahead of it.
func (h *holder) awaitTurn(ctx context.Context) error {
	for {
		var stalled <-chan time.Time
		if ctx.Done() != nil {
			stalled = time.After(stallWait)
		}
		written := h.written.Load()
		select {
		case h.turn <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-stalled:
			if h.written.Load() == written {
				return wire.Errorf(api.CodeConflict, "the program is not reading its input, and earlier input is still waiting; berth signal and stop reach it all the same")
			}
		}
	}
}

// write sends p to the program. The caller has the turn.
func (h *holder) write(p []byte) error {
	h.tree.Touch()
	for len(p) > 0 {
		n, err := h.input.Write(p[:min(len(p), writeSize)])
		if err != nil {
			return h.inputClosed()
		}
		h.written.Add(int64(n))
		p = p[n:]
	}
	return nil
}

func (h *holder) inputClosed() error {
	select {
	case <-h.tree.Exited():
		return errEnded()
	default:
		return wire.Errorf(api.CodeConflict, "the session's input is closed")
	}
}

// markInput notes where the logs end, for waits that start at the last input.
// The caller holds mu.
func (h *holder) markInput() {
	h.inputs, h.lastInput = h.inputs+1, time.Now()
	for s, o := range h.outputs {
		h.state.Marks[s].Input = o.end
	}
}

// beginInput marks an input, and returns the modes to encode it for.
func (h *holder) beginInput() (modes vt.Modes) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.markInput()
	h.save()
	if h.term != nil {
		modes = h.term.Modes()
	}
	return modes
}

// encode returns the bytes of named keys.
func encode(modes vt.Modes, names ...string) (p []byte, err error) {
	for _, name := range names {
		key, err := keys.Parse(name)
		if err != nil {
			return nil, wire.Errorf(wire.CodeInvalidArgument, "%v", err)
		}
		p = append(p, key.Encode(keys.Modes{
			AppCursor: modes.AppCursor, AppKeypad: modes.AppKeypad, NewLine: modes.NewLine,
			KittyFlags: modes.KittyFlags, ModifyOtherKeys: modes.ModifyOtherKeys,
		})...)
	}
	return p, nil
}

func (h *holder) typeText(ctx context.Context, p api.TypeParams) (api.Empty, error) {
	text := append(p.Data, p.Text...)
	return api.Empty{}, h.withTurn(ctx, func() error {
		h.mu.Lock()
		inputs := h.inputs
		h.mu.Unlock()
		if p.IfInputs != nil && *p.IfInputs != inputs {
			return wire.Errorf(api.CodeConflict, "the session has had other input meanwhile")
		}
		if h.term == nil {
			return h.typePiped(text, p)
		}
		if n := longestLine(text); n > maxLine && readsLines(h.stdin) {
			return wire.Errorf(wire.CodeLimit, "the text has a line of %d bytes, and this program's terminal keeps only %d of a line; break it up, or run the program with --pipe", n, maxLine)
		}
		modes := h.beginInput()
		var after []string
		if p.Enter {
			after = append(after, "Enter")
		}
		if p.EOF {
			after = append(after, "C-d")
		}
		pressed, err := encode(modes, after...)
		if err != nil {
			return err
		}
		return h.write(append(keys.Paste(text, modes.BracketedPaste && len(text) > 0), pressed...))
	})
}

func (h *holder) typePiped(text []byte, p api.TypeParams) error {
	if p.Enter {
		text = append(text, '\n')
	}
	if len(text) > 0 {
		h.beginInput()
		if err := h.write(text); err != nil {
			return err
		}
	}
	if p.EOF {
		h.stdin.Close()
	}
	return nil
}

func longestLine(text []byte) (longest int) {
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		longest = max(longest, len(line))
	}
	return longest
}

func (h *holder) pressKeys(ctx context.Context, p api.KeysParams) (api.Empty, error) {
	if h.term == nil {
		return api.Empty{}, ErrPiped()
	}
	if _, err := encode(vt.Modes{}, p.Keys...); err != nil {
		return api.Empty{}, err
	}
	return api.Empty{}, h.withTurn(ctx, func() error {
		pressed, err := encode(h.beginInput(), p.Keys...)
		if err != nil {
			return err
		}
		return h.write(pressed)
	})
}

// reply queues answers to the program's queries. It never blocks, so a program
// that is not reading cannot stall its own output. The caller holds mu.
func (h *holder) reply(answers []byte) {
	if len(answers) == 0 || h.spec.Bare || len(h.replies) > maxReplies {
		return
	}
	h.replies = append(h.replies, answers...)
	if !h.replying {
		h.replying = true
		h.work.Go(h.sendReplies)
	}
}

func (h *holder) sendReplies() {
	for {
		h.mu.Lock()
		answers := h.replies
		h.replies, h.replying = nil, answers != nil
		h.mu.Unlock()
		if answers == nil {
			return
		}
		// An error means that nobody is left to answer.
		_ = h.withTurn(context.Background(), func() error { return h.write(answers) })
	}
}

// ErrPiped is the error for asking a piped session for its terminal.
func ErrPiped() error {
	return wire.Errorf(api.CodeConflict, "the session is piped, so it has no terminal; use type and logs")
}
