package provider

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// drainWait is how long a lease's end waits for the calls that use it, unless told to cancel them.
const drainWait = 10 * time.Second

// mark stands for a company or an environment in a name.
func mark(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }

func unique() string { return strings.ToLower(rand.Text()[:12]) }

// create makes a sandbox that is named KIND-COMPANY-RANDOM.
func (p *provider) create(ctx context.Context, kind string, env plugin.Environment, s settings, expiry time.Time) (api.Sandbox, error) {
	if env.CompanyID == "" && kind != "probe" {
		return api.Sandbox{}, invalid("companyId is missing, and a lease belongs to a company")
	}
	if err := p.checkTemplate(ctx, env, s.Template); err != nil {
		return api.Sandbox{}, err
	}
	return client.Do(ctx, p.client, api.SandboxCreate, api.SandboxCreateParams{
		Name: kind + "-" + mark(env.CompanyID) + "-" + unique(), From: s.Template, ExpiresAt: expiry,
		SandboxOptions: s.options(), Inherit: inherited(),
	})
}

// owned refuses an id that is not one of a company's leases. The user's own sandboxes are not found.
func owned(company, id string) error {
	parts := strings.Split(id, "-")
	if len(parts) != 3 || parts[0] != "lease" && parts[0] != "setup" || len(parts[1]) != len(mark("")) {
		return errNoLease(id)
	} else if parts[1] != mark(company) {
		return plugin.Errorf(plugin.CodeScopeDenied, "lease %.80q belongs to another company", id)
	}
	return nil
}

func errNoLease(id string) error {
	return wire.Errorf(api.CodeNotFound, "there is no lease %.80q; acquire a new one", id)
}

// find returns the sandbox of a company's lease.
func (p *provider) find(ctx context.Context, company, id string) (api.Sandbox, error) {
	if err := owned(company, id); err != nil {
		return api.Sandbox{}, err
	}
	box, err := client.Do(ctx, p.client, api.SandboxShow, api.SandboxTarget{Sandbox: id})
	if notFound(err) {
		err = errNoLease(id)
	}
	return box, err
}

// A use is some work on a running lease. Its context ends when the lease does.
type use struct {
	ctx  context.Context
	box  api.Sandbox
	done func()
}

// use begins work on a lease. Unless it fails, the caller calls done.
func (p *provider) use(ctx context.Context, company, id string, kind workKind) (u use, err error) {
	if u.ctx, u.done, err = p.work.begin(ctx, id, kind); err != nil {
		return u, err
	}
	switch u.box, err = p.find(u.ctx, company, id); {
	case err != nil:
	case u.box.Expired():
		err = wire.Errorf(api.CodeConflict, "lease %s expired at %s; acquire a new one", id, timestamp(u.box.ExpiresAt))
	case u.box.Status != api.Running:
		err = wire.Errorf(api.CodeConflict, "lease %s is stopped; resume it first", id)
	}
	if err != nil {
		u.done()
	}
	return u, err
}

// workspace returns a sandbox's working folder. Paperclip empties that, so it is clear of all the host's folders.
func workspace(box api.Sandbox) string {
	if slices.ContainsFunc(box.Mounts, func(m api.Mount) bool { return subpath.Within(m.Path, box.Dir) || subpath.Within(box.Dir, m.Path) }) {
		return "/" + box.Name
	}
	return box.Dir
}

// makeWorkspace also starts a sandbox that is stopped.
func (p *provider) makeWorkspace(ctx context.Context, box api.Sandbox) error {
	_, err := client.Do(ctx, p.client, api.SandboxMkdir, api.MkdirParams{FileTarget: api.FileTarget{Sandbox: box.ID, Path: workspace(box)}})
	return err
}

