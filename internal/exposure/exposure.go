// Package exposure decides which of the host's files a sandbox sees. It shows
// each at its real path, and never shows the state folder or a whole home.
package exposure

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/wire"
)

// The reasons for a mount.
const (
	WhySystem    = "system"
	WhyToolchain = "toolchain"
	WhyCommand   = "command"
	WhyWork      = "working folder"
	WhyMount     = "mount"
)

// Implied reports whether berth chose a mount, and not the user.
func Implied(m api.Mount) bool {
	return m.Why == WhySystem || m.Why == WhyToolchain || m.Why == WhyCommand
}

var systemFolders = strings.Fields("/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix/store /gnu/store /var/cache/fontconfig")

// A View is what one sandbox is to see. Give it the working folder and the user's mounts first.
type View struct {
	env       map[string]string
	state     string   // BERTH_HOME
	config    string   // config.toml
	homes     []string // all that could be meant by the user's home
	untrusted []string // the folders whose links a sandbox may have planted
	mounts    []api.Mount
	links     map[string]string
	seen      map[string]bool // the folders of programs that have been gone through
}

// New returns a view with nothing in it, for a user with an environment.
func New(h home.Home, env map[string]string) *View {
	v := &View{env: env, state: real(h.Dir), config: real(h.Config), links: map[string]string{}, seen: map[string]bool{}}
	homes := []string{env["HOME"], os.Getenv("HOME")}
	if u, err := user.Current(); err == nil {
		homes = append(homes, u.HomeDir)
	}
	for _, dir := range homes {
		if filepath.IsAbs(dir) && real(dir) != "/" {
			v.homes = append(v.homes, real(dir))
		}
	}
	return v
}

// real returns a path without links, as far as it exists.
func real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(real(parent), filepath.Base(path))
	}
	return path
}

func isSystem(path string) bool {
	return subpath.Within(path, systemFolders...)
}

