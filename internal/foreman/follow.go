package foreman

// From a claimed run to a finished one.

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

func (s *Service) reload(run api.Run) (api.Run, error) {
	return s.board.ShowRun(dispatch.Owner, api.RowRef{In: api.In{Company: run.CompanyID}, ID: run.ID})
}

// follow takes whichever of a run's steps are left. It may be called again after any of them.
func (s *Service) follow(run api.Run) error {
	run, err := s.reload(run)
	if err != nil || run.Status != api.RunRunning {
		return err
	}
	if node := s.nodeOf(run); node != "" {
		return s.followPinned(run, node)
	}
	var session api.Session
	var started bool
	if run.SessionID != nil {
		if session, started, err = s.sessions.Started(s.ctx, *run.SessionID, run.SessionRun); err == nil && !started {
			err = s.mail.Withdraw(*run.SessionID)
		}
		if err != nil {
			return err
		}
	}
	var ending board.Ending
	if !started && run.Ending == nil {
		if session, err = s.launch(run); unrecorded(err) { // the next call finds it started
			return err
		}
		if started = err == nil; !started {
			ending = failure("it could not start: %v", err)
		}
		if run, err = s.reload(run); err != nil {
			return err
		}
	}
	if started && run.Ending == nil {
		ending, err = s.await(run, session)
	}
	if err = cmp.Or(s.ctx.Err(), err); err != nil {
		return err
	}
	if run, err = s.board.End(run, ending); err != nil {
		return err
	}

	var used api.Usage
	var outputEnd int64
	if started {
		if used, outputEnd, err = s.stop(run); err != nil {
			return err
		}
	}
	if run.SessionID != nil {
		err = s.mail.Withdraw(*run.SessionID)
	}
	if err != nil {
		return err
	}
	return s.board.Finish(run, used, outputEnd)
}

func failure(format string, args ...any) board.Ending {
	return board.Ending{Status: api.RunFailed, Error: fmt.Sprintf(format, args...)}
}

// stop ends what is left of a run's session, and returns what it used and where its output ends.
func (s *Service) stop(run api.Run) (used api.Usage, outputEnd int64, err error) {
	session, err := s.sessions.Peek(*run.SessionID)
	if err == nil && session.Run == run.SessionRun { // or it is the owner's now, who has restarted it
		p := api.StopParams{Session: session.ID}
		if session.Mode == api.TTY && session.Activity == api.Idle { // its turn is saved, and an orderly exit would clear the screen
			p.Signal = "KILL"
		}
		_, err = s.sessions.Stop(s.ctx, p)
	}
	if err != nil && wire.CodeOf(err) != api.CodeNotFound {
		return used, 0, err
	}
	if session, err = s.ended(s.ctx, run); err != nil || session.Agent == "" {
		return used, session.OutputBytes, err
	}
	progress, err := s.agents.Progress(session)
	return progress.Usage, progress.Said, err
}

// ended waits for the end of a run's session. Of one that has left no trace it returns nothing.
func (s *Service) ended(ctx context.Context, run api.Run) (api.Session, error) {
	session, err := s.sessions.Wait(ctx, api.WaitParams{Session: *run.SessionID, Run: run.SessionRun})
	if wire.CodeOf(err) == api.CodeNotFound {
		return api.Session{}, nil
	}
	return session, err
}

// await returns a run's ending: once its session has ended, or its agent's turn has. It returns none if the board has given it one.
func (s *Service) await(run api.Run, session api.Session) (board.Ending, error) {
	type result struct {
		ending board.Ending
		err    error
	}
	waits := []func(context.Context) (board.Ending, error){
		func(ctx context.Context) (board.Ending, error) {
			return board.Ending{}, s.board.Queue.Until(ctx, func() (bool, error) {
				now, err := s.reload(run)
				return now.Ending != nil, err
			})
		},
		func(ctx context.Context) (board.Ending, error) { return s.awaitExit(ctx, run) },
	}
	if session.Agent != "" {
		waits = append(waits, func(ctx context.Context) (board.Ending, error) { return s.awaitTurn(ctx, run, session) })
	}
	var all sync.WaitGroup
	defer all.Wait()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	results := make(chan result, len(waits))
	for _, wait := range waits {
		all.Go(func() {
			ending, err := wait(ctx)
			results <- result{ending, err}
		})
	}
	first := <-results
	return first.ending, first.err
}