func leaseOf(box api.Sandbox) plugin.Lease {
	return plugin.Lease{ProviderLeaseID: &box.Name, ExpiresAt: timestamp(box.ExpiresAt), Metadata: plugin.Object{
		"remoteCwd": workspace(box), "shellCommand": "sh", "sandboxId": box.ID,
	}}
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// parseExpiry reads a time that is still to come, or none.
func parseExpiry(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil || !t.After(time.Now()) {
		return t, invalid("%s must be a time in the future, like %s, not %.80q", field, timestamp(time.Now().Add(time.Hour)), text)
	}
	return t.Truncate(time.Millisecond), nil
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func (p *provider) acquire(ctx context.Context, _ *plugin.Host, a plugin.AcquireLeaseParams) (lease plugin.Lease, err error) {
	s, err := parse(a.Config)
	if err != nil {
		return lease, err
	}
	expiry, err := parseExpiry("requestedExpiresAt", a.RequestedExpiresAt)
	if err != nil {
		return lease, err
	}
	box, err := p.create(ctx, "lease", a.Environment, s, expiry)
	if err != nil {
		return lease, err
	}
	if workspace(box) != box.Dir {
		if err := p.makeWorkspace(ctx, box); err != nil {
			_ = p.remove(ctx, box) // the first error says more
			return lease, err
		}
	}
	return leaseOf(box), nil
}

func (p *provider) resume(ctx context.Context, _ *plugin.Host, r plugin.ResumeLeaseParams) (plugin.Lease, error) {
	gone := plugin.Lease{Metadata: plugin.Object{"expired": true}}
	box, err := p.find(ctx, r.CompanyID, r.ProviderLeaseID)
	switch {
	case notFound(err):
		return gone, nil
	case err != nil:
		return gone, err
	case box.Expired():
		return gone, p.end(ctx, box, 0, p.remove)
	}
	return leaseOf(box), p.makeWorkspace(ctx, box)
}

func (p *provider) realize(ctx context.Context, _ *plugin.Host, r plugin.RealizeWorkspaceParams) (result plugin.RealizeWorkspaceResult, err error) {
	u, err := p.use(ctx, r.CompanyID, text(r.Lease.ProviderLeaseID), call)
	if err != nil {
		return result, err
	}
	defer u.done()
	return plugin.RealizeWorkspaceResult{Cwd: workspace(u.box), Metadata: leaseOf(u.box).Metadata}, p.makeWorkspace(u.ctx, u.box)
}

// release reads only the one key, so that a config which has gone bad keeps no sandbox running.
func (p *provider) release(ctx context.Context, _ *plugin.Host, e plugin.EndLeaseParams) (*plugin.LeaseReceipt, error) {
	keep, _ := e.Config["reuseLease"].(bool)
	return p.endLease(ctx, e, keep)
}

func (p *provider) destroy(ctx context.Context, _ *plugin.Host, e plugin.EndLeaseParams) (*plugin.LeaseReceipt, error) {
	return p.endLease(ctx, e, false)
}

func (p *provider) endLease(ctx context.Context, e plugin.EndLeaseParams, keep bool) (*plugin.LeaseReceipt, error) {
	receipt := &plugin.LeaseReceipt{ProviderLeaseID: text(e.ProviderLeaseID), State: "destroyed"}
	if receipt.ProviderLeaseID == "" {
		return nil, nil
	}
	box, err := p.find(ctx, e.CompanyID, receipt.ProviderLeaseID)
	if notFound(err) {
		return receipt, nil
	} else if err != nil {
		return nil, err
	}
	patience, finish := drainWait, p.remove
	if e.CancelActiveWork {
		patience = 0
	}
	if keep && !box.Expired() {
		receipt.State, finish = "stopped", p.stop
	}
	return receipt, p.end(ctx, box, patience, finish)
}

// end ends this worker's work on a lease, and lets none begin until finish has returned.
func (p *provider) end(ctx context.Context, box api.Sandbox, patience time.Duration, finish func(context.Context, api.Sandbox) error) error {
	defer p.work.end(box.Name, patience)()
	return finish(ctx, box)
}

func (p *provider) stop(ctx context.Context, box api.Sandbox) error {
	_, err := client.Do(ctx, p.client, api.SandboxStop, api.SandboxStopParams{Sandbox: box.ID, GraceMs: new(int64(0))})
	return err
}

// remove deletes a sandbox. Its sessions go first, so that a failure leaves the way to them.
func (p *provider) remove(ctx context.Context, box api.Sandbox) error {
	sessions, err := client.Do(ctx, p.client, api.SessionList, api.ListParams{All: true})
	for _, session := range sessions {
		if session.SandboxID == box.ID && err == nil {
			err = p.removeSession(ctx, session.ID)
		}
	}
	if err == nil {
		_, err = client.Do(ctx, p.client, api.SandboxRemove, api.SandboxRemoveParams{Sandbox: box.ID, Force: true})
	}
	if notFound(err) {
		return nil
	}
	return err
}

func (p *provider) removeSession(ctx context.Context, id string) error {
	err := p.kill(ctx, id)
	if err == nil {
		_, err = client.Do(ctx, p.client, api.SessionRemove, api.RemoveParams{Session: id, Force: true})
	}
	if notFound(err) {
		return nil
	}
	return err
}

// kill ends a session at once, if it runs.
func (p *provider) kill(ctx context.Context, id string) error {
	_, err := client.Do(ctx, p.client, api.SessionStop, api.StopParams{Session: id, Signal: "KILL"})
	if code := wire.CodeOf(err); code == api.CodeSessionEnded || code == api.CodeSessionLost {
		return nil
	}
	return err
}
