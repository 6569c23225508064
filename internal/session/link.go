package session

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/wire"
)

const (
	// answerWait is how long a holder may take to show that it is not frozen.
	answerWait = 5 * time.Second
	// commitRetry is how often a change that could not be committed is tried again.
	commitRetry = time.Second
)

// A link is the daemon's hold on one run of a session.
type link struct {
	id       string
	run      int
	applying sync.Mutex
	applied  int64          // the Seq of the last state applied; guarded by applying
	settled  bool           // the run's end is committed; guarded by applying
	calls    sync.WaitGroup // those using peer, which stays open for them
	done     chan struct{}  // closed when the run is over, and callers can see that
	changed  bell.Bell

	mu     sync.Mutex
	peer   *wire.Peer // nil until the holder has answered
	pid    int        // the holder's, from the kernel, while it is connected
	over   bool
	record holder.Record // the last, once over
}

func (s *Service) newLink(id string, run int) *link {
	l := &link{id: id, run: run, done: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links[id] = l
	return l
}

func (s *Service) link(id string) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.links[id]
}

func (s *Service) dropLink(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.links[l.id] == l {
		delete(s.links, l.id)
	}
}

func (l *link) update(change func()) {
	l.mu.Lock()
	change()
	l.mu.Unlock()
	l.changed.Ring()
}

func (l *link) result() (holder.Record, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.record, l.over
}

// connection waits for the holder's peer, which the caller must release. With
// no peer and no error, the run is over.
func (l *link) connection(ctx context.Context) (peer *wire.Peer, release func(), err error) {
	err = l.changed.Until(ctx, func() (bool, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !l.over && l.peer != nil && l.peer.Err() == nil {
			l.calls.Add(1)
			peer, release = l.peer, l.calls.Done
		}
		return l.over || peer != nil, nil
	})
	return peer, release, err
}

// thaw continues a holder that was stopped by a signal.
func (l *link) thaw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pid != 0 {
		_ = syscall.Kill(l.pid, syscall.SIGCONT) // if it is gone, so much the better
	}
}

// supervise follows a run to its end, and commits that. peer, if not nil, is
// already connected to the holder.
func (s *Service) supervise(l *link, peer *wire.Peer) {
	record, peer := s.follow(l, peer)
	if peer != nil {
		defer peer.Close()
	}
	if s.ctx.Err() == nil {
		s.conclude(l, report{Record: record, over: true})
		l.calls.Wait()
	}
}

// conclude commits the end of a run. If that fails, callers see the end all
// the same, and it is tried again until it works.
func (s *Service) conclude(l *link, rep report) {
	_, err := s.apply(l, rep)
	l.update(func() { l.record, l.over, l.pid = rep.Record, true, 0 })
	if err == nil {
		s.dropLink(l)
	}
	close(l.done)
	if err == nil {
		return
	}
	slog.Warn("cannot commit a session's end; will keep trying", "session", l.id, "error", err)
	rep.op = nil
	s.work.Go(func() {
		for s.pause(commitRetry) {
			if _, err := s.apply(l, rep); err == nil {
				s.dropLink(l)
				return
			}
		}
	})
}

// follow returns a run's last record, once it has ended or its holder is gone,
// and the connection that is still open, if any.
func (s *Service) follow(l *link, peer *wire.Peer) (holder.Record, *wire.Peer) {
	dir := s.dir(l.id)
	for delay := time.Millisecond; ; delay = min(2*delay, time.Second) {
		if peer == nil {
			peer = s.dialLink(l)
		}
		if peer != nil {
			if record, err := s.watch(l, peer); err == nil {
				return record, peer
			}
			peer.Close()
			peer = nil
		}
		l.update(func() { l.pid = 0 })
		lock, err := dir.Lock()
		if err == nil || errors.Is(err, syscall.ENOENT) {
			record, err := dir.Record(l.run)
			if err != nil {
				slog.Warn("cannot read a session's record", "session", l.id, "error", err)
				record = holder.Record{}
			}
			if lock != nil {
				holder.Unlock(lock)
			}
			return record, nil
		}
		// The holder is about to listen or to let go, or its socket was deleted.
		s.askToListen(l)
		if !s.pause(delay) {
			return holder.Record{}, nil
		}
	}
}

// askToListen has a holder make its socket again, if that is gone.
func (s *Service) askToListen(l *link) {
	if record, err := s.dir(l.id).Record(l.run); err == nil && record.Holder.PID != 0 {
		proctree.Signal(record.Holder, syscall.SIGUSR1)
	} else if err == nil && record.Leader.PID != 0 {
		proctree.SignalHolder(record.Leader, syscall.SIGUSR1)
	}
}

