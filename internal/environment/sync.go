package environment

// A workspace's way there and back, as an archive. Berth keeps a copy of what it
// sent, so that only the command's own changes are made to the user's folder.

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	// What a lease's folder has.
	parcel, sent, returned = "files.tar", "sent", "returned"
	// keptPrefix starts the name of what a session's folder keeps of a run whose changes could not all be made.
	keptPrefix = "unsynced-"
	// piece is how much one execute carries, where there is no native sync.
	piece = 1 << 20

	unpack = `tar -xpof ` + parcel + ` -C work && rm ` + parcel
	// pack tolerates no failure of tar, since a file that is left out would count as deleted.
	pack = sweep + `if [ -L "$1/work" ] || [ ! -d "$1/work" ]; then echo gone; exit; fi
cd "$1/work" && { tar -cf ../` + parcel + ` . || { chmod -R u+rX . && tar -cf ../` + parcel + ` .; }; } && wc -c <../` + parcel
)

// send puts the workspace, without .git, in the sandbox.
func (s *Service) send(ctx context.Context, r remote) error {
	dir := s.folder(r.ID)
	if err := cmp.Or(layer.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	workspace, err := os.Open(r.Workspace)
	if err != nil {
		return err
	}
	defer workspace.Close()
	file, err := os.Create(filepath.Join(dir, parcel))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	source := archive.Source{File: workspace}
	source.Exclude, _ = archive.Compile([]string{".git"}) // it is a valid pattern
	if size, err := source.Estimate(ctx); err != nil || size > api.DefaultArchiveBytes {
		return cmp.Or(err, errTooBig)
	}
	buffered := bufio.NewWriterSize(file, piece)
	if err := cmp.Or(source.Pack(ctx, buffered), buffered.Flush(), extract(ctx, dir, sent, file)); err != nil {
		return err
	}

	if r.has(syncIn) {
		staged := uuid.NewString()
		defer os.Remove(filepath.Join(r.Staging, staged))
		if err := os.Rename(file.Name(), filepath.Join(r.Staging, staged)); err != nil {
			return err
		}
		return r.sync(ctx, plugin.EnvironmentSyncIn, path.Join(r.StagingSeen, staged), path.Join(r.Dir, parcel),
			plugin.SyncCommand{Command: unpack, Cwd: r.Dir, TimeoutMs: syncTimeout.Milliseconds()})
	}
	for buf, at := make([]byte, piece), int64(0); ; at += piece {
		n, err := file.ReadAt(buf, at)
		if n > 0 && (err == nil || errors.Is(err, io.EOF)) {
			_, err = r.shell(ctx, new(base64.StdEncoding.EncodeToString(buf[:n])), `base64 -d >>"$1/`+parcel+`"`)
		} else if errors.Is(err, io.EOF) {
			_, err = r.shell(ctx, nil, `cd "$1" && `+unpack)
			return err
		}
		if err != nil {
			return err
		}
	}
}

var errTooBig error = wire.Errorf(wire.CodeLimit, "the workspace has more than the limit of %d GiB", api.DefaultArchiveBytes>>30)

var errNoFolder error = wire.Errorf(api.CodeNotFound, "the command's working folder is gone from the sandbox, so yours stays as it is")

func (r remote) sync(ctx context.Context, m plugin.WorkerMethod[plugin.SyncParams, plugin.SyncResult], from, to string, then ...plugin.SyncCommand) error {
	_, err := pluginhost.Ask(ctx, r.Driver, m, plugin.SyncParams{Environment: r.env, Lease: *r.Remote, Operations: []plugin.SyncOperation{{
		OperationID: uuid.NewString(), PostUploadCommands: then,
		Files: []plugin.SyncFile{{SourcePath: from, TargetPath: to, Kind: "file", Mode: new(uint32(0o600))}},
	}}}, syncTimeout)
	return err
}

// extract makes an archive a tree in dir, all of which berth can read.
func extract(ctx context.Context, dir, tree string, file *os.File) error {
	base, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer base.Close()
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = archive.Extract(ctx, base, []string{tree}, file, archive.Options{Guest: true, Visit: func(h *tar.Header) {
		if h.Mode |= 0o400; h.Typeflag == tar.TypeDir {
			h.Mode |= 0o700
		}
	}})
	return err
}

// fetch ends the command if it still runs, and copies its workspace to the lease's folder.
func (s *Service) fetch(ctx context.Context, r remote) error {
	dir := s.folder(r.ID)
	name := filepath.Join(dir, parcel)
	if err := cmp.Or(layer.RemoveAll(filepath.Join(dir, returned)), layer.RemoveAll(name)); err != nil {
		return err
	}
	said, err := r.shell(ctx, nil, pack)
	if err != nil {
		return err
	} else if strings.TrimSpace(said) == "gone" {
		return errNoFolder
	}
	size, _ := strconv.ParseInt(strings.TrimSpace(said), 10, 64) // no archive is empty
	if size > api.DefaultArchiveBytes {
		return errTooBig
	} else if err := r.download(ctx, name, size); err != nil {
		return err
	}
	// A worker made this name, so it could be anything.
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() != size || size == 0 {
		return wire.Errorf(api.CodePluginError, "the driver %s did not deliver the whole archive", r.DriverKey)
	}
	return extract(ctx, dir, returned, file)
}

func (r remote) download(ctx context.Context, name string, size int64) error {
	if r.has(syncOut) {
		staged := uuid.NewString()
		defer os.Remove(filepath.Join(r.Staging, staged))
		if err := r.sync(ctx, plugin.EnvironmentSyncOut, path.Join(r.Dir, parcel), path.Join(r.StagingSeen, staged)); err != nil {
			return err
		}
		return os.Rename(filepath.Join(r.Staging, staged), name)
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for i := int64(0); i*piece < size; i++ {
		text, err := r.shell(ctx, nil, fmt.Sprintf(`dd if="$1/%s" bs=%d skip=%d count=1 2>/dev/null | base64`, parcel, piece, i))
		if err == nil {
			_, err = io.CopyN(file, base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)), min(piece, size-i*piece))
		}
		if err != nil {
			return fmt.Errorf("download the archive: %w", err)
		}
	}
	return file.Close()
}

