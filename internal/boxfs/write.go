package boxfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

func content(ctx context.Context, peer *wire.Peer, u api.Upload) (io.ReadCloser, error) {
	if u.Input == nil {
		return io.NopCloser(bytes.NewReader(u.Data)), nil
	}
	return transfer.Receive(ctx, peer, *u.Input)
}

func write(ctx context.Context, peer *wire.Peer, p api.WriteFileParams) (info api.FileInfo, err error) {
	r, err := content(ctx, peer, p.Upload)
	if err != nil {
		return info, err
	}
	defer r.Close()
	dir, below, err := approach(p.Path)
	if err != nil {
		return info, err
	}
	defer dir.Close()
	if len(below) == 0 || strings.HasSuffix(p.Path, "/") || strings.HasSuffix(p.Path, "/.") {
		return info, unix.EISDIR
	}
	meta := stage.Meta{Mode: 0o644, ModTime: p.ModTime}
	if old, err := look(p.Path, 0); err == nil && old.Type == api.TypeOther {
		return info, errSpecial()
	} else if err == nil {
		meta.Mode = old.Mode & 0o777
	}
	if p.Mode != nil {
		meta.Mode = *p.Mode
	}
	if len(below) == 1 && isMountPoint(int(dir.Fd()), below[0]) {
		err = overwrite(p.Path, r)
	} else {
		err = stage.WriteFile(dir, below, meta, r)
	}
	if err != nil {
		return info, err
	}
	return look(p.Path, 0)
}

// overwrite is for a file that is mounted by itself, and so cannot be replaced.
func overwrite(path string, r io.Reader) error {
	f, _, err := openContent(path, unix.O_WRONLY|unix.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, r)
	return errors.Join(err, f.Close())
}

func mkdir(_ context.Context, _ *wire.Peer, p api.MkdirParams) (info api.FileInfo, err error) {
	dir, below, err := approach(p.Path)
	if err != nil {
		return info, err
	}
	defer dir.Close()
	tree, err := stage.Begin(dir, below, stage.Options{})
	if err != nil {
		return info, err
	}
	defer tree.Close()
	if err := tree.Commit(); err != nil {
		return info, err
	}
	return look(p.Path, 0)
}

func remove(_ context.Context, _ *wire.Peer, p api.RemoveFileParams) (api.Empty, error) {
	above, name := split(p.Path)
	if name == "" || name == "." || name == ".." {
		return api.Empty{}, wire.Errorf(wire.CodeInvalidArgument, "the path must end in the name of what is to go")
	}
	dir, err := openFolder(above)
	if err != nil {
		return api.Empty{}, err
	}
	defer dir.Close()
	fd := int(dir.Fd())
	if p.Recursive {
		return api.Empty{}, stage.RemoveAll(fd, name)
	}
	if err = unix.Unlinkat(fd, name, 0); errors.Is(err, unix.EISDIR) {
		err = unix.Unlinkat(fd, name, unix.AT_REMOVEDIR)
	}
	if errors.Is(err, unix.ENOTEMPTY) {
		err = wire.Errorf(api.CodeConflict, "the folder is not empty; set recursive to remove what is in it too")
	}
	return api.Empty{}, err
}

func extract(ctx context.Context, peer *wire.Peer, p api.UntarParams) (done api.Extracted, err error) {
	r, err := content(ctx, peer, p.Upload)
	if err != nil {
		return done, err
	}
	defer r.Close()
	dir, below, err := approach(p.Path)
	if err != nil {
		return done, err
	}
	defer dir.Close()
	opts := archive.Options{ArchiveLimit: p.ArchiveLimit}
	if len(below) == 0 && isRoot(dir) {
		opts.Path, opts.Keep = "/", mounted
	} else if clean := path.Clean(p.Path); clean != "/" {
		opts.Path = clean
	}
	return archive.Extract(ctx, dir, below, r, opts)
}
