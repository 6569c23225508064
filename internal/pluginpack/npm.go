package pluginpack

// Running npm. It never runs in a package's folder, whose .npmrc and scripts it would obey.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/program"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	npmTimeout   = 5 * time.Minute
	namePattern  = `(@\w[\w.~-]*/)?\w[\w.~-]*`
	rangePattern = `([\w^~<>=*][\w^~<>=*|.+ -]*)?` // or a tag; never a path, a URL or a repository
)

var (
	packageName  = whole(namePattern)
	registrySpec = whole(namePattern + `(@(npm:` + namePattern + `@?)?` + rangePattern + `)?`)
)

func whole(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^" + pattern + "$") })
}

// inRegistry reports whether npm takes spec for a package in a registry.
func inRegistry(spec string) bool {
	ext := strings.ToLower(filepath.Ext(spec))
	return registrySpec().MatchString(spec) && ext != ".tgz" && ext != ".tar" && ext != ".gz"
}

// An npmPackage is a package.json.
type npmPackage struct {
	Name, Type                                           string
	Dependencies, OptionalDependencies, PeerDependencies map[string]string
	PeerDependenciesMeta                                 map[string]struct{ Optional bool }
}

func readPackage(dir string) (p npmPackage, err error) {
	if err = manifest.ReadJSON(os.DirFS(dir), "package.json", &p); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return p, err
}

// needs returns the packages that p cannot run without. The console has React for a plugin's pages.
func (p npmPackage) needs() []string {
	names := slices.Sorted(maps.Keys(p.Dependencies))
	for name := range p.PeerDependencies {
		if !p.PeerDependenciesMeta[name].Optional && name != "react" && name != "react-dom" {
			names = append(names, name)
		}
	}
	return names
}

// pack downloads a package's tarball, and returns its path.
func (r Request) pack(ctx context.Context, spec string) (string, error) {
	if !inRegistry(spec) {
		return "", invalid("%.200q is not a package in a registry; write npm:NAME or npm:NAME@VERSION", spec)
	}
	dir, err := r.npm(ctx, plugin.Object{}, "pack", "--pack-destination=.", "--", spec)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".tgz" {
			return filepath.Join(dir, e.Name()), nil
		}
	}
	return "", cmp.Or(err, errors.New("npm pack wrote no tarball"))
}

// complete installs the dependencies that a package does not bring.
func (r Request) complete(ctx context.Context, dir string) error {
	p, err := readPackage(dir)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(r.Scratch)
	if err != nil {
		return err
	}
	defer root.Close()
	lacks := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, modules, name))
		return err != nil
	}
	required, optional := map[string]string{}, map[string]string{}
	for _, name := range slices.DeleteFunc(p.needs(), func(name string) bool { return !lacks(name) }) {
		required[name] = cmp.Or(p.Dependencies[name], p.PeerDependencies[name], "*")
		if !packageName().MatchString(name) || !inRegistry(name+"@"+required[name]) {
			return invalid("package.json: the dependency %.100q is %.100q, which is in no registry; put it in the package's node_modules, or bundle it", name, required[name])
		}
	}
	// A package that brings its node_modules has left out the optional ones that it cannot use.
	for name, wanted := range p.OptionalDependencies {
		if lacks(".") && packageName().MatchString(name) && inRegistry(name+"@"+wanted) {
			optional[name] = wanted
		}
	}
	if len(required)+len(optional) == 0 {
		return nil
	}
	// With the shallow strategy, nothing depends on a hoisted package that one of the package's own could displace.
	project, err := r.npm(ctx, plugin.Object{"dependencies": required, "optionalDependencies": optional},
		"install", "--install-strategy=shallow", "--install-links=false", "--package-lock", "--no-bin-links", "--no-audit", "--no-fund")
	if err != nil {
		return err
	}
	installed, err := locked(project)
	for _, name := range installed {
		from, to := filepath.Join(project[len(r.Scratch)+1:], modules, name), filepath.Join(dir[len(r.Scratch)+1:], modules, name)
		if _, absent := root.Lstat(from); err == nil && absent == nil && lacks(name) {
			err = cmp.Or(root.MkdirAll(filepath.Dir(to), 0o755), root.Rename(from, to))
		}
	}
	return err
}

// locked returns the top packages that npm chose, and refuses any that it took from this machine.
func locked(project string) (names []string, err error) {
	var lock struct {
		Packages map[string]struct {
			Resolved string
			Link     bool
		}
	}
	text, err := os.ReadFile(filepath.Join(project, "package-lock.json"))
	if err != nil {
		return nil, err
	} else if err := json.Unmarshal(text, &lock); err != nil {
		return nil, err
	}
	for path, p := range lock.Packages {
		if p.Link || strings.HasPrefix(p.Resolved, "file:") {
			return nil, invalid("the dependency %.200q is %.200q, which is in no registry", path, p.Resolved)
		} else if name, ok := strings.CutPrefix(path, modules+"/"); ok && packageName().MatchString(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// npm runs a command in a new project, and returns its folder.
func (r Request) npm(ctx context.Context, project plugin.Object, args ...string) (dir string, err error) {
	npm, err := program.Host.Find("npm", "/", environ.Map(r.Env)["PATH"])
	if err != nil {
		return "", wire.Errorf(api.CodeUnavailable, "the package or its dependencies come from npm, which is not on PATH; install Node.js 20 or later, with npm")
	}
	if dir, err = os.MkdirTemp(r.Scratch, "npm"); err != nil {
		return "", err
	} else if err := os.WriteFile(filepath.Join(dir, "package.json"), plugin.JSON(project), 0o644); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, npmTimeout, wire.Errorf(wire.CodeDeadline, "npm %s did not finish within %v", args[0], npmTimeout))
	defer cancel()
	// Preparing a git dependency runs its code, so npm is given no git.
	flags := []string{"--prefix=" + dir, "--global=false", "--dry-run=false", "--ignore-scripts", "--git=false", "--loglevel=error", "--color=false", "--no-update-notifier"}
	cmd := exec.CommandContext(ctx, npm, append(flags, args...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, r.Env, &complaint, time.Second
	if err := cmd.Run(); ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		said := strings.NewReplacer("npm error", "", "npm ERR!", "").Replace(complaint.String())
		said, _, _ = strings.Cut(said, "A complete log")
		return "", wire.Errorf(api.CodeUnavailable, "npm %s failed: %.600s", args[0], cmp.Or(strings.Join(strings.Fields(said), " "), err.Error()))
	}
	return dir, nil
}
