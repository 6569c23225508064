package sandbox

import (
	"context"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// grantTools changes which of the plugins' tools a sandbox's sessions may use. The plugin host holds them to that.
func (s *Service) grantTools(ctx context.Context, p api.SandboxToolsParams) (api.Sandbox, error) {
	r, err := s.find(p.Sandbox)
	if err != nil {
		return api.Sandbox{}, err
	}
	r, err = s.change(ctx, r.ID, func(r *record) error {
		for _, grant := range p.Remove {
			if !slices.Contains(r.Tools, grant) { // perhaps one tool of a plugin that was granted whole, which it would keep
				return wire.Errorf(api.CodeNotFound, "the sandbox has no grant %.80q; berth sandbox show %s lists those that it has", grant, r.Name)
			}
		}
		kept := slices.DeleteFunc(r.Tools, func(grant string) bool { return slices.Contains(p.Remove, grant) })
		if r.Tools = distinct(append(kept, p.Add...)); len(r.Tools) > api.MaxGrants {
			return wire.Errorf(wire.CodeLimit, "a sandbox has at most %d grants of tools; remove some with --remove", api.MaxGrants)
		}
		return nil
	})
	if err != nil {
		return api.Sandbox{}, err
	}
	return s.view(r), nil
}
