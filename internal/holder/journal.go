package holder

// The journal keeps process events until a daemon has committed them.

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/outlog"
	"github.com/berth/berth/internal/proctree"
)

const (
	journalName  = "journal"
	journalLimit = 32 << 20
	// maxNoteArgv bounds the command line in one process event.
	maxNoteArgv = 32 << 10
)

// note journals a process event.
func (h *holder) note(e proctree.Event) {
	note := Note{Type: api.EventProcessStarted, Time: time.Now(), Data: api.ProcessEvent{Process: process(e.Process)}}
	note.Data.State = ""
	if e.Exited {
		note.Type = api.EventProcessExited
	}
	if e.Status != nil {
		note.Data.ExitCode, note.Data.Signal = outcome(*e.Status)
	}
	line, _ := json.Marshal(note)
	line = append(line, '\n')
	if n, err := h.journal.Write(line); err != nil {
		h.journal.Skip(int64(len(line) - n))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.publish()
}

func process(p proctree.Process) api.Process {
	argv, room := []string{}, maxNoteArgv
	for _, arg := range p.Argv {
		if room -= len(arg) + 1; room < 0 {
			argv = append(argv, arg[:len(arg)+1+room]+"…")
			break
		}
		argv = append(argv, arg)
	}
	return api.Process{
		PID: p.PID, ParentPID: p.ParentPID, PGID: p.PGID, Argv: argv, State: p.State,
		InnerPID: p.Inner.PID, InnerParentPID: p.Inner.ParentPID, InnerPGID: p.Inner.PGID,
	}
}

// Notes reads up to limit notes of the journal from an offset, and returns the
// offset after them. Where notes are missing there is one that says so.
func (d Dir) Notes(from int64, limit int) (notes []Note, next int64, err error) {
	r := outlog.NewReader(string(d), journalName, from)
	defer r.Close()
	missed := Note{Type: api.EventProcessMissed, Time: time.Now()}
	for lines := bufio.NewReader(r); len(notes) < limit; {
		line, err := lines.ReadBytes('\n')
		if dropped, ok := errors.AsType[*outlog.DroppedError](err); ok {
			return append(notes, missed), dropped.Oldest, nil
		} else if gap, ok := errors.AsType[*outlog.GapError](err); ok {
			return append(notes, missed), gap.To, nil
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, from, err
		}
		from += int64(len(line))
		var note Note
		if json.Unmarshal(line, &note) != nil { // cut by a trim, or by a killed holder
			note = missed
		}
		notes = append(notes, note)
	}
	return notes, from, nil
}
