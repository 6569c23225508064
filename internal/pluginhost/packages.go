package pluginhost

// Where packages are kept, and how one becomes a plugin or its next version.

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const stagingPrefix, packagePrefix = "staging-", "package-"

// root holds a folder for each plugin, named by its UUID, and the packages that are being fetched.
func (h *Service) root() string { return filepath.Join(h.Home.Dir, "plugins") }

func (h *Service) locate(r *Record) {
	r.Home = filepath.Join(h.root(), r.UUID)
	r.Dir = filepath.Join(r.Home, r.Package)
}

// stage returns an empty folder to fetch a package into. The caller discards it; failing that, the next daemon does.
func (h *Service) stage() (string, error) {
	if err := os.MkdirAll(h.root(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(h.root(), stagingPrefix)
}

// admit makes a validated package a new plugin, or the next version of the one with
// its id, and returns when its worker is ready or has failed, which is a status and
// not an error. It moves dir, which is a staged folder or lies in one.
//
// decide may change the record, or refuse it. A new plugin, for which before is nil,
// is enabled for the default company with all that its manifest asks for. An upgrade
// keeps what the owner decided, and is granted what the last version did not ask for.
// If its worker fails where the last one had not, it is undone, and that is an error.
func (h *Service) admit(ctx context.Context, dir string, m plugin.Manifest, decide func(before, after *Record) error) (api.Plugin, error) {
	for _, f := range h.features {
		if f.vet != nil {
			if err := f.vet(ctx, m); err != nil {
				return api.Plugin{}, err
			}
		}
	}
	release, err := h.turns.Lock(ctx, m.ID)
	if err != nil {
		return api.Plugin{}, err
	}
	defer release()
	var moved string
	place := func(before, r *Record) error {
		r.Granted = slices.DeleteFunc(slices.Clone(m.Capabilities), func(c string) bool {
			return before != nil && slices.Contains(before.Manifest.Capabilities, c) && !before.Has(c)
		})
		r.Manifest, r.Package = m, packagePrefix+strings.ToLower(rand.Text()[:8])
		h.locate(r)
		if err := decide(before, r); err != nil {
			return err
		}
		if err := os.MkdirAll(r.Home, 0o700); err != nil {
			return err
		}
		if moved = r.Dir; before == nil {
			moved = r.Home
		}
		return os.Rename(dir, r.Dir)
	}
	var fallback *Record
	s, _ := h.find(m.ID)
	if s == nil {
		s, err = h.create(m.ID, place)
	} else {
		if s.now().status != api.PluginFailed {
			fallback = s.Record()
		}
		err = h.updateAs(api.EventPluginInstalled, s, func(r *Record) error { return place(s.Record(), r) })
	}
	if err != nil {
		discard(moved)
		return api.Plugin{}, err
	}
	if fallback != nil {
		ctx = h.ctx // an upgrade is seen through, even if its caller leaves
	}
	err = h.restart(ctx, s)
	if now := s.now(); err == nil && fallback != nil && s.Record().Runs() && now.status != api.PluginReady {
		err = h.fallBack(s, fallback, now.failure)
	}
	h.discardOldPackages(s.Record())
	if err != nil {
		return api.Plugin{}, err
	}
	return h.describe(s)
}

// fallBack undoes an upgrade whose worker failed, and returns the error that says so. The caller has the turn.
func (h *Service) fallBack(s *slot, old *Record, failure string) error {
	tried := s.Record().Manifest
	s.halt()
	err := h.updateAs(api.EventPluginInstalled, s, func(r *Record) error {
		r.Granted = slices.DeleteFunc(slices.Clone(old.Granted), func(c string) bool { // but what was revoked meanwhile
			return slices.Contains(tried.Capabilities, c) && !r.Has(c)
		})
		r.Manifest, r.Package, r.Source, r.Borrowed, r.Trusted = old.Manifest, old.Package, old.Source, old.Borrowed, old.Trusted
		h.locate(r)
		return nil
	})
	return cmp.Or(err, h.restart(h.ctx, s), error(wire.Errorf(api.CodeStartFailed,
		"version %s of %s did not start, so %s stays installed: %s; see berth plugin logs %[2]s", tried.Version, old.ID, old.Manifest.Version, failure)))
}

func (h *Service) create(id string, place func(before, r *Record) error) (*slot, error) {
	if len(h.slots()) >= api.MaxPlugins {
		return nil, wire.Errorf(wire.CodeLimit, "%d plugins are installed, which is the limit; remove one with berth plugin rm", api.MaxPlugins)
	}
	first, err := h.Companies.Find("")
	if err != nil {
		return nil, err
	}
	r := &Record{ID: id, UUID: uuid.NewString(), Enabled: true, Companies: []string{first.ID}, InstalledAt: store.Now()}
	if err := place(nil, r); err != nil {
		return nil, err
	}
	s := newSlot(r)
	s.editing.Lock()
	defer s.editing.Unlock()
	return s, h.save(api.EventPluginInstalled, s, nil, r)
}

// sweep deletes what a killed daemon left of an install, an upgrade or a removal.
func (h *Service) sweep() {
	owned := map[string]bool{}
	for _, s := range h.slots() {
		owned[s.Record().UUID] = true
		h.discardOldPackages(s.Record())
	}
	entries, _ := os.ReadDir(h.root()) // there may be none
	for _, e := range entries {
		if name := e.Name(); strings.HasPrefix(name, stagingPrefix) || uuid.Validate(name) == nil && !owned[name] {
			discard(filepath.Join(h.root(), name))
		}
	}
}

func (h *Service) discardOldPackages(r *Record) {
	if h.Home.BackingUp() { // the next daemon takes them
		return
	}
	entries, _ := os.ReadDir(r.Home) // a missing folder fails the worker's start
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), packagePrefix) && e.Name() != r.Package {
			discard(filepath.Join(r.Home, e.Name()))
		}
	}
}

// discard deletes a tree, even one with read-only folders. "" is no tree.
func discard(dir string) {
	if err := layer.RemoveAll(dir); err != nil {
		slog.Warn("cannot delete a plugin's files", "error", err)
	}
}