// bringBack makes a command's changes in its workspace. Unless there is an err, the
// sandbox is no longer needed, and loss says what the workspace lacks. It can be repeated.
func (s *Service) bringBack(ctx context.Context, r remote) (loss, err error) {
	if err = s.fetch(ctx, r); err != nil && !errors.Is(err, errNoFolder) { // the sandbox may have stopped
		there, unknown := s.resume(ctx, r.provider, r.lease)
		if unknown != nil {
			return nil, err
		} else if !there {
			r.Reusable = false
			return wire.Errorf(api.CodeNotFound, "the sandbox is gone, and the command's changes with it"), nil
		}
		err = s.fetch(ctx, r)
	}
	if errors.Is(err, errNoFolder) {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	dir := s.folder(r.ID)
	if loss = merge(ctx, dir, r.Workspace); loss == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	kept := filepath.Join(s.Home.Session(r.Session), fmt.Sprint(keptPrefix, r.Run))
	if err := cmp.Or(layer.RemoveAll(kept), os.Rename(filepath.Join(dir, returned), kept), layer.Sync(kept)); err != nil {
		return nil, err
	}
	return wire.Errorf(api.CodeConflict, "%v; the command's files are kept in %s", loss, kept), nil
}

// merge makes the changes that do not clash with the user's own, and fails if that is not all of them.
func merge(ctx context.Context, dir, workspace string) error {
	diff, err := layer.Compare(ctx, []string{filepath.Join(dir, sent)}, []string{filepath.Join(dir, returned)}, "/")
	if err != nil {
		return err
	}
	clashes := map[string]bool{}
	for {
		plan, err := layer.Check(ctx, workspace, diff.Changes)
		if err != nil {
			return err
		} else if len(plan.Conflicts) == 0 {
			if err := plan.Apply(ctx); err != nil {
				return err
			}
			break
		}
		for _, name := range plan.Conflicts {
			clashes[name] = true
		}
		diff.Changes = slices.DeleteFunc(diff.Changes, func(c layer.Change) bool {
			name := c.Path
			for name != "." && !clashes[name] {
				name = path.Dir(name)
			}
			return name != "."
		})
	}
	var left []string
	if len(clashes) > 0 {
		left = append(left, some(slices.Sorted(maps.Keys(clashes)))+" also changed here, and stayed as you had it")
	}
	if len(diff.Skipped) > 0 {
		left = append(left, some(diff.Skipped)+" is never copied back")
	}
	if len(left) > 0 {
		return errors.New(strings.Join(left, "; "))
	}
	return nil
}

func some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%.200q and %d more", names[:shown], len(names)-shown)
	}
	return strings.Trim(fmt.Sprintf("%.200q", names), "[]")
}
