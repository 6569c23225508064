package provider

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const folder = "directory"

// A transfer is one operation of a sync.
type transfer struct {
	*provider
	use
	plugin.SyncCount
	host hostFiles
}

func (p *provider) syncIn(ctx context.Context, _ *plugin.Host, s plugin.SyncParams) (plugin.SyncResult, error) {
	return p.sync(ctx, s, (*transfer).in)
}

func (p *provider) syncOut(ctx context.Context, _ *plugin.Host, s plugin.SyncParams) (plugin.SyncResult, error) {
	if slices.ContainsFunc(s.Operations, func(op plugin.SyncOperation) bool { return len(op.PostUploadCommands) > 0 }) {
		return plugin.SyncResult{}, invalid("postUploadCommands follow an upload, so only a sync in can have them")
	}
	return p.sync(ctx, s, (*transfer).out)
}

func (p *provider) sync(ctx context.Context, s plugin.SyncParams, move func(*transfer, plugin.SyncFile) error) (result plugin.SyncResult, err error) {
	u, err := p.use(ctx, s.CompanyID, text(s.Lease.ProviderLeaseID), call)
	if err != nil {
		return result, err
	}
	defer u.done()
	for _, op := range s.Operations {
		if err := checkOperation(op, u.box); err != nil {
			return result, fmt.Errorf("operation %.80q: %w", op.OperationID, err)
		}
	}
	for _, op := range s.Operations {
		t := &transfer{p, u, plugin.SyncCount{OperationID: op.OperationID}, hostFiles{u.box.Mounts}}
		for _, f := range op.Files {
			if err := move(t, f); err != nil {
				return result, fmt.Errorf("operation %.80q: copy %.200q to %.200q: %w", op.OperationID, f.SourcePath, f.TargetPath, err)
			}
		}
		for i, c := range op.PostUploadCommands {
			if err := t.command(c, roots(op, u.box), s.Environment); err != nil {
				return result, fmt.Errorf("operation %.80q: postUploadCommands[%d]: %w", op.OperationID, i, err)
			}
		}
		result.Operations = append(result.Operations, t.SyncCount)
	}
	return result, nil
}

