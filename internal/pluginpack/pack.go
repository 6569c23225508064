package pluginpack

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/wire"
)

// A Request says what to fetch.
type Request struct {
	Source  string   // the absolute path of a folder or a tarball, or npm:SPEC
	Scratch string   // an empty folder, which the caller deletes
	Env     []string // npm's environment
	Avoid   string   // a folder that is never copied
}

// A Package is a fetched package.
type Package struct {
	Dir      string   // in the scratch folder
	Manifest string   // its path in Dir
	Borrowed []string // the folders outside a source folder that dependencies were copied from
}

// Fetch copies a package, and adds the dependencies that it lacks.
func Fetch(ctx context.Context, r Request) (p Package, err error) {
	if r.Scratch, err = filepath.EvalSymlinks(r.Scratch); err != nil {
		return p, err
	}
	if spec, ok := strings.CutPrefix(r.Source, api.PluginNPM); ok {
		if r.Source, err = r.pack(ctx, spec); err != nil {
			return p, err
		}
	}
	info, err := os.Stat(r.Source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = wire.Errorf(api.CodeNotFound, "there is no folder or tarball %.300q; for a package in a registry, write npm:NAME", r.Source)
	case err != nil:
	case info.IsDir():
		p.Dir = filepath.Join(r.Scratch, "package")
		if _, err = manifest.Find(os.DirFS(r.Source)); err == nil { // before a wrong folder is copied whole
			p.Borrowed, err = copyFolder(ctx, r.Source, p.Dir, r.Avoid)
		}
	case info.Mode().IsRegular():
		p.Dir, err = r.unpack(ctx)
	default:
		err = invalid("%.300q is neither a folder nor a tarball", r.Source)
	}
	if err != nil {
		return p, err
	}
	if p.Manifest, err = manifest.Find(os.DirFS(p.Dir)); err != nil {
		return p, err
	}
	return p, r.complete(ctx, p.Dir)
}

// unpack extracts a tarball, and returns the package's folder: its only one, as npm packs it, or else its root.
func (r Request) unpack(ctx context.Context) (string, error) {
	file, err := os.Open(r.Source)
	if err != nil {
		return "", err
	}
	defer file.Close()
	base, err := os.Open(r.Scratch)
	if err != nil {
		return "", err
	}
	defer base.Close()
	limit := api.ArchiveLimit{MaxBytes: api.MaxPluginBytes, MaxEntries: api.MaxPluginFiles}
	if _, err := archive.Extract(ctx, base, []string{"unpacked"}, file, archive.Options{ArchiveLimit: limit, Guest: true}); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "; --max-") // flags that an install does not have
		return "", wire.Errorf(wire.CodeOf(err), "cannot unpack %s: %s", filepath.Base(r.Source), reason)
	}
	dir := filepath.Join(r.Scratch, "unpacked")
	if entries, _ := os.ReadDir(dir); len(entries) == 1 && entries[0].IsDir() && entries[0].Name() != "dist" { // settle reports a failure
		dir = filepath.Join(dir, entries[0].Name())
	}
	return dir, settle(dir)
}

// settle gives an unpacked tree plain modes, and refuses a link that leads out of it.
func settle(dir string) error {
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := root.Stat(name)
		switch {
		case e.Type() != fs.ModeSymlink && err == nil:
			return root.Chmod(name, plainMode(info))
		case errors.Is(err, fs.ErrNotExist): // it could lead anywhere once dependencies are added
			return root.Remove(name)
		case err != nil:
			return invalid("the link %.200q does not stay in the package; pack what it leads to in its place", name)
		}
		return nil
	})
}

func plainMode(info fs.FileInfo) fs.FileMode {
	if info.IsDir() || info.Mode()&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}
