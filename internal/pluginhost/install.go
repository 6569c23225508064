package pluginhost

// Installing a plugin. What the owner approves is a private copy, an offer, so that
// the source cannot change between the question and the answer.

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/pluginpack"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const offerLife, manifestTimeout = time.Hour, 30 * time.Second

// printManifest prints a NUL and then the value of a module, so that what the module itself prints can be told apart.
const printManifest = `try {
	const module = await import(%s);
	const value = module.default?.__esModule ? module.default.default ?? module.default : module.default ?? module;
	process.stdout.write("\0" + JSON.stringify(await value), () => process.exit(0));
} catch (error) {
	process.stderr.write(String(error), () => process.exit(1));
}`

// An offer is a fetched and validated package.
type offer struct {
	pluginpack.Package
	source, scratch string
	manifest        plugin.Manifest
	replaces        *Record       // as it was when the owner was asked
	taken           chan struct{} // closes when an install has it
}

type installer struct {
	*Service
	keeping sync.WaitGroup

	lock   sync.Mutex
	offers map[string]*offer
}

func (h *Service) installFeature() feature {
	in := &installer{Service: h, offers: map[string]*offer{}}
	return feature{close: in.keeping.Wait, bind: func(t *dispatch.Table) {
		dispatch.Bind(t, api.PluginInspect, in.inspect)
		dispatch.Bind(t, api.PluginInstall, in.install)
		dispatch.Mask(t, api.PluginInstall, func(p api.PluginInstallParams) (api.PluginInstallParams, error) {
			p.Env, p.Offer = nil, "" // a retry has others
			return p, nil
		})
	}}
}

func (in *installer) inspect(ctx context.Context, p api.PluginInspectParams) (api.PluginOffer, error) {
	o, err := in.fetchPackage(ctx, p.Source, p.Env)
	if err != nil {
		return api.PluginOffer{}, err
	}
	m := o.manifest
	shown := api.PluginOffer{
		ID: m.ID, Version: m.Version, DisplayName: m.DisplayName, Manifest: plugin.JSON(m),
		Capabilities: orNone(m.Capabilities), Added: orNone(m.Capabilities), Borrowed: orNone(o.Borrowed),
	}
	if s, _ := in.find(m.ID); s != nil {
		o.replaces = s.Record()
		shown.Added = slices.DeleteFunc(shown.Added, func(c string) bool { return slices.Contains(o.replaces.Manifest.Capabilities, c) })
		shown.Borrowed = slices.DeleteFunc(shown.Borrowed, func(dir string) bool { return slices.Contains(o.replaces.Borrowed, dir) })
		shown.Replaces = new(api.Plugin)
		*shown.Replaces, err = in.describe(s)
	}
	if err == nil {
		shown.Offer, err = in.keep(o, dispatch.From(ctx).Peer)
	}
	if err != nil {
		discard(o.scratch)
	}
	return shown, err
}

// keep holds an offer until an install takes it, or else deletes it.
func (in *installer) keep(o *offer, peer *wire.Peer) (string, error) {
	in.lock.Lock()
	defer in.lock.Unlock()
	if len(in.offers) >= api.MaxPluginOffers {
		return "", wire.Errorf(wire.CodeLimit, "%d installs wait for an answer, which is the limit; finish one", api.MaxPluginOffers)
	}
	var left <-chan struct{}
	if peer != nil {
		left = peer.Done()
	}
	id := rand.Text()
	in.offers[id], o.taken = o, make(chan struct{})
	in.keeping.Go(func() {
		select {
		case <-o.taken:
		case <-left:
		case <-in.ctx.Done():
		case <-time.After(offerLife):
		}
		if in.take(id) != nil {
			discard(o.scratch)
		}
	})
	return id, nil
}

func (in *installer) take(id string) *offer {
	in.lock.Lock()
	defer in.lock.Unlock()
	o := in.offers[id]
	if o != nil {
		delete(in.offers, id)
		close(o.taken)
	}
	return o
}

func (in *installer) install(ctx context.Context, p api.PluginInstallParams) (_ api.Plugin, err error) {
	var o *offer
	if p.Offer == "" {
		o, err = in.fetchPackage(ctx, p.Source, p.Env)
	} else if o = in.take(p.Offer); o == nil {
		err = wire.Errorf(api.CodeNotFound, "the copy that was inspected is gone, so nothing was installed; try again")
	}
	if err != nil {
		return api.Plugin{}, err
	}
	defer discard(o.scratch)
	return in.admit(ctx, o.Dir, o.manifest, func(before, r *Record) error {
		if p.Offer != "" && !sameFooting(before, o.replaces) {
			return wire.Errorf(api.CodeConflict, "the plugin %s changed since this package was inspected, so nothing was installed; try again", r.ID)
		}
		r.Source, r.Borrowed, r.Trusted = o.source, o.Borrowed, p.Trusted
		return nil
	})
}

// sameFooting reports whether an answer that was given for one record holds for another.
func sameFooting(a, b *Record) bool {
	return a == b || a != nil && b != nil && a.Package == b.Package && a.Trusted == b.Trusted
}

// fetchPackage returns an offer, whose scratch folder the caller discards.
func (h *Service) fetchPackage(ctx context.Context, source string, env map[string]string) (_ *offer, err error) {
	r := pluginpack.Request{Source: source, Avoid: h.Home.Dir, Env: environ.List[string](env)}
	if len(env) == 0 {
		r.Env = os.Environ()
	}
	if r.Scratch, err = h.stage(); err != nil {
		return nil, err
	}
	o := &offer{source: source, scratch: r.Scratch}
	if o.Package, err = pluginpack.Fetch(ctx, r); err == nil {
		o.manifest, err = h.readManifest(ctx, o.Package)
	}
	if err != nil {
		discard(o.scratch)
		return nil, err
	}
	return o, nil
}

func (h *Service) readManifest(ctx context.Context, p pluginpack.Package) (m plugin.Manifest, err error) {
	var text json.RawMessage
	if manifest.IsScript(p.Manifest) {
		text, err = h.evaluate(ctx, p)
	} else {
		err = manifest.ReadJSON(os.DirFS(p.Dir), p.Manifest, &text)
	}
	if err != nil {
		return m, err
	}
	if m, err = manifest.Parse(p.Manifest, text); err != nil {
		return m, err
	}
	return m, manifest.CheckFiles(os.DirFS(p.Dir), p.Manifest, m)
}

// evaluate returns a JavaScript manifest's value as JSON. It runs in a sandbox, also for a plugin that is to be trusted.
func (h *Service) evaluate(ctx context.Context, p pluginpack.Package) ([]byte, error) {
	node, err := findNode()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Manifest, err)
	}
	script := fmt.Sprintf(printManifest, plugin.JSON(confinedPackage+"/"+p.Manifest))
	out, err := h.runConfined(ctx, p.Dir, []string{node, "--input-type=module", "-e", script}, manifestTimeout, api.MaxPluginManifest)
	start := bytes.LastIndexByte(out, 0)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case wire.CodeOf(err) == api.CodeUnsupported:
		return nil, wire.Errorf(api.CodeUnsupported, "%s runs only in a sandbox, so here the package needs its manifest as JSON: %v", p.Manifest, err)
	case err != nil:
		return nil, wire.Errorf(wire.CodeInvalidArgument, "cannot evaluate %s, in a sandbox with only its package: %v", p.Manifest, err)
	case start < 0:
		return nil, wire.Errorf(wire.CodeInvalidArgument, "%s exited before it had exported a manifest", p.Manifest)
	}
	return out[start+1:], nil
}
