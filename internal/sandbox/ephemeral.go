package sandbox

import (
	"context"
	"errors"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A Reaper removes each ephemeral sandbox once its connection is gone. It
// removes sessions too, so it starts after their service and closes before it.
type Reaper struct {
	s       *Service
	closing chan struct{}
	work    sync.WaitGroup
}

// Reaper returns the service's reaper.
func (s *Service) Reaper() *Reaper { return s.reaper }

// Bind does nothing: sandbox.create is the service's.
func (*Reaper) Bind(*dispatch.Table) {}

// Start removes the ephemeral sandboxes of a daemon that crashed.
func (p *Reaper) Start() error {
	left, err := selectRecords(p.s.db, "WHERE NOT hidden AND record ->> 'ephemeral'")
	for _, r := range left {
		p.work.Go(func() { p.reap(r) })
	}
	return err
}

// Close removes those that are left, since no connection outlives the daemon.
func (p *Reaper) Close() {
	close(p.closing)
	p.work.Wait()
}

// tie has r removed when peer closes.
func (p *Reaper) tie(r record, peer *wire.Peer) {
	p.work.Go(func() {
		select {
		case <-peer.Done():
		case <-p.closing:
		}
		p.reap(r)
	})
}

func (p *Reaper) reap(r record) {
	_, err := p.s.Remove(p.s.ctx, api.SandboxRemoveParams{Sandbox: r.ID, Force: true})
	if wire.CodeOf(err) != api.CodeNotFound {
		warn("remove", r, err)
	}
}

// removeEphemeral removes a sandbox and its sessions. They go first, so that a
// crash leaves the row that leads to them; a second pass finds any that were starting.
func (s *Service) removeEphemeral(ctx context.Context, r record) error {
	if err := s.removeSessions(r); err != nil {
		return err
	}
	return errors.Join(s.remove(ctx, r), s.removeSessions(r))
}

func (s *Service) removeSessions(r record) error {
	all, err := s.sessions.List(s.ctx, api.ListParams{All: true})
	for _, session := range all {
		if session.SandboxID == r.ID {
			_, failure := s.sessions.Remove(s.ctx, api.RemoveParams{Session: session.ID, Force: true})
			if wire.CodeOf(failure) != api.CodeNotFound {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// checkEphemeralRoom refuses an ephemeral sandbox beyond the limit.
func checkEphemeralRoom(tx *store.Tx) error {
	count, _, err := store.One(tx, store.Value[int], "SELECT count(*) FROM sandboxes WHERE record ->> 'ephemeral'")
	if err == nil && count >= api.MaxEphemeral {
		err = wire.Errorf(wire.CodeLimit, "there are %d ephemeral sandboxes, which is the limit; close a page or a Kernel that has one", api.MaxEphemeral)
	}
	return err
}
