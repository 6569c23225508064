package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/wire"
)

func (a *app) cpCommand() *cobra.Command {
	var limit api.ArchiveLimit
	cmd := a.changing("cp SRC DST", "Copy a file or folder into or out of a sandbox", func(ctx context.Context, args []string) (err error) {
		from, out := boxPath(args[0])
		to, in := boxPath(args[1])
		var done api.Extracted
		switch {
		case in == out:
			return usage("exactly one of SRC and DST is BOX:PATH; start a local path that has a colon with ./")
		case args[0] == "" || args[1] == "":
			return usage("the local path is empty; . is the current folder")
		case in:
			done, err = a.copyIn(ctx, args[0], to, limit)
		default:
			done, err = a.copyOut(ctx, from, args[1], limit)
		}
		if err != nil || isStdout(args[1]) {
			return err
		}
		return a.print(done, nil)
	})
	cmd.Long = `Copy a file or folder into or out of a sandbox, with its modes, links and
times. One of SRC and DST is BOX:PATH, where a relative PATH starts at the
sandbox's working folder, and ~ is its HOME. For a file, the other may be - for
standard input or output.

If DST is a folder, SRC goes into it under its own name; a SRC that ends in /.
stands for what is in it. A copy that fails changes nothing.`
	cmd.ValidArgsFunction = nil // local files
	archiveFlags(cmd, &limit)
	return cmd
}

// boxPath parses BOX:PATH.
func boxPath(arg string) (target api.FileTarget, ok bool) {
	box, path, ok := strings.Cut(arg, ":")
	return api.FileTarget{Sandbox: box, Path: cmp.Or(path, ".")}, ok && box != "" && !strings.Contains(box, "/")
}

func isStdout(dst string) bool { return dst == "-" || dst == "/dev/stdout" }

// ownName returns the name that src has in a folder that it is copied into, or "" if its content goes there.
func ownName(src string) string {
	if name := path.Base(src); name != "." && name != ".." && name != "/" {
		return name
	}
	return ""
}

func (a *app) copyIn(ctx context.Context, src string, dst api.FileTarget, limit api.ArchiveLimit) (done api.Extracted, err error) {
	f := os.Stdin
	if src != "-" {
		if f, err = os.Open(src); err != nil {
			return done, hostFailure("read", src, err)
		}
		defer f.Close()
	}
	info, err := f.Stat()
	if err != nil {
		return done, err
	}
	if err := dst.Validate(); err != nil {
		return done, err
	}
	there, err := client.Do(ctx, a.client, api.SandboxStat, api.StatParams{FileTarget: dst})
	if err != nil && wire.CodeOf(err) != api.CodeNotFound {
		return done, err
	}
	if src != "-" && (there.Type == api.TypeFolder || !info.IsDir() && strings.HasSuffix(dst.Path, "/")) {
		dst.Path = strings.TrimSuffix(dst.Path, "/") + "/" + ownName(src)
	}
	if info.IsDir() {
		return a.folderIn(ctx, f, api.UntarParams{Op: a.operation(), FileTarget: dst, ArchiveLimit: limit})
	}
	p := api.WriteFileParams{Op: a.operation(), FileTarget: dst}
	if src != "-" && info.Mode().IsRegular() {
		p.Mode, p.ModTime = new(uint32(info.Mode().Perm())), info.ModTime()
	}
	bar := a.progress(f, remaining(f))
	written, err := a.client.WriteFile(ctx, p, bar)
	bar.finish(err)
	return api.Extracted{Entries: 1, Bytes: written.Size}, err
}

func (a *app) folderIn(ctx context.Context, folder *os.File, p api.UntarParams) (api.Extracted, error) {
	source := archive.Source{File: folder}
	var size int64
	if a.showsProgress() {
		size, _ = source.Estimate(ctx) // packing meets the same error
	}
	r, w := io.Pipe()
	packed := make(chan struct{})
	go func() {
		defer close(packed)
		w.CloseWithError(hostFailure("read", folder.Name(), source.Pack(ctx, w)))
	}()
	bar := a.progress(r, size)
	done, err := a.client.Untar(ctx, p, bar)
	bar.finish(err)
	r.Close()
	<-packed
	return done, err
}

