package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// tend settles a lease that its user has done with, however many tries that takes. It tells tried, if any, of the first.
func (s *Service) tend(id string, tried func(error)) {
	s.work.Go(func() {
		for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
			changed := s.plugins.DriversChanged.Next()
			loss, err := s.settle(id)
			if tried != nil {
				if err != nil {
					loss = cmp.Or(loss, fmt.Errorf("%w; berth keeps trying, as berth environment ls shows", err))
				}
				tried(loss)
			}
			if tried = nil; err == nil {
				return
			}
			select {
			case <-changed:
			case <-time.After(pause):
			case <-s.ctx.Done():
				return
			}
		}
	})
}

// locked runs do on a lease as it is stored, unless it has ended.
func (s *Service) locked(id string, do func(*lease) error) error {
	release, err := s.settling.Lock(s.ctx, id)
	if err != nil {
		return err
	}
	defer release()
	found, err := s.leases("id = ?", id)
	if len(found) == 0 {
		return err
	}
	return do(found[0])
}

// settle takes the steps that are left of a lease. loss is what no further try would mend.
func (s *Service) settle(id string) (loss, err error) {
	err = s.locked(id, func(l *lease) error {
		e, err := s.find(l.Environment)
		if err != nil || l.rests() {
			return err
		} else if l.Remote == nil {
			return s.move(l, api.LeaseEnded)
		}
		err = s.with(s.ctx, e, func(ctx context.Context, p provider) (err error) {
			if l.State == api.LeaseRunning {
				if loss, err = s.bringBack(ctx, remote{p, l}); err != nil {
					return err
				}
			}
			return s.release(ctx, e, p, l)
		})
		if err == nil || s.ctx.Err() != nil {
			return err
		} else if l.State == api.LeaseRunning {
			err = fmt.Errorf("the files have not come back: %w", err)
		} else {
			err = fmt.Errorf("the lease is not released: %w", err)
		}
		if l.Error != err.Error() {
			l.Error = err.Error()
			return errors.Join(err, s.move(l, l.State))
		}
		return err
	})
	return loss, err
}

func (s *Service) release(ctx context.Context, e *record, p provider, l *lease) error {
	if l.State != api.LeaseReleasing {
		l.Error = ""
		if err := s.move(l, api.LeaseReleasing); err != nil {
			return err
		}
	}
	_ = layer.RemoveAll(s.folder(l.ID)) // its next use or the next daemon tries again
	keep := l.Reusable && l.Template == e.Template && l.Remote.ProviderLeaseID != nil && p.has(reuse)
	if err := p.end(ctx, l, keep); err != nil {
		return err
	} else if !keep {
		return s.move(l, api.LeaseEnded)
	}
	l.Session, l.Error = "", ""
	defer s.work.Go(func() { _ = s.edit(s.ctx, e.Name, s.evict) }) // the next release tries again
	return s.move(l, api.LeaseIdle)
}

// end stops all work in a lease's sandbox, which with keep can be resumed.
func (p provider) end(ctx context.Context, l *lease, keep bool) error {
	id, metadata := l.Remote.ProviderLeaseID, l.Remote.Metadata
	if l.Setup {
		_, err := ask(ctx, p, plugin.EnvironmentCancelInteractiveSetup, plugin.CancelSetupParams{Environment: p.env, ProviderLeaseID: id, SetupMetadata: metadata})
		return err
	}
	method := plugin.EnvironmentReleaseLease
	if !keep && p.Supports(plugin.EnvironmentDestroyLease.Name) && (p.env.Config[reuseKey] == true || !p.Supports(method.Name)) {
		method = plugin.EnvironmentDestroyLease
	} else if !p.Supports(method.Name) {
		return nil
	}
	receipt, err := ask(ctx, p, method, plugin.EndLeaseParams{Environment: p.env, ProviderLeaseID: id, LeaseMetadata: metadata, CancelActiveWork: true})
	if err == nil && receipt != nil && id != nil && receipt.ProviderLeaseID != *id {
		err = wire.Errorf(api.CodePluginError, "the driver %s gave a receipt for another lease", p.DriverKey)
	}
	return err
}

// evict destroys the idle leases that are too many, or of an older template. The caller edits e.
func (s *Service) evict(e *record) error {
	idle, err := s.leases("environment = ? AND doc->>'state' = ?", e.Name, api.LeaseIdle)
	for i, l := range idle {
		if len(idle)-i > maxIdle || l.Template != e.Template {
			err = errors.Join(err, s.destroy(l.ID))
		}
	}
	return err
}

// abandon gives up a lease's files, and its reuse.
func (s *Service) abandon(id string) error {
	return s.locked(id, func(l *lease) error {
		l.Reusable = false
		return s.move(l, api.LeaseReleasing)
	})
}

// destroy ends a lease that nobody uses. If it fails, that is tried again.
func (s *Service) destroy(id string) error {
	if err := s.abandon(id); err != nil {
		return err
	}
	_, err := s.settle(id)
	if err != nil {
		s.tend(id, nil)
	}
	return err
}
