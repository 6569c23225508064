package session

import (
	"context"
	"errors"
	"log/slog"
	"syscall"
	"time"

	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/wire"
)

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
		for nap.For(s.ctx, commitRetry) {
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
		if !nap.For(s.ctx, delay) {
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
