package session

import (
	"errors"
	"os"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/store"
)

// notesPerCommit bounds the process events in one transaction.
const notesPerCommit = 512

// A report is what is known of a run at one moment.
type report struct {
	holder.Record
	seq  int64        // the holder's count of its states, where it came from one
	over bool         // it has ended, or its holder is gone
	op   *dispatch.Op // the call that started it, which finishes with that commit
}

// started reports whether the program may have run. A holder writes its record
// before it starts one, and deletes that if it cannot.
func (rep report) started() bool { return rep.Run != 0 }

// apply brings a session's row and the event log up to a report. Each step
// commits with its event, and none is taken twice, so a new daemon can apply
// the same report again. The steps, in order:
//
//	starting, and it never did    back to how it was, or deleted if new
//	starting, and it has          running       session.started
//	the journal has more                        process.*
//	the size differs                            session.resized
//	over, with an exit            exited or stopped   session.ended
//	over, with none               unknown       session.lost
func (s *Service) apply(l *link, rep report) (r row, err error) {
	l.applying.Lock()
	defer l.applying.Unlock()
	r, found, err := loadRow(s.db, l.id)
	// A run that never started leaves its number to the next, which a late retry must not end.
	if err != nil || !found || l.settled || rep.seq != 0 && rep.seq < l.applied {
		return r, err
	}
	defer func() { l.settled = rep.over && err == nil }()
	l.applied = rep.seq
	if r.Run < l.run {
		if !rep.started() {
			return r, s.void(r, rep.op)
		}
		r.begin(rep.Record)
		if err := s.commit(r, api.EventSessionStarted, r.StartedAt, rep.op); err != nil {
			return r, err
		}
		if r.Run > 1 {
			s.dir(r.ID).Forget(r.Run - 1)
		}
		if rep.seq == 0 && !rep.over { // the launch itself, whose caller waits for no more
			return r, nil
		}
	}
	if r.Run != l.run || r.Status != api.Running {
		return r, nil
	}
	if err := s.importNotes(&r); err != nil {
		return r, err
	}
	if size := (api.Size{Cols: r.Cols, Rows: r.Rows}); rep.started() && rep.Size != size {
		r.Cols, r.Rows = rep.Size.Cols, rep.Size.Rows
		err := s.db.Write(func(tx *store.Tx) error {
			if err := r.save(tx); err != nil {
				return err
			}
			return s.events.Append(tx, api.EventSessionResized, time.Now(), r.ID, rep.Size)
		})
		if err != nil {
			return r, err
		}
	}
	if !rep.over {
		return r, nil
	}
	s.concluding(r.Session)
	r.end(rep.Record)
	s.measure(&r)
	if r.Status == api.Lost {
		return r, s.commit(r, api.EventSessionLost, time.Now(), nil)
	}
	return r, s.commit(r, api.EventSessionEnded, *r.StoppedAt, nil)
}

// applyState applies a running holder's state, unless a later one has been.
func (s *Service) applyState(l *link, state holder.State) error {
	_, err := s.apply(l, report{Record: state.Record, seq: state.Seq})
	return err
}

func (r *row) begin(record holder.Record) {
	r.Status, r.Run, r.starting = api.Running, record.Run, false
	r.PID, r.HolderPID, r.InnerPID = &record.Leader.PID, &record.HolderPID, record.InnerPID
	if record.Leader.PID == 0 { // its holder died first
		r.PID = nil
	}
	r.StartedAt, r.StoppedAt = record.StartedAt.Truncate(time.Millisecond), nil
	r.ExitCode, r.Signal, r.ActivityAt = nil, nil, r.StartedAt
}

func (r *row) end(record holder.Record) {
	r.Status, r.PID, r.HolderPID = api.Lost, nil, nil
	r.ActivityAt = store.Now()
	if exit := record.Exit; exit != nil {
		r.Status = api.Exited
		if exit.Stopped {
			r.Status = api.Stopped
		}
		r.StoppedAt, r.ExitCode, r.Signal = new(exit.At.Truncate(time.Millisecond)), exit.Code, exit.Signal
		r.ActivityAt = *r.StoppedAt
	}
}

// commit saves r with an event that carries it, and as op's result.
func (s *Service) commit(r row, event string, at time.Time, op *dispatch.Op) error {
	return s.db.Write(func(tx *store.Tx) error {
		if err := r.save(tx); err != nil {
			return err
		}
		if err := op.Finish(tx, r.Session); err != nil {
			return err
		}
		shown := r.Session
		if shown.Status == api.Running {
			s.describe(&shown)
		}
		return s.events.Append(tx, event, at, r.ID, shown)
	})
}

// void undoes a run that did not start.
func (s *Service) void(r row, op *dispatch.Op) error {
	s.dir(r.ID).Forget(r.Run + 1)
	if r.Run == 0 {
		if err := errors.Join(s.discard(s.ctx, r.Session, true), s.removeFiles(r.ID)); err != nil {
			return err
		}
	}
	return s.db.Write(func(tx *store.Tx) error {
		if err := op.Abandon(tx); err != nil {
			return err
		}
		if r.Run == 0 {
			return r.delete(tx)
		}
		r.starting = false
		return r.save(tx)
	})
}

func (s *Service) removeFiles(id string) error {
	// These exist only after a killed holder, or with an SSH agent.
	_ = os.Remove(s.home.Run(id))
	_ = os.Remove(s.home.Run(agentLink(id)))
	return os.RemoveAll(s.home.Session(id))
}

// importNotes moves process events from the holder's journal to the event log.
func (s *Service) importNotes(r *row) error {
	for {
		notes, next, err := s.dir(r.ID).Notes(r.journal, notesPerCommit)
		if os.IsNotExist(err) {
			return nil
		} else if err != nil || len(notes) == 0 {
			return err
		}
		r.journal = next
		err = s.db.Write(func(tx *store.Tx) error {
			for _, note := range notes {
				var data any = note.Data
				if note.Type == api.EventProcessMissed {
					data = api.Empty{}
				}
				if err := s.events.Append(tx, note.Type, note.Time, r.ID, data); err != nil {
					return err
				}
			}
			return r.save(tx)
		})
		if err != nil {
			return err
		}
	}
}
