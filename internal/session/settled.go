package session

import (
	"context"

	"github.com/berth/berth/api"
)

// Settled returns a session once no restart or removal of it is under way. That
// tells an end from the first half of a restart.
func (s *Service) Settled(ctx context.Context, id string) (api.Session, error) {
	r, release, err := s.own(ctx, id)
	if err == nil {
		release()
	}
	return r.Session, err
}
