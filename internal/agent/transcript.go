package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/store"
)

const (
	// recordsPerCommit and bytesPerCommit bound the work of one transaction, and what is held for it.
	recordsPerCommit, bytesPerCommit = 256, 8 << 20
	// A line of a transcript that is longer than maxLine is read as pieces, which mean nothing.
	maxLine = 32 << 20
	// readWait bounds one reading of a transcript.
	readWait = 30 * time.Second
)

// readTranscript calls each with every whole line from an offset on, and the offset after it.
func readTranscript(ctx context.Context, p place, path string, offset int64, each func(line []byte, next int64) error) error {
	ctx, cancel := context.WithTimeout(ctx, readWait)
	defer cancel()
	f, err := p.open(ctx, path, offset)
	if errors.Is(err, fs.ErrNotExist) { // until its first turn
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, maxLine)
	lines.Split(wholeLines)
	for lines.Scan() {
		offset += int64(len(lines.Bytes()))
		if err := cmp.Or(ctx.Err(), each(lines.Bytes(), offset)); err != nil {
			return err
		}
	}
	return lines.Err()
}

// wholeLines leaves out a last line that is still being written.
func wholeLines(data []byte, _ bool) (n int, line []byte, err error) {
	if n = bytes.IndexByte(data, '\n') + 1; n == 0 && len(data) < maxLine {
		return 0, nil, nil
	}
	n = cmp.Or(n, len(data))
	return n, data[:n], nil
}

// prove marks as received the messages whose proof is in what the model was shown.
func (s *Service) prove(session, shown string) error {
	if !strings.Contains(shown, api.ProofPrefix) {
		return nil
	}
	return s.settleMail(session, s.mail.Received, func(m api.Message) bool { return strings.Contains(shown, api.Proof(m.ID)) })
}

// Recheck searches the whole of a session's transcript for evidence of its unreceived mail.
func (s *Service) Recheck(ctx context.Context, session string) error {
	st, err := loadState(s.db, session)
	if err != nil || st.Transcript == "" {
		return err
	}
	place := s.placeOf(st.Sandbox)
	defer place.close()
	return readTranscript(ctx, place, st.Transcript, 0, func(line []byte, _ int64) error {
		return s.prove(session, drivers[st.Kind].read(line).shown)
	})
}

// catchUp applies what is new in the transcript. Its offset commits with what
// was read, and mail hears of each thing before that, so nothing is missed or
// counted twice. The caller holds mu.
func (a *agent) catchUp() error {
	st := a.state.Load()
	if st.Transcript == "" {
		return nil
	}
	var records []record
	var size int
	commit := func() error {
		batch := records
		records, size = nil, 0
		return a.update(func(tx *store.Tx, st *state) error {
			st.Offset = a.read
			for _, r := range batch {
				if err := st.apply(tx, r); err != nil {
					return err
				}
			}
			return nil
		})
	}
	a.read = max(a.read, st.Offset)
	err := readTranscript(a.ctx, a.place, st.Transcript, a.read, func(line []byte, next int64) error {
		r := a.driver.read(line)
		if err := a.prove(a.id, r.shown); err != nil {
			return err
		}
		if r.end && !r.time.Before(st.Began) {
			if err := a.mail.Idle(a.id); err != nil {
				return err
			}
		}
		if a.read = next; r.active || r.end || r.user != "" || r.charge.ID != "" {
			records, size = append(records, r), size+len(line)
		}
		if len(records) == recordsPerCommit || size > bytesPerCommit {
			return commit()
		}
		return nil
	})
	if err == nil && len(records) > 0 {
		err = commit()
	}
	if err != nil {
		a.read = 0 // back to what is committed
	}
	return err
}

// apply takes one record into the history and, if it is of this run, into the state.
func (st *state) apply(tx *store.Tx, r record) error {
	said := api.Entry{Role: "user", Text: r.user, Time: r.time}
	if r.assistant != "" {
		said.Role, said.Text = "assistant", r.assistant
	}
	if said.Text != "" && strings.TrimSpace(r.user) != Notice {
		if err := addHistory(tx, st.Session, said); err != nil {
			return err
		}
	}
	if st.Resumable = true; r.time.Before(st.Began) {
		return nil
	}
	if r.charge.ID != "" {
		st.spend(r.charge)
	}
	if r.active {
		st.Turn, st.Finished = true, r.final
	}
	if r.assistant != "" {
		st.Said = clip.Text(r.assistant, maxEntry)
	}
	if t := st.Typing; t != nil && r.user != "" && !r.time.Before(t.At) && t.became(r.user) {
		st.Typing, st.Said = nil, ""
		return movePrompts(tx, st, received, t.Prompt)
	}
	if r.end {
		return st.finish(tx, r.failure)
	}
	return nil
}

// finish ends the turn, unless it has been ended.
func (st *state) finish(tx *store.Tx, failure string) error {
	if !st.Turn {
		return nil
	}
	end := api.TurnEnd{Answer: st.Said, Error: failure}
	st.Halted = failure == interrupted
	st.Turn, st.Finished, st.Asking, st.Said, st.Rest = false, false, "", "", rest{}
	return endTurn(tx, st, end)
}
