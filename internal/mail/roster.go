package mail

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A roster remembers who answers to which name, until a session starts or ends.
type roster struct {
	sessions Sessions
	changed  <-chan struct{}
	live     sync.Map // a reference to its party
}

// errStale is for a change that was prepared with a roster that has gone stale.
var errStale = errors.New("a session started or ended meanwhile")

// withRoster runs do, and again for as long as it returns errStale.
func (s *Service) withRoster(do func(*roster) error) error {
	for {
		r := s.roster.Load()
		if r == nil || r.stale() {
			r = &roster{sessions: s.sessions, changed: s.events.Lives.Next()}
			s.roster.Store(r)
		}
		if err := do(r); !errors.Is(err, errStale) {
			return err
		}
	}
}

func (r *roster) stale() bool { return isClosed(r.changed) }

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

func hasEnded(s api.Session) bool { return s.Status == api.Exited || s.Status == api.Stopped }

// lookUp returns the party that can send and receive under a name, or an error with one of two codes.
func (r *roster) lookUp(ctx context.Context, ref, missing, ended string) (party, error) {
	if ref == api.Owner {
		return owner, nil
	} else if ref == taskmaster.id {
		return taskmaster, nil
	} else if p, ok := r.live.Load(ref); ok {
		return p.(party), nil
	}
	session, err := r.sessions.Show(ctx, api.Target{Session: ref})
	switch {
	case wire.CodeOf(err) == api.CodeNotFound:
		return party{}, wire.Errorf(missing, "%v", err)
	case err != nil:
		return party{}, err
	case hasEnded(session):
		return party{}, wire.Errorf(ended, "session %s has ended, and has only its history; berth restart %[1]s runs it again", session.Name)
	}
	p := party{session.ID, session.Name}
	r.live.Store(ref, p)
	return p, nil
}

// address finds a message's sender and its targets. Those on other nodes are in far.
func (r *roster) address(ctx context.Context, caller string, refs []string, far map[string]party) (from party, targets []party, err error) {
	if from, err = r.lookUp(ctx, caller, api.CodeIdentityUnregistered, api.CodeIdentityArchived); err != nil {
		return from, nil, err
	}
	for _, ref := range refs {
		to, found := far[ref]
		if !found {
			to, err = r.lookUp(ctx, ref, api.CodeTargetUnregistered, api.CodeTargetArchived)
		}
		switch {
		case err != nil:
			return from, nil, err
		case to.id == from.id:
			return from, nil, wire.Errorf(api.CodeSelfTarget, "%s cannot send to itself; name another target", from.name)
		case slices.Contains(targets, to):
			return from, nil, wire.Errorf(wire.CodeInvalidArgument, "%s is a target twice; name it once", to.name)
		}
		targets = append(targets, to)
	}
	return from, targets, nil
}