// redial makes a second connection to a holder that has just answered on the first.
func (s *Service) redial(ctx context.Context, c contact) (*wire.Peer, error) {
	for start := time.Now(); ; {
		peer, err := s.dial(ctx, c.id, nil)
		if _, over := c.result(); err == nil {
			return peer, nil
		} else if over {
			return nil, wire.Errorf(wire.CodeClosed, "%v", err)
		}
		if s.askToListen(c.link); time.Since(start) > answerWait || !s.pause(5*time.Millisecond) {
			return nil, wire.Errorf(api.CodeUnavailable, "cannot connect to the session's holder: %v", err)
		}
	}
}

func (s *Service) dialLink(l *link) *wire.Peer {
	peer, _ := s.dial(s.ctx, l.id, func(pid int) { l.update(func() { l.pid = pid }) }) // the lock tells why not
	return peer
}

// dial connects to a session's holder. reached, if not nil, gets its pid
// before the handshake, which a frozen holder leaves unanswered.
func (s *Service) dial(ctx context.Context, id string, reached func(pid int)) (*wire.Peer, error) {
	socket, err := s.socket(id)
	if err != nil {
		return nil, err
	}
	conn, err := unixsock.Dial(ctx, socket)
	if err != nil {
		return nil, err
	}
	if pid, _, err := unixsock.Peer(conn); err == nil && reached != nil {
		reached(pid)
	}
	peer := wire.NewPeer(conn, nil)
	if _, err := peer.Handshake(ctx); err != nil {
		peer.Close()
		return nil, err
	}
	return peer, nil
}

// watch applies each state that the holder publishes, and returns the last.
func (s *Service) watch(l *link, peer *wire.Peer) (holder.Record, error) {
	var state holder.State
	for first, failed := true, false; ; first = false {
		if err := s.nextState(peer, &state, failed); err != nil || state.Exit != nil {
			return state.Record, err
		}
		err := s.applyState(l, state)
		if first {
			l.update(func() { l.peer = peer })
		}
		if err != nil && !failed {
			slog.Warn("cannot commit a session's state; will keep trying", "session", l.id, "error", err)
		}
		failed = err != nil
	}
}

// nextState waits for the state after one, and replaces it. If that is to be tried again, it waits only until then.
func (s *Service) nextState(peer *wire.Peer, state *holder.State, retry bool) error {
	ctx := s.ctx
	if retry {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, commitRetry)
		defer cancel()
	}
	var next holder.State
	err := peer.Call(ctx, holder.MethodWatch, holder.Watch{Seen: state.Seq}, &next)
	if err == nil {
		*state = next
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil
	}
	return err
}

// pause waits, and reports whether the service is still open.
func (s *Service) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.ctx.Done():
		return false
	}
}

// A contact is a holder that has just answered.
type contact struct {
	*link
	peer  *wire.Peer
	state holder.State
}

// withHolder runs do with r's holder, once that has shown that it is not
// frozen: a call left waiting for one would act long after its caller gave up.
// If the run is over, or ends meanwhile, the error is notRunning's.
func (s *Service) withHolder(ctx context.Context, r row, do func(contact) error) error {
	l := s.link(r.ID)
	if l == nil || r.Status != api.Running {
		return s.gone(r)
	}
	soon, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	peer, release, err := l.connection(soon)
	c := contact{link: l, peer: peer}
	if peer != nil {
		if err = peer.Call(soon, holder.MethodWatch, holder.Watch{}, &c.state); err == nil && c.state.Exit == nil {
			err = do(c)
		}
		release()
	}
	switch code := wire.CodeOf(err); {
	case code == wire.CodeDeadline && ctx.Err() == nil:
		return wire.Errorf(api.CodeUnavailable,
			"the holder of %s (pid %d) does not answer; if it is frozen, continue it with kill -CONT %[2]d", r.Name, *r.HolderPID)
	case code == wire.CodeClosed, code == api.CodeSessionEnded, code == "" && (peer == nil || c.state.Exit != nil):
		if err := l.wait(ctx); err != nil {
			return err
		}
		return s.gone(r)
	}
	return err
}

// gone is notRunning for a row that may be older than its run's end.
func (s *Service) gone(r row) error {
	if now, err := s.find(r.ID); err == nil {
		r = now
	}
	return notRunning(r)
}

// isOver reports whether err says that a session is not running.
func isOver(err error) bool {
	code := wire.CodeOf(err)
	return code == api.CodeSessionEnded || code == api.CodeSessionLost
}

func (l *link) wait(ctx context.Context) error {
	select {
	case <-l.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
