package pluginpack

// Copying a folder, with the npm packages that it finds through links and in its parents.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const (
	modules = "node_modules"
	sdk     = "@paperclipai/plugin-sdk"
)

type copier struct {
	ctx      context.Context
	to       string
	avoid    string
	store    string            // the folder in to that has the borrowed packages
	placed   map[string]string // each root that is copied, by its real path, to its copy
	borrowed map[string]bool
	bytes    int64
	files    int
}

func copyFolder(ctx context.Context, from, to, avoid string) (borrowed []string, err error) {
	if from, err = filepath.EvalSymlinks(from); err != nil {
		return nil, err
	}
	avoid, _ = filepath.EvalSymlinks(avoid) // if it is not there, nothing is to be avoided
	c := &copier{ctx: ctx, to: to, avoid: avoid, placed: map[string]string{from: to}, borrowed: map[string]bool{}}
	c.store = ".borrowed-" + rand.Text()[:8] // which no package can have made a link
	if err := c.folder(from, to, ".git"); err != nil {
		return nil, err
	}
	p, err := readPackage(from)
	if err != nil {
		return nil, err
	}
	names := p.needs()
	if p.Name != "" || p.Type != "" {
		names = append(names, sdk) // a worker that is not bundled imports it, whatever package.json says
	}
	if err := c.provide(from, to, names); err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(c.borrowed)), nil
}

func (c *copier) folder(from, to string, skip ...string) error {
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, e := range entries {
		from, to := filepath.Join(from, e.Name()), filepath.Join(to, e.Name())
		switch c.files++; {
		case c.files > api.MaxPluginFiles:
			err = wire.Errorf(wire.CodeLimit, "the package has more than the limit of %d files", api.MaxPluginFiles)
		case c.ctx.Err() != nil:
			err = c.ctx.Err()
		case slices.Contains(skip, e.Name()) || from == c.avoid:
		case e.IsDir():
			err = c.folder(from, to)
		case e.Type().IsRegular():
			err = c.file(from, to)
		case e.Type() == fs.ModeSymlink:
			err = c.link(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) file(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	} else if c.bytes += info.Size(); c.bytes > api.MaxPluginBytes {
		return wire.Errorf(wire.CodeLimit, "the package has more than the limit of %d bytes", api.MaxPluginBytes)
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, plainMode(info))
	if err != nil {
		return err
	}
	_, err = io.CopyN(out, in, info.Size())
	return errors.Join(err, out.Close())
}

// link makes to stand for whatever from leads to. Beyond what is copied anyway, that can only be npm packages.
func (c *copier) link(from, to string) error {
	target, err := filepath.EvalSymlinks(from)
	if err != nil {
		return nil //nolint:nilerr // it leads nowhere, so nothing is lost
	}
	for dir := target; dir != "/"; dir = filepath.Dir(dir) {
		if copied, ok := c.placed[dir]; ok {
			if inner := strings.TrimPrefix(target, dir); copied == c.to || !strings.Contains(inner, "/"+modules) { // see borrow
				return relativeLink(copied+inner, to)
			}
		}
	}
	parts := strings.Split(to[len(c.to):]+"/", "/"+modules+"/")
	name := strings.TrimSuffix(parts[len(parts)-1], "/")
	switch {
	case len(parts) == 1:
		return invalid("the link %.200q leads out of the package, to %.200q; put a copy in its place, or install what npm pack makes of the folder", from, target)
	case name == "" || strings.HasPrefix(name, "@") && !strings.Contains(name, "/"):
		return c.linkEach(target, to)
	}
	// A link alone is not reason enough to copy a folder: it must be the package that it is linked as, or an installed one.
	if p, err := readPackage(target); err == nil && p.Name != "" && (p.Name == name || strings.Contains(target, "/"+modules+"/")) {
		return c.borrow(target, to)
	}
	return nil
}

// linkEach stands in for a node_modules folder, or a scope in one.
func (c *copier) linkEach(from, to string) error {
	entries, _ := os.ReadDir(from) // what is no folder has no packages
	err := os.MkdirAll(to, 0o755)
	for _, e := range entries {
		if err == nil && e.Name() != modules && !strings.HasPrefix(e.Name(), ".") {
			err = c.link(filepath.Join(from, e.Name()), filepath.Join(to, e.Name()))
		}
	}
	return err
}

// borrow copies an npm package from outside the folder. Of its node_modules it takes only what the package needs.
func (c *copier) borrow(from, link string) error {
	if from == c.avoid {
		return nil
	}
	to := filepath.Join(c.to, c.store, fmt.Sprint(len(c.placed)))
	c.placed[from] = to
	if before, _, ok := strings.Cut(from, "/"+modules+"/"); ok {
		c.borrowed[before+"/"+modules] = true
	} else {
		c.borrowed[from] = true
	}
	p, err := readPackage(from)
	if err != nil {
		return err
	} else if err := c.folder(from, to, ".git", modules); err != nil {
		return err
	} else if err := relativeLink(to, link); err != nil {
		return err
	}
	return c.provide(from, to, slices.AppendSeq(p.needs(), maps.Keys(p.OptionalDependencies)))
}

// provide gives the copy of a package those of names that Node.js would find from the original.
func (c *copier) provide(from, to string, names []string) error {
	for _, name := range names {
		link := filepath.Join(to, modules, name)
		if _, err := os.Lstat(link); err == nil || !packageName().MatchString(name) {
			continue
		}
		for dir := from; dir != "/"; dir = filepath.Dir(dir) {
			found := filepath.Join(dir, modules, name)
			if _, err := os.Stat(found); err != nil {
				continue
			}
			if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
				return err
			} else if err := c.link(found, link); err != nil {
				return err
			}
			break
		}
	}
	return nil
}

// relativeLink makes a link that holds wherever the copy is moved. Its way is from the link's real folder.
func relativeLink(target, link string) error {
	dir, err := filepath.EvalSymlinks(filepath.Dir(link))
	if err != nil {
		return err
	}
	way, err := filepath.Rel(dir, target)
	if err != nil {
		return err
	}
	return os.Symlink(way, link)
}
