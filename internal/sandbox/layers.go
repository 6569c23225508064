package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

// pauseWait is how long a keeper has to pause its sandbox, or to say that it cannot.
const pauseWait = 30 * time.Second

// sharedLayers guards the unchanging trees that sandboxes and templates share.
//
// A layer lives while a sandbox's row, a template's row or a call refers to
// it, and the first of those comes before its folder does. References are
// counted afresh by each sweep, so no crash can leave a count wrong.
type sharedLayers struct {
	sweeping sync.Mutex
	applying sync.Mutex // two sandboxes may have copies of one folder

	mu   sync.Mutex
	held map[string]int // by calls under way
}

func (s *Service) bindLayers(t *dispatch.Table) {
	dispatch.Bind(t, api.SandboxDiff, s.diff)
	dispatch.Bind(t, api.SandboxApply, s.apply)
	dispatch.Bind(t, api.SandboxSnapshot, s.snapshot)
	dispatch.Bind(t, api.SandboxFork, s.fork)
	dispatch.Bind(t, api.TemplateList, s.listTemplates)
	dispatch.Bind(t, api.TemplateRemove, s.removeTemplate)
}

func newLayerID() string { return strings.ToLower(rand.Text()[:16]) }

func (s *Service) layerDir(id string) string { return filepath.Join(s.home.Layers(), id) }

func (s *Service) layerDirs(ids ...string) (dirs []string) {
	for _, id := range ids {
		if id != "" {
			dirs = append(dirs, s.layerDir(id))
		}
	}
	return dirs
}

func (s *Service) lowerDirs(r record) []string { return s.layerDirs(r.Layers...) }

// fillLayers gives a hidden sandbox the layers of a template, if it names one, and its copy of the working folder.
func (s *Service) fillLayers(ctx context.Context, r *record, from string) error {
	if from == "" && !r.Cow {
		return nil
	}
	if r.Cow && slices.ContainsFunc(strings.Split(r.Source, "/"), layer.Reserved) {
		return wire.Errorf(api.CodeForbidden, "--cow cannot copy %q, since apply never writes in a .git; choose the checkout instead", r.Source)
	}
	err := s.db.Write(func(tx *store.Tx) error {
		if from != "" {
			t, err := findTemplate(tx, from)
			if err != nil {
				return err
			}
			r.Template, r.Layers, r.Home, r.Empty = t.Name, t.Layers, t.Home, r.Empty || t.Empty
			if r.Source == "" {
				r.Dir = t.Dir
			}
		}
		if r.Cow {
			r.Base = newLayerID()
			r.Layers = slices.Insert(r.Layers, 0, r.Base)
		}
		return r.save(tx, true)
	})
	if err != nil || !r.Cow {
		return err
	}
	job := layer.Job{Host: true, Only: r.Source, Skip: filepath.Join(r.Source, ".git"), To: s.layerDir(r.Base)}
	if err := layer.Copy(ctx, job); err != nil {
		return fileError("cannot make a copy of "+r.Source, err)
	}
	return layer.Sync(job.To)
}

// fileError gives a code to an error from package layer.
func fileError(what string, err error) error {
	_, coded := errors.AsType[*wire.Error](err)
	switch {
	case err == nil || coded || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, layer.ErrTooDeep), errors.Is(err, layer.ErrTooMany):
		return wire.Errorf(wire.CodeLimit, "%s: %w", what, err)
	case errors.Is(err, fs.ErrPermission):
		return wire.Errorf(api.CodeConflict, "%s: %w; change its mode or move it away, and try again", what, err)
	}
	return wire.Errorf(api.CodeConflict, "%s: %w", what, err)
}

// A lease keeps layers from being swept while a call reads or makes them.
type lease struct {
	s   *Service
	ids []string
}

// lease loads a sandbox, and holds its layers even if it is removed meanwhile.
func (s *Service) lease(id string) (record, *lease, error) {
	s.shared.mu.Lock()
	defer s.shared.mu.Unlock()
	r, err := load(s.db, id)
	if err != nil {
		return r, nil, err
	}
	l := &lease{s: s}
	l.hold(append([]string{r.Applied}, r.Layers...)...)
	return r, l, nil
}

// hold needs shared.mu.
func (l *lease) hold(ids ...string) {
	if l.s.shared.held == nil {
		l.s.shared.held = map[string]int{}
	}
	for _, id := range ids {
		l.s.shared.held[id]++
	}
	l.ids = append(l.ids, ids...)
}

// fresh returns the id for a new layer, which goes with the lease unless a row refers to it by then.
func (l *lease) fresh() string {
	l.s.shared.mu.Lock()
	defer l.s.shared.mu.Unlock()
	id := newLayerID()
	l.hold(id)
	return id
}

func (l *lease) end() {
	shared := &l.s.shared
	shared.mu.Lock()
	for _, id := range l.ids {
		if shared.held[id]--; shared.held[id] == 0 {
			delete(shared.held, id)
		}
	}
	shared.mu.Unlock()
	warn("sweep the layers of", record{}, l.s.sweepLayers())
}

// sweepLayers deletes the layers that nothing refers to.
func (s *Service) sweepLayers() error {
	entries, err := os.ReadDir(s.home.Layers())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if len(entries) == 0 {
		return err
	}
	s.shared.mu.Lock()
	used, err := store.All(s.db, store.Value[string], `
		SELECT value FROM sandboxes, json_each(record, '$.layers')
		UNION SELECT coalesce(record ->> 'applied', '') FROM sandboxes
		UNION SELECT value FROM templates, json_each(record, '$.layers')
		ORDER BY 1`)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		id, _, _ := strings.Cut(e.Name(), ".") // a copy has a scratch folder beside it
		_, found := slices.BinarySearch(used, id)
		return found || s.shared.held[id] > 0
	})
	s.shared.mu.Unlock()
	if err != nil || len(entries) == 0 || s.home.BackingUp() { // a later sweep takes them
		return err
	}
	s.shared.sweeping.Lock()
	defer s.shared.sweeping.Unlock()
	for _, e := range entries {
		err = errors.Join(err, layer.RemoveAll(s.layerDir(e.Name())))
	}
	return err
}

// seized runs do while a sandbox can be neither started, stopped nor removed.
func (s *Service) seized(ctx context.Context, ref string, do func(record, *lease) error) error {
	r, err := s.find(ref)
	if err != nil {
		return err
	}
	release, err := s.lifecycle.Lock(ctx, r.ID)
	if err != nil {
		return err
	}
	r, l, err := s.lease(r.ID)
	if err == nil {
		defer l.end()
		err = do(r, l)
	}
	release()
	return err
}

// paused runs do while the processes of a seized sandbox stand still. They go on even if the daemon dies.
func (s *Service) paused(ctx context.Context, r record, do func() error) error {
	if warden.PID(s.dir(r.ID)) == 0 {
		return do()
	}
	keeper, err := s.dial(ctx, r.ID)
	if wire.CodeOf(err) == wire.CodeDeadline {
		return err
	} else if err != nil { // it is on its way out
		return do()
	}
	defer keeper.Close()
	call := func(method string) error {
		ctx, cancel := context.WithTimeout(ctx, pauseWait)
		defer cancel()
		return keeper.Call(ctx, method, nil, nil)
	}
	if err := call(box.MethodPause); err != nil {
		return wire.Errorf(api.CodeUnavailable, "cannot pause sandbox %s (%v); run berth sandbox stop %[1]s, and try again", r.Name, err)
	}
	err = do()
	_ = call(box.MethodResume) // the connection's end does the same, a moment later
	return err
}