// checkOperation finds what can be refused before anything is copied.
func checkOperation(op plugin.SyncOperation, box api.Sandbox) error {
	for _, f := range op.Files {
		for _, name := range []string{f.SourcePath, f.TargetPath} {
			if err := checkPath(name); err != nil {
				return err
			}
		}
		if f.Kind != "file" && f.Kind != folder {
			return invalid(`a kind is "file" or "directory", not %.80q`, f.Kind)
		} else if f.Mode != nil && *f.Mode > 0o777 {
			return invalid("bad mode %d (octal %#[1]o): it is at most 511 (octal 0777)", *f.Mode)
		}
	}
	for _, c := range op.PostUploadCommands {
		if c.Cwd != "" {
			if err := confine(c.Cwd, roots(op, box)); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkPath(name string) error {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return invalid("bad path %.200q: it may not have .. in it", name)
	}
	return api.CheckPath(name)
}

// roots returns the folders in which an operation's commands may run.
func roots(op plugin.SyncOperation, box api.Sandbox) []string {
	all := []string{workspace(box)}
	for _, f := range op.Files {
		root := path.Clean(f.TargetPath)
		if f.Kind != folder {
			root = path.Dir(root)
		}
		if root != "/" {
			all = append(all, root)
		}
	}
	return all
}

func confine(cwd string, roots []string) error {
	if !subpath.Within(path.Clean(cwd), roots...) {
		return invalid("a command's cwd must be in %s or in a folder that its operation fills, and %.200q is not", roots[0], cwd)
	}
	return checkPath(cwd)
}

// command runs a post-upload command, once its folder has proved to be no link to elsewhere.
func (t *transfer) command(c plugin.SyncCommand, roots []string, env plugin.Environment) error {
	limit, err := timeout(c.TimeoutMs, env)
	if err != nil {
		return err
	}
	if c.Cwd != "" {
		found, err := t.shell(t.use, runner.Command{Cwd: c.Cwd, Timeout: limit}, "pwd -P")
		if c.Cwd = strings.TrimSuffix(found, "\n"); err == nil {
			err = confine(c.Cwd, roots)
		}
		if err != nil {
			return err
		}
	}
	_, err = t.shell(t.use, runner.Command{Cwd: c.Cwd, Timeout: limit}, c.Command)
	return err
}

// shell runs a script that must succeed, and returns the end of what it prints.
func (p *provider) shell(u use, c runner.Command, script string, args ...string) (string, error) {
	output := &tail{limit: 8 << 10}
	c.Argv, c.Stdout, c.Stderr = append([]string{"/bin/sh", "-c", script, "sh"}, args...), output, output
	end, err := p.run(u.ctx, u.box, c)
	switch {
	case err != nil:
	case end.TimedOut:
		err = fmt.Errorf("it timed out after %v: %q", c.Timeout, output.text())
	case end.Code != 0:
		err = fmt.Errorf("it failed with exit code %d: %q", end.Code, output.text())
	}
	return output.text(), err
}

// visit counts a folder's files, and gives the folder itself its mode.
func (t *transfer) visit(f plugin.SyncFile, h *tar.Header) {
	if h.Typeflag != tar.TypeDir {
		t.FilesTransferred++
		t.BytesTransferred += h.Size
	} else if path.Clean(h.Name) == "." && f.Mode != nil {
		h.Mode = int64(*f.Mode)
	}
}

func errKind(f plugin.SyncFile) error { return invalid("the source is not a %s", f.Kind) }

func (t *transfer) in(f plugin.SyncFile) error {
	from, err := t.host.open(f.SourcePath, "")
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	} else if info.IsDir() != (f.Kind == folder) {
		return errKind(f)
	}
	target := api.FileTarget{Sandbox: t.box.ID, Path: f.TargetPath}
	if f.Kind != folder {
		if f.Mode == nil {
			f.Mode = new(uint32(info.Mode().Perm()))
		}
		_, err := t.client.WriteFile(t.ctx, api.WriteFileParams{FileTarget: target, Mode: f.Mode, ModTime: info.ModTime()}, io.LimitReader(from, info.Size()))
		t.visit(f, &tar.Header{Size: info.Size()})
		return err
	}

	source := archive.Source{File: from, Visit: func(h *tar.Header) { t.visit(f, h) }}
	if source.Exclude, err = archive.Compile(f.Exclude); err != nil {
		return err
	}
	if f.FollowSymlinks {
		source.Follow = t.host.follower(from.Name())
	}
	r, w := io.Pipe()
	packed := make(chan struct{})
	go func() {
		defer close(packed)
		w.CloseWithError(source.Pack(t.ctx, w))
	}()
	_, err = t.client.Untar(t.ctx, api.UntarParams{FileTarget: target}, r)
	r.Close()
	<-packed
	return err
}

// out trusts nothing that the sandbox sends: a name on the host comes from the call, and an archive stays in its folder.
func (t *transfer) out(f plugin.SyncFile) error {
	source := api.FileTarget{Sandbox: t.box.ID, Path: f.SourcePath}
	if f.Kind == folder {
		return t.folderOut(source, f)
	}
	content, err := t.client.ReadFile(t.ctx, api.ReadFileParams{FileTarget: source})
	if err != nil {
		return err
	}
	defer content.Close()
	size := content.Info.Size
	if size > api.DefaultArchiveBytes {
		return wire.Errorf(wire.CodeLimit, "it has more than the limit of %d bytes", api.DefaultArchiveBytes)
	}
	dir, name := path.Split(path.Clean(f.TargetPath))
	base, below, err := t.host.reach(dir)
	if err != nil {
		return err
	}
	defer base.Close()
	meta := stage.Meta{Mode: content.Info.Mode & 0o777, ModTime: content.Info.ModTime}
	if f.Mode != nil {
		meta.Mode = *f.Mode
	}
	rest := &io.LimitedReader{R: content, N: size}
	err = stage.WriteFile(base, append(below, name), meta, rest) // which creates it with that mode
	t.visit(f, &tar.Header{Size: size - rest.N})
	return err
}

func (t *transfer) folderOut(source api.FileTarget, f plugin.SyncFile) error {
	content, err := t.client.Tar(t.ctx, api.TarParams{FileTarget: source, Exclude: f.Exclude, FollowLinks: f.FollowSymlinks})
	if err != nil {
		return err
	}
	defer content.Close()
	if content.Info.Type != api.TypeFolder {
		return errKind(f)
	}
	if f.Mode != nil {
		if err := t.host.makeFolder(f.TargetPath, *f.Mode); err != nil {
			return err
		}
	}
	base, below, err := t.host.reach(f.TargetPath)
	if err != nil {
		return err
	}
	defer base.Close()
	_, err = archive.Extract(t.ctx, base, below, content, archive.Options{Guest: true, Visit: func(h *tar.Header) {
		if t.visit(f, h); h.Typeflag == tar.TypeSymlink {
			h.ModTime = planted()
		}
	}})
	return err
}
