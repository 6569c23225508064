package session

import (
	"context"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/wire"
)

// A contact is a holder that has just answered.
type contact struct {
	*link
	peer  *wire.Peer
	state holder.State
}

// withHolder runs do with r's holder, once that has shown that it is not
// frozen: a call left waiting for one would act long after its caller gave up.
// If the run is over, or ends meanwhile, the error is NotRunning's.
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

// gone is NotRunning for a row that may be older than its run's end.
func (s *Service) gone(r row) error {
	if now, err := s.find(r.ID); err == nil {
		r = now
	}
	return NotRunning(r.Session)
}

// isOver reports whether err says that a session is not running.
func isOver(err error) bool {
	code := wire.CodeOf(err)
	return code == api.CodeSessionEnded || code == api.CodeSessionLost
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
		if s.askToListen(c.link); time.Since(start) > answerWait || !nap.For(s.ctx, 5*time.Millisecond) {
			return nil, wire.Errorf(api.CodeUnavailable, "cannot connect to the session's holder: %v", err)
		}
	}
}
