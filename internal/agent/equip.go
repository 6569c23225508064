package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/wire"
)

// A kit is what one kind of agent needs in a sandbox.
type kit struct {
	// hosts are its vendor's, and urls are where its user has pointed it.
	hosts, urls []string
	// keys are the variables that hold a credential, of which it needs one unless it is keyless.
	keys    []string
	keyless bool
	// login is where, in its HOME, it keeps a sign-in. The host's is never read.
	login string
	// hint says how to come by a credential.
	hint string
	// passes reports whether it gets a variable of the caller's.
	passes func(name string) bool
	files  []setting
}

// A guest is an agent that is about to start in a sandbox.
type guest struct {
	command
	host map[string]string // the caller's variables
	env  map[string]string // its own
	// from are the host's folders that its own stands for, and folders are its own.
	from, folders []string
	private       bool // its folder is none of the host's
	terminal      bool
	writable      []string // the host's paths that some sandbox can write
}

// variable returns what the agent will have in a variable that is passed on.
func (g guest) variable(name string) string { return cmp.Or(g.env[name], g.host[name]) }

// equippedFile marks, in its folder, a session that got a kit, since --agent none is not stored.
const equippedFile = "equipped"

// equip gives a known agent in a sandbox its hosts, settings and credential,
// with or without its terminal interface. A session that was created from
// inside keeps what its creator had, and brings the sandbox nothing.
func (s *Service) equip(ctx context.Context, l *session.Launch) error {
	kind, mark := cmp.Or(l.Session.Agent, filepath.Base(l.Argv[0])), filepath.Join(l.Dir, equippedFile)
	driver, fromInside := drivers[kind], l.HostEnv[box.SocketVariable] != ""
	if _, unmarked := os.Stat(mark); driver == nil || !fromInside && (l.Params == nil && unmarked != nil || l.Params != nil && l.Params.Agent == api.AgentNone) {
		return nil
	}
	sandbox, err := s.sandboxes.Describe(l.Session.SandboxID)
	if err != nil {
		return err
	}
	g := guest{host: l.HostEnv, env: l.Env, folders: []string{sandbox.Dir, l.Session.Cwd}, terminal: l.Session.Agent != "" && !l.Session.Headless}
	if g.command, _ = driver.parse(l.Argv); l.Params != nil && l.Params.In == "" {
		g.from = []string{l.Params.Cwd} // which a worktree has replaced
	}
	g.from = append(g.from, sandbox.Dir)
	g.private = !slices.ContainsFunc(sandbox.Mounts, func(m api.Mount) bool { return within(m.Path, sandbox.Dir) })
	if fromInside { // the caller's variables have had those of config.toml added
		g.host = inherited(l.Params)
	}
	if g.writable, err = s.sandboxes.WritableFolders(); err != nil {
		return err
	}
	k := driver.kit(g)
	variables, err := s.passVariables(k, g, !fromInside)
	if err == nil && (!fromInside || k.hasKey(g.env)) {
		err = os.WriteFile(mark, nil, 0o600)
	}
	if err != nil || fromInside {
		return err
	}

	in := &inside{sandboxes: s.sandboxes, id: sandbox.ID}
	defer in.close()
	ctx, cancel := context.WithTimeout(ctx, helperWait)
	defer cancel()
	if !k.keyless && !k.hasKey(g.env) && !exists(ctx, in, filepath.Join(sandbox.Home, k.login)) {
		return wire.Errorf(api.CodeStartFailed, "%s has no credential for its sandbox, and berth never copies a sign-in: set %s, or store it with berth secret set %s%s",
			kind, strings.Join(k.keys, " or "), k.keys[0], k.hint)
	}
	var rules, sources []string
	if l.Params != nil { // a restart does not undo the owner's deny
		if sources, err = g.copySettings(ctx, in, sandbox, k.files); err != nil {
			return fmt.Errorf("give %s its settings: %w", kind, err)
		}
		if sandbox.Net != api.NetHost {
			rules = k.rules()
		}
	}
	return s.sandboxes.Give(ctx, sandbox.ID, rules, variables, sources)
}

// inherited returns the variables that a new session's caller hands down. p may be nil.
func inherited(p *api.RunParams) map[string]string {
	if p == nil || p.Inherit == nil {
		return map[string]string{}
	}
	return environ.Map(p.Inherit.Env)
}

func (k kit) hasKey(env map[string]string) bool {
	return slices.ContainsFunc(k.keys, func(name string) bool { return env[name] != "" })
}

// passVariables adds to the guest's variables, and returns the names that it
// added. A credential that the user chose for the sandbox comes first, then the
// caller's, then a stored one.
func (s *Service) passVariables(k kit, g guest, secrets bool) (added []string, err error) {
	chosen := k.hasKey(g.env)
	for _, name := range slices.Sorted(maps.Keys(g.host)) {
		if _, set := g.env[name]; !set && g.host[name] != "" && (k.passes(name) || !chosen && slices.Contains(k.keys, name)) {
			g.env[name], added = g.host[name], append(added, name)
		}
	}
	for _, name := range k.keys {
		if !secrets || k.hasKey(g.env) {
			break
		}
		value, found, err := s.sandboxes.Secret(name)
		if err != nil {
			return nil, err
		} else if found {
			g.env[name], added = value, append(added, name)
		}
	}
	return added, nil
}

// rules returns the network rules for the kit's hosts and URLs.
func (k kit) rules() []string {
	rules := slices.Clone(k.hosts)
	for _, text := range k.urls {
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Host, "*") {
			continue // the agent will say what is wrong with it
		}
		name := u.Hostname()
		if name == "localhost" {
			name = "127.0.0.1"
		}
		port := "443"
		if u.Scheme == "http" {
			port = "80"
		}
		if !slices.Contains(k.hosts, u.Host) {
			rules = append(rules, net.JoinHostPort(name, cmp.Or(u.Port(), port)))
		}
	}
	return rules
}