func (s *Service) awaitTurn(ctx context.Context, run api.Run, session api.Session) (board.Ending, error) {
	for {
		mail := s.mail.Changed(session.ID)
		ending, changed, err := s.judgeTurn(run, session)
		if err != nil || ending.Status != "" && !s.mail.Waiting(session.ID) {
			return ending, err
		}
		select {
		case <-changed:
		case <-mail:
		case <-ctx.Done():
			return ending, ctx.Err()
		}
	}
}

// judgeTurn returns an ending if an agent has had its task and is idle again. A
// turn that was interrupted has a person at its terminal, who may have more to say.
func (s *Service) judgeTurn(run api.Run, session api.Session) (e board.Ending, changed <-chan struct{}, _ error) {
	task, reply, err := s.mail.Task(*run.TaskID) // first, since a turn begins before its receipt
	progress, failed := s.agents.Progress(session)
	switch {
	case task.Status == api.MailCancelled:
		e = failure("its task was withdrawn")
	case !progress.Idle, task.Receipt != api.ReceiptReceived && task.Receipt != api.ReceiptUncertain, progress.Interrupted:
	case progress.Failure != "":
		e = failure("its turn did not finish: %s", progress.Failure)
	case task.Receipt == api.ReceiptUncertain:
		e = failure("nothing shows that its task reached the agent")
	case progress.Turns > 0:
		e = board.Ending{Status: api.RunSucceeded, Answer: cmp.Or(reply, progress.Answer)}
	}
	return e, progress.Changed, cmp.Or(err, failed)
}

func (s *Service) awaitExit(ctx context.Context, run api.Run) (e board.Ending, _ error) {
	session, err := s.ended(ctx, run)
	if err != nil {
		return e, err
	}
	if session.Agent != "" {
		if e, _, err = s.judgeTurn(run, session); err != nil || e.Status != "" {
			return e, err
		}
	}
	switch {
	case session.Status == api.Stopped:
		e = board.Ending{Status: api.RunCancelled, Error: "its session " + session.Name + " was stopped"}
	case session.Status != api.Exited:
		e = failure("its session %s was lost", session.Name)
	case session.Signal != nil:
		e = failure("its session %s was killed by %s", session.Name, *session.Signal)
	case session.ExitCode != nil && *session.ExitCode != 0:
		e = failure("its session %s exited with status %d%s", session.Name, *session.ExitCode, s.lastWords(ctx, session))
	case session.Agent != "":
		e = failure("its session %s exited before its turn was over", session.Name)
	default:
		_, reply, err := s.mail.Task(*run.TaskID)
		if reply == "" && session.Mode == api.Pipe {
			reply = strings.TrimSpace(s.tail(ctx, session, false, max(run.Output.From, session.OutputBytes-api.MaxRunText)))
		}
		return board.Ending{Status: api.RunSucceeded, Answer: reply}, err
	}
	return e, nil
}

// lastWords returns the last line of a session's screen or stderr, after a colon, or "".
func (s *Service) lastWords(ctx context.Context, session api.Session) string {
	screen, _ := s.sessions.Screen(ctx, api.ScreenParams{Session: session.ID, Join: true}) // the status says enough
	if session.Mode == api.Pipe {
		screen.Text = s.tail(ctx, session, true, max(0, session.StderrBytes-1000))
	}
	text := strings.TrimSpace(screen.Text)
	if text == "" {
		return ""
	}
	return ": " + text[strings.LastIndexByte(text, '\n')+1:]
}

// tail returns what is left of a log from an offset on.
func (s *Service) tail(ctx context.Context, session api.Session, stderr bool, from int64) string {
	chunk, _ := s.sessions.Read(ctx, api.LogsParams{Session: session.ID, Stderr: stderr, From: &from}) // it may have been removed
	return string(chunk.Data)
}