// Hidden returns the private folders that would show through a system folder.
func Hidden(h home.Home, userHome string) (dirs []string) {
	v := New(h, map[string]string{"HOME": userHome})
	for _, dir := range append(v.homes, v.state) {
		// Some accounts have a system folder itself for a home.
		if isSystem(dir) && !slices.Contains(systemFolders, dir) && !isBin(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Distrust names folders that other sandboxes can write. No link there may lead a mount out of them.
func (v *View) Distrust(dirs []string) { v.untrusted = append(v.untrusted, dirs...) }

// Home returns the path of the sandbox's own HOME. It is the real one's where
// that can be, since toolchains find their parts by it.
func (v *View) Home() string {
	dir := v.env["HOME"]
	if !filepath.IsAbs(dir) || real(dir) == "/" || isSystem(real(dir)) {
		return "/home/berth"
	}
	v.keepLinks(dir)
	return real(dir)
}

// Check returns why a path, which has no links in it, may not be shown.
func (v *View) Check(path string, writable bool) error {
	refuse := func(format string, args ...any) error {
		return wire.Errorf(api.CodeForbidden, "a sandbox cannot be given %q: "+format, append([]any{path}, args...)...)
	}
	worktrees := filepath.Join(v.state, "worktrees")
	switch i := slices.IndexFunc(v.homes, func(dir string) bool { return subpath.Within(dir, path) }); {
	case i >= 0:
		return refuse("that would expose the whole home folder, %s; use a folder inside it", v.homes[i])
	case subpath.Within(v.state, path), subpath.Within(path, v.state) && (!subpath.Within(path, worktrees) || path == worktrees):
		return refuse("that would expose BERTH_HOME, %s; use another folder", v.state)
	case writable && subpath.Within(v.config, path):
		return refuse("it could then change %s; mount it read-only", v.config)
	case subpath.Within(path, "/proc"), subpath.Within(path, "/sys"), subpath.Within(path, "/dev") && !subpath.Within(filepath.Dir(path), "/dev/shm"), subpath.Within(path, box.Own):
		return refuse("a sandbox has its own")
	}
	return nil
}

// Work adds the working folder, and returns its real path.
func (v *View) Work(dir string, writable bool) (string, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return "", wire.Errorf(wire.CodeInvalidArgument, "%q is not a folder; choose one for the sandbox to work in", dir)
	}
	return v.grant(api.Mount{Path: dir, Writable: writable, Why: WhyWork})
}

// Mount adds what the user asked for.
func (v *View) Mount(m api.Mount) error {
	m.Why = WhyMount
	_, err := v.grant(m)
	return err
}

func (v *View) grant(m api.Mount) (path string, err error) {
	if path, err = filepath.EvalSymlinks(m.Path); errors.Is(err, fs.ErrNotExist) {
		return "", wire.Errorf(api.CodeNotFound, "the sandbox's %s %q does not exist; create it, or choose another", m.Why, m.Path)
	} else if err != nil {
		return "", wire.Errorf(wire.CodeInvalidArgument, "cannot use the sandbox's %s: %v", m.Why, err)
	}
	for link, to := range linksOn(m.Path) {
		if slices.ContainsFunc(v.untrusted, func(dir string) bool { return subpath.Within(link, dir) && !subpath.Within(path, dir) }) {
			return "", wire.Errorf(api.CodeForbidden, "%q is a link to %q, in a folder that a sandbox can write; if you do mean %q, name that", link, to, path)
		}
	}
	if m.Writable {
		v.untrusted = append(v.untrusted, path)
	}
	// A copy is written back by apply, so it counts as writable.
	if err := v.Check(path, m.Writable || m.Why == WhyWork); err != nil {
		return "", err
	}
	v.keepLinks(m.Path)
	m.Path = path
	switch i := slices.IndexFunc(v.mounts, func(other api.Mount) bool { return other.Path == path }); {
	case i < 0:
		v.mounts = append(v.mounts, m)
	case v.mounts[i].Why == WhyWork:
		return "", wire.Errorf(wire.CodeInvalidArgument, "%q is the working folder already; leave out its --mount", path)
	default:
		v.mounts[i] = m // the later one wins, so a flag overrides config.toml
	}
	return path, nil
}

// System adds the system's folders. With the host's network, names must resolve as they do there.
func (v *View) System(hostNet bool) {
	paths := slices.Clone(systemFolders)
	if resolver := real("/etc/resolv.conf"); hostNet && !isSystem(resolver) {
		paths = append(paths, resolver)
	}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil && !slices.ContainsFunc(v.mounts, func(m api.Mount) bool { return subpath.Within(path, m.Path) }) {
			v.mounts = append(v.mounts, api.Mount{Path: path, Why: WhySystem})
		}
	}
}

// shows reports whether a path is in the view already.
func (v *View) shows(path string) bool {
	hidden := isSystem(path) && slices.ContainsFunc(v.homes, func(dir string) bool { return subpath.Within(path, dir) })
	return slices.ContainsFunc(v.mounts, func(m api.Mount) bool { return subpath.Within(path, m.Path) && (m.Why != WhySystem || !hidden) })
}

// keepLinks notes the links on the way to a path, so that it leads to the same place inside.
func (v *View) keepLinks(path string) { maps.Copy(v.links, linksOn(path)) }

// linksOn returns the links on the way to a path, with what each says.
func linksOn(path string) map[string]string {
	links := map[string]string{}
	at, rest := "/", strings.Split(path, "/")
	for hops := 0; len(rest) > 0 && hops < 40; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		to, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		hops++
		if links[next] = to; filepath.IsAbs(to) {
			at = "/"
		}
		rest = append(strings.Split(to, "/"), rest...)
	}
	return links
}

// Mounts returns the mounts, each folder before those inside it.
func (v *View) Mounts() []api.Mount {
	return slices.SortedStableFunc(slices.Values(v.mounts), func(a, b api.Mount) int { return cmp.Compare(a.Path, b.Path) })
}

// Links returns the links that no mount shows, by path.
func (v *View) Links() map[string]string {
	links := map[string]string{}
	for path, to := range v.links {
		if !v.shows(path) {
			links[path] = to
		}
	}
	return links
}
