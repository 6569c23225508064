package pluginhost

// What a worker may reach, and how a change to that takes effect.

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/plugin"
)

// wardenPatience is how long a cell has to take new rules, before it is killed.
const wardenPatience = 10 * time.Second

// A fence is what holds a plugin to its grants.
type fence struct {
	guard proxy.Guard // for the connections that the daemon makes for it
	lanes turns.Locks[uint32]
	large atomic.Uint32 // texts that have asked for a lane

	mu     sync.Mutex // held while a cell starts or is given rules
	cell   *cell      // nil unless a worker runs in one
	mounts []box.Mount
}

func (h *Service) bindFence(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginAllow, h.changeRules(proxy.Allow))
	dispatch.Bind(t, api.PluginDeny, h.changeRules(proxy.Deny))
	h.Sandboxes.Distrust(h.writableFolders)
}

// revoked reports whether the owner took away a capability.
func (r *Record) revoked(capability string) bool {
	return slices.Contains(r.Manifest.Capabilities, capability) && !r.Has(capability)
}

// rules returns the network rules that are in force.
func (r *Record) rules() proxy.Rules {
	if r.revoked(plugin.HTTPFetch.Capability) {
		return nil
	}
	rules, _ := proxy.ParseRules(r.Allow) // they were checked; failing that, there are none
	return rules
}

func (r *Record) network() box.Network {
	return box.Network{Name: r.ID, Plugin: true, Allow: r.rules().Strings()}
}

// mounts returns the folders that are in force, each before those inside it.
func (r *Record) mounts() (mounts []box.Mount) {
	for _, f := range r.Folders {
		if _, err := r.declared(f.Key); err != nil || !r.Serves(f.CompanyID) || !r.Has(plugin.LocalFoldersStatus.Capability) {
			continue
		}
		if i := slices.IndexFunc(mounts, func(m box.Mount) bool { return m.Source == f.Path }); i >= 0 {
			mounts[i].Writable = mounts[i].Writable || f.Writable
		} else {
			mounts = append(mounts, box.Mount{Source: f.Path, Target: f.Path, Writable: f.Writable, Optional: true})
		}
	}
	slices.SortFunc(mounts, func(a, b box.Mount) int { return cmp.Compare(a.Target, b.Target) })
	return mounts
}

// writableFolders returns the folders in which some plugin may have planted a link or a program.
func (h *Service) writableFolders() (paths []string) {
	for _, s := range h.slots() {
		for _, f := range s.Record().Folders {
			if f.Writable {
				paths = append(paths, f.Path)
			}
		}
	}
	return paths
}

// mountsAreStale reports whether the worker sees other folders than it should. Only
// a new one can put that right, since this one may hold their files open.
func (s *slot) mountsAreStale() bool {
	s.fence.mu.Lock()
	defer s.fence.mu.Unlock()
	return s.fence.cell != nil && !slices.Equal(s.fence.mounts, s.Record().mounts())
}

// editNow is withTurn for a change that no slow start or stop may delay. It takes the turn only to replace stale mounts.
func (h *Service) editNow(ctx context.Context, id string, edit func(*slot) error) (api.Plugin, error) {
	s, err := h.find(id)
	if err == nil {
		err = edit(s)
	}
	switch {
	case err != nil:
		return api.Plugin{}, err
	case s.mountsAreStale(): // whether or not the caller stays
		return h.withTurn(context.WithoutCancel(ctx), id, func(*slot) error { return nil })
	}
	return h.describe(s)
}

// editFence is editNow, and then gives a failed worker another start: it may have lacked just this.
func (h *Service) editFence(ctx context.Context, id string, edit func(*slot) error) (api.Plugin, error) {
	p, err := h.editNow(ctx, id, edit)
	if err != nil || p.Status != api.PluginFailed {
		return p, err
	}
	return h.withTurn(ctx, id, func(s *slot) error { return h.revive(ctx, s) })
}

func (h *Service) changeRules(change proxy.Change) func(context.Context, api.PluginRulesParams) (api.Plugin, error) {
	return func(ctx context.Context, p api.PluginRulesParams) (api.Plugin, error) {
		return h.editFence(ctx, p.Plugin, func(s *slot) error {
			return h.update(s, func(r *Record) (err error) {
				r.Allow, err = change.Apply("plugin", r.Allow, p.Rules)
				return err
			})
		})
	}
}

// enforceRules puts a record's rules in force, which closes the connections that they forbid.
func (h *Service) enforceRules(before, after *Record) {
	s, err := h.find(after.ID)
	if err != nil || before == nil || slices.Equal(before.rules(), after.rules()) {
		return
	}
	s.fence.mu.Lock()
	defer s.fence.mu.Unlock()
	s.fence.guard.SetRules(after.rules())
	if c := s.fence.cell; c != nil {
		ctx, cancel := context.WithTimeout(context.Background(), wardenPatience)
		defer cancel()
		if _, err := proxy.Set(ctx, c.Warden, after.network()); err != nil {
			s.note("warn", "the worker is killed, since its sandbox did not take the new network rules: %v", err)
			c.Kill()
		}
	}
}

// logRefusals copies a cell's refused connections to the plugin's log, until the cell has ended.
func (s *slot) logRefusals(c *cell) {
	for from, end, running := int64(0), int64(0), true; running; {
		running = proxy.Wait(context.Background(), c.Warden, end) == nil
		refusals, next, last, err := proxy.ReadJournal(c.dir, from)
		if err != nil {
			s.note("warn", "cannot read the worker's refused connections: %v", err)
			return
		}
		for _, r := range refusals {
			s.noteRefusal(proxy.RefusalOf(r))
		}
		from, end = next, last
	}
}

func (s *slot) noteRefusal(r *proxy.Refusal) {
	s.note("warn", "refused a connection: %s", r.PluginAdvice(s.Record().ID))
}
