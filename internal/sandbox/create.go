package sandbox

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	maxSandboxes = 2000
	// workspace is the working folder of a sandbox that has none of the host's.
	workspace = "/workspace"
)

// Create implements sandbox.create.
func (s *Service) Create(ctx context.Context, p api.SandboxCreateParams) (api.Sandbox, error) {
	peer := dispatch.From(ctx).Peer
	if p.Ephemeral && peer == nil {
		return api.Sandbox{}, wire.Errorf(wire.CodeInvalidArgument, "an ephemeral sandbox lasts as long as its connection; ask over the socket or a WebSocket")
	}
	inherit, err := s.sessions.Inherited(ctx, p.Inherit)
	if err != nil {
		return api.Sandbox{}, err
	}
	env := environ.Map(inherit.Env)
	r, err := s.design(p, env, "")
	if err == nil {
		err = s.build(ctx, &r, p.From, env)
	}
	if err != nil {
		return api.Sandbox{}, err
	}
	if r.Ephemeral {
		s.reaper.tie(r, peer)
	}
	return s.view(r), nil
}

// design works out what a new sandbox is given, and changes nothing. env is its
// creator's environment, and command the path of what it is for, if that is known.
func (s *Service) design(p api.SandboxCreateParams, env map[string]string, command string) (r record, err error) {
	cfg, err := config.Load(s.home.Config)
	if err != nil {
		return r, err
	}
	o := cfg.Sandbox.Under(p.SandboxOptions, env["HOME"])
	if p.Empty {
		o.Mounts = p.Mounts
	}
	if err := o.Validate(); err != nil {
		return r, err
	}
	if o.Net == api.NetHost && len(p.Allow) > 0 {
		return r, wire.Errorf(wire.CodeInvalidArgument, "--net host reaches every host, so --allow would restrict nothing; give one or the other")
	}
	r.Sandbox = api.Sandbox{
		Name: p.Name, Cow: *o.Cow && p.Dir != "", Empty: p.Empty, Ephemeral: p.Ephemeral, Net: cmp.Or(o.Net, api.NetProxy),
		Secrets: distinct(o.Secrets), MailTo: distinct(o.MailTo), Tools: distinct(o.Tools), Limits: o.SandboxLimit, ExpiresAt: p.ExpiresAt.UTC(),
	}
	for _, rule := range o.Allow {
		if rule, err = proxy.Normalize(rule); err != nil {
			return r, err
		}
		r.Allow = distinct(append(r.Allow, rule))
	}
	if _, err := s.secretValues(r); err != nil {
		return r, err
	}

	writable, err := s.writable()
	if err != nil {
		return r, err
	}
	view := exposure.New(s.home, env)
	view.Distrust(writable)
	r.Home, r.Dir = view.Home(), workspace
	if p.Dir != "" {
		if r.Source, err = view.Work(p.Dir, !r.Cow); err != nil {
			return r, err
		}
		r.Dir = r.Source
	}
	for _, m := range o.Mounts {
		if err := view.Mount(m); err != nil {
			return r, err
		}
	}
	if !p.Empty {
		view.System(r.Net == api.NetHost)
		view.Toolchains(command)
		r.Env = allowed(env)
		r.Env["PATH"] = view.Path()
		r.Variables = slices.Sorted(maps.Keys(r.Env))
	}
	r.Mounts, r.Links = view.Mounts(), view.Links()
	return r, nil
}

func distinct(list []string) (kept []string) {
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// build makes the sandbox that design described.
func (s *Service) build(ctx context.Context, r *record, template string, env map[string]string) error {
	r.pin(s.pins(r.MailTo))
	err := s.make(ctx, r, func(r *record) error {
		if err := s.fillLayers(ctx, r, template); err != nil {
			return err
		}
		if r.Empty { // which a template can decide
			r.Env, r.Variables = nil, nil
			r.Mounts = slices.DeleteFunc(r.Mounts, exposure.Implied)
		}
		return s.fillGit(ctx, r, env)
	})
	if err == nil {
		s.keepObjects(*r)
	}
	return err
}

// make gives r its id, name and folder, lets fill put its files there, starts
// it and commits it, as the result of ctx's call. Until then it is hidden, and a failure or a crash undoes it all.
func (s *Service) make(ctx context.Context, r *record, fill func(*record) error) (err error) {
	r.ID, r.Status, r.PID, r.CreatedAt = uuid.NewString(), api.Running, nil, store.Now()
	if err := s.db.Write(func(tx *store.Tx) error { return r.reserve(tx) }); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			warn("undo", *r, s.destroy(*r))
		}
	}()
	if err := makeFolders(s.dir(r.ID)); err != nil {
		return err
	}
	if err := fill(r); err != nil {
		return err
	}
	if err := s.start(ctx, *r); err != nil {
		return err
	}
	err = s.db.Write(func(tx *store.Tx) error {
		return errors.Join(r.save(tx, false), s.finish(ctx, tx, *r), s.announce(tx, api.EventSandboxCreated, *r))
	})
	if made := *r; err == nil {
		s.work.Go(func() { s.follow(made) })
	}
	return err
}

// reserve stores r hidden. A name that berth chose gives way to one that is taken.
func (r *record) reserve(tx *store.Tx) error {
	if count, _, err := store.One(tx, store.Value[int], "SELECT count(*) FROM sandboxes"); err != nil {
		return err
	} else if count >= maxSandboxes {
		return wire.Errorf(wire.CodeLimit, "there are %d sandboxes, which is the limit; remove some, with berth prune or berth sandbox rm", maxSandboxes)
	}
	if r.Ephemeral {
		if err := checkEphemeralRoom(tx); err != nil {
			return err
		}
	}
	names := []string{r.Name}
	if r.Name == "" || r.Session != "" {
		base := cmp.Or(r.Name, "box")
		names = []string{base, base[:min(len(base), api.MaxName-5)] + "-" + r.ID[:4], r.ID}
	}
	for _, name := range names {
		if others, err := selectRecords(tx, "WHERE name = ?", name); err != nil {
			return err
		} else if len(others) > 0 {
			continue
		}
		if r.Name = name; r.Session != "" {
			return errors.Join(r.save(tx, true), join(tx, r.Session, r.ID))
		}
		return r.save(tx, true)
	}
	return wire.Errorf(api.CodeNameTaken, "there is a sandbox %s already; choose another name, or remove it with berth sandbox rm %[1]s", r.Name)
}

// makeFolders makes a sandbox's folder in the home, with no files in it yet.
func makeFolders(dir box.Dir) error {
	return errors.Join(os.MkdirAll(string(dir), 0o700), os.Mkdir(dir.Layer(), 0o755), os.Mkdir(dir.Gate(), 0o755))
}
