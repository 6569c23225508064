package session

import (
	"context"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/holder"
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

func (l *link) wait(ctx context.Context) error {
	select {
	case <-l.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
