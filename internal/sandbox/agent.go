package sandbox

import (
	"context"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// Keeper connects to a running sandbox. With revive it also starts a
// session's own, which stops again by itself.
func (s *Service) Keeper(ctx context.Context, id string, revive bool) (*wire.Peer, error) {
	r, err := load(s.db, id)
	if err != nil {
		return nil, err
	} else if revive && r.Session != "" {
		return s.open(ctx, id)
	}
	return s.dial(ctx, id)
}

// Give adds to a sandbox the rules that an agent needs, and records the
// variables and settings that the agent got from the host.
func (s *Service) Give(ctx context.Context, id string, rules, variables, settings []string) error {
	if len(rules) > 0 {
		if _, err := s.allow(ctx, id, rules); err != nil {
			return err
		}
	}
	_, err := s.change(ctx, id, func(r *record) error {
		r.Variables = slices.Compact(slices.Sorted(slices.Values(append(r.Variables, variables...))))
		r.Settings = distinct(append(r.Settings, settings...))
		return nil
	})
	return err
}

// Describe returns the sandbox with an id.
func (s *Service) Describe(id string) (api.Sandbox, error) {
	r, err := load(s.db, id)
	return r.Sandbox, err
}

// Secret returns a stored secret.
func (s *Service) Secret(name string) (value string, found bool, err error) {
	return s.secrets.Get(name)
}