// copyOut trusts nothing that the sandbox says: names on the host come from
// the command line, and an archive stays in the one folder that is copied.
func (a *app) copyOut(ctx context.Context, src api.FileTarget, dst string, limit api.ArchiveLimit) (done api.Extracted, err error) {
	if err := (api.UntarParams{FileTarget: src, ArchiveLimit: limit}).Validate(); err != nil {
		return done, err
	}
	info, err := client.Do(ctx, a.client, api.SandboxStat, api.StatParams{FileTarget: src})
	if err != nil {
		return done, err
	}
	name, folder := ownName(src.Path), info.Type == api.TypeFolder
	if path.Clean(src.Path) == "~" && name != "" { // a folder called ~ invites rm -r ~
		name = "home"
	}
	if there, err := os.Lstat(dst); isStdout(dst) || err == nil && there.Mode()&(fs.ModeDevice|fs.ModeNamedPipe) != 0 {
		return a.pour(ctx, src, dst)
	}
	base, below, err := destination(dst, name, folder)
	if err != nil {
		return done, hostFailure("copy to", dst, err)
	}
	defer base.Close()

	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP) // to take back what has come so far
	defer stop()
	var content *client.Content
	if folder {
		content, err = a.client.Tar(ctx, api.TarParams{FileTarget: src, Estimate: a.showsProgress()})
	} else {
		content, err = a.client.ReadFile(ctx, api.ReadFileParams{FileTarget: src})
	}
	if err != nil {
		return done, err
	}
	defer content.Close()
	var bar *progress
	if folder {
		bar = a.progress(content, content.Estimate)
		done, err = archive.Extract(ctx, base, below, bar, archive.Options{ArchiveLimit: limit, Guest: true})
	} else {
		bar = a.progress(content, content.Info.Size)
		err = stage.WriteFile(base, below, stage.Meta{Mode: content.Info.Mode & 0o777, ModTime: content.Info.ModTime}, bar)
		done = api.Extracted{Entries: 1, Bytes: bar.count}
	}
	if bar.finish(err); err != nil && ctx.Err() != nil {
		return done, wire.Errorf(wire.CodeCanceled, "the copy was interrupted, and changed nothing")
	}
	return done, hostFailure("copy to", path.Join(base.Name(), path.Join(below...)), err)
}

// pour copies a file to standard output, a pipe or a device.
func (a *app) pour(ctx context.Context, src api.FileTarget, dst string) (done api.Extracted, err error) {
	content, err := a.client.ReadFile(ctx, api.ReadFileParams{FileTarget: src})
	if err != nil {
		return done, err
	}
	defer content.Close()
	out := os.Stdout
	if !isStdout(dst) {
		if out, err = openSpecial(dst); err != nil {
			return done, hostFailure("copy to", dst, err)
		}
		defer out.Close()
	}
	if isTerminal(out) {
		return done, usage("a sandbox's file could control your terminal; pipe it into a pager, or name a file")
	}
	done.Entries = 1
	done.Bytes, err = io.Copy(out, content)
	return done, err
}

// readerWait is how long a FIFO may be without a reader.
const readerWait = 2 * time.Second

// openSpecial opens a FIFO or a device for writing. A sandbox may have planted a FIFO that nothing will ever read.
func openSpecial(dst string) (*os.File, error) {
	for end := time.Now().Add(readerWait); ; time.Sleep(10 * time.Millisecond) {
		fd, err := syscall.Open(dst, syscall.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
		if err == nil {
			_ = syscall.SetNonblock(fd, false) // or else a write fails, and says so
			return os.NewFile(uintptr(fd), dst), nil
		} else if !errors.Is(err, syscall.ENXIO) {
			return nil, err
		} else if time.Now().After(end) {
			return nil, wire.Errorf(api.CodeConflict, "nothing reads from it; start the FIFO's reader first, or remove it")
		}
	}
}

// destination opens the last folder that there is on the way to dst, and
// returns the names that lead from it to the copy of something called name.
func destination(dst, name string, folder bool) (base *os.File, below []string, err error) {
	for above := dst; ; {
		base, err = os.OpenFile(above, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			break
		}
		above = strings.TrimRight(above, "/")
		if _, err := os.Readlink(above); err == nil {
			return nil, nil, wire.Errorf(api.CodeConflict, "%q is a link, and not to a folder; name what it leads to, or remove it", above)
		}
		parent, last := path.Split(above)
		if last == ".." || above == "." {
			break
		} else if last != "." {
			below = append([]string{last}, below...)
		}
		above = cmp.Or(parent, ".")
	}
	if err != nil {
		return nil, nil, err
	}
	if into := len(below) == 0 || !folder && (strings.HasSuffix(dst, "/") || ownName(dst) == ""); into && name != "" {
		below = append(below, name)
	} else if into && !folder {
		base.Close()
		return nil, nil, syscall.EISDIR
	}
	return base, below, nil
}

// hostFailure says what was tried with a path of the host.
func hostFailure(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == path {
		err = failure.Err
	}
	code := api.CodeConflict
	switch _, system := errors.AsType[syscall.Errno](err); {
	case !system:
		code = wire.CodeOf(err)
	case errors.Is(err, fs.ErrNotExist):
		code = api.CodeNotFound
	case errors.Is(err, fs.ErrPermission):
		code = api.CodeForbidden
	case errors.Is(err, syscall.ENOSPC):
		code = api.CodeStorageFull
	case errors.Is(err, syscall.ENOTDIR) && verb != "read":
		err = fmt.Errorf("%w: a file or a link is where a folder should go", err)
	}
	return wire.Errorf(code, "cannot %s %q: %w", verb, path, err)
}
