package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

// answerWait is how long a keeper or warden has to answer a handshake.
const answerWait = 10 * time.Second

// commitRetry is how often what a full disk kept from being recorded is tried again.
const commitRetry = time.Second

// open returns a connection to a sandbox's keeper, and starts the sandbox if need be.
func (s *Service) open(ctx context.Context, id string) (*wire.Peer, error) {
	if keeper, err := s.dial(ctx, id); err == nil || wire.CodeOf(err) == wire.CodeDeadline {
		return keeper, err
	}
	release, err := s.lifecycle.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer release()
	r, err := load(s.db, id)
	if err != nil {
		return nil, err
	}
	if keeper, err := s.dial(ctx, id); err == nil || wire.CodeOf(err) == wire.CodeDeadline {
		return keeper, err
	}
	// Whatever is left of it is on its way out, or cannot be reached.
	if err := errors.Join(s.halt(ctx, r, 0), s.tell(id, api.Stopped)); err != nil {
		return nil, err
	}
	if err := s.start(ctx, r); err != nil {
		return nil, err
	}
	warn("record the start of", r, s.tell(id, api.Running)) // a full disk must not keep its files from being fetched
	s.work.Go(func() { s.follow(r) })
	return s.dial(ctx, id)
}

// dial connects to a running keeper. One that is there but silent gives wire.CodeDeadline.
func (s *Service) dial(ctx context.Context, id string) (*wire.Peer, error) {
	socket, err := s.socket(id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	keeper, err := box.DialKeeper(ctx, socket)
	if err != nil && ctx.Err() != nil {
		err = wire.Errorf(wire.CodeDeadline, "the sandbox does not answer; berth sandbox stop ends its processes, and keeps its files")
	}
	return keeper, err
}

// locate returns the part of a Spec that finds a sandbox's processes.
func (s *Service) locate(r record) (spec box.Spec, err error) {
	spec = box.Spec{ID: r.ID, Name: r.Name, Dir: s.dir(r.ID)}
	if spec.Socket, err = s.socket(r.ID); err == nil {
		spec.WardenSocket, err = s.wardenSocket(r.ID)
	}
	return spec, err
}

func (s *Service) start(ctx context.Context, r record) error {
	if r.Expired() {
		return wire.Errorf(api.CodeConflict, "sandbox %s expired at %s; berth sandbox fork makes a new one with its files", r.Name, r.ExpiresAt.Format(time.RFC3339))
	}
	spec, err := s.locate(r)
	if err != nil {
		return err
	}
	if spec.Binary, err = s.Binary(); err != nil {
		return err
	}
	git, err := s.gitMounts(ctx, r)
	if err != nil {
		return err
	}
	for _, m := range r.Mounts {
		if !r.Cow || m.Why != exposure.WhyWork {
			spec.Mounts = append(spec.Mounts, box.Mount{
				Source: m.Path, Target: m.Path, Writable: m.Writable, System: m.Why == exposure.WhySystem, Optional: exposure.Implied(m),
			})
		} else if r.copyIsCovered() {
			spec.Mounts = append(spec.Mounts, box.Mount{Target: m.Path, Layered: true})
		}
	}
	if spec.Mounts, err = s.withoutMissing(r, append(spec.Mounts, git...)); err != nil {
		return err
	}
	spec.Lower, spec.Links, spec.Hide = s.lowerDirs(r), r.Links, exposure.Hidden(s.home, r.Home)
	spec.Folders, spec.Home, spec.Empty = []string{r.Home, r.Dir}, r.Home, r.Empty
	if !r.Empty {
		spec.Folders = append(spec.Folders, "/var/tmp", "/run")
	}
	spec.HostNet, spec.Network = r.Net == api.NetHost, r.network()
	spec.Limits, spec.Transient, spec.ExpiresAt = r.Limits, r.Session != "", r.ExpiresAt
	return warden.Start(ctx, spec)
}

// halt ends a sandbox's processes.
func (s *Service) halt(ctx context.Context, r record, grace time.Duration) error {
	spec, err := s.locate(r)
	if err != nil {
		return err
	}
	return warden.Stop(ctx, spec, grace)
}

// follow attends to a sandbox's warden for as long as that runs, and then tells of the stop.
func (s *Service) follow(r record) {
	release, err := s.following.Lock(s.ctx, r.ID)
	if err != nil {
		return
	}
	defer release()
	socket, err := s.wardenSocket(r.ID)
	for pause := time.Millisecond; err == nil && warden.PID(s.dir(r.ID)) != 0; pause = min(2*pause, time.Minute) {
		if peer, err := box.DialWarden(s.ctx, socket); err == nil {
			s.attend(r, peer)
			pause = time.Millisecond
		}
		if !nap.For(s.ctx, pause) { // its socket closes a moment before its lock is free
			return
		}
	}
	s.insist("record the stop of", r, func() error { return s.tellStop(r.ID) })
}

// insist repeats a step for as long as the disk is too full for it.
func (s *Service) insist(what string, r record, step func() error) {
	err := step()
	warn(what, r, err)
	for ; wire.CodeOf(err) == api.CodeStorageFull; err = step() {
		if !nap.For(s.ctx, commitRetry) {
			return
		}
	}
}

// tellStop tells of a sandbox's stop, unless it has been started again or removed since.
func (s *Service) tellStop(id string) error {
	unlock, closed := s.lifecycle.Lock(s.ctx, id)
	if closed != nil {
		return nil
	}
	defer unlock()
	if r, err := load(s.db, id); err == nil && warden.PID(s.dir(id)) == 0 {
		s.drainRefusals(r)
		return s.tell(id, api.Stopped)
	}
	return nil
}

func (s *Service) attend(r record, warden *wire.Peer) {
	defer warden.Close()
	if r, err := load(s.db, r.ID); err == nil {
		if r.Status != api.Running { // a daemon was killed as it started it
			warn("record the start of", r, s.tell(r.ID, api.Running))
		}
		s.followNetwork(s.ctx, r, warden)
	}
	select {
	case <-warden.Done():
	case <-s.ctx.Done():
	}
}

// tell commits a sandbox's status with its event, if that is news.
func (s *Service) tell(id string, status api.Status) error {
	if r, err := load(s.db, id); err != nil || r.Status == status {
		return err
	}
	return s.db.Write(func(tx *store.Tx) error {
		r, err := load(tx, id)
		if err != nil || r.Status == status {
			return err
		}
		event := api.EventSandboxStarted
		if r.Status = status; status == api.Stopped {
			event = api.EventSandboxStopped
		}
		return errors.Join(r.save(tx, false), s.announce(tx, event, r))
	})
}
