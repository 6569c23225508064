package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Options say how far a restore may go.
type Options struct {
	// Force replaces a home that has a database.
	Force bool
	// Stop ends its running sessions and sandboxes.
	Stop bool
	// Schemas bring the backup's database up to date.
	Schemas []store.Schema
	// Credentials counts those that the database then holds.
	Credentials func(*store.DB) (int, error)
}

// Restore makes h what the backup in r holds. It changes nothing until all of
// that is read and checked, and it deletes nothing: what h held is moved aside.
// Worktrees that h has stay, since their repositories do not go back either.
func Restore(ctx context.Context, h home.Home, r io.Reader, o Options) (report Report, err error) {
	report.Warnings = []string{}
	if err := h.Create(); err != nil {
		return report, err
	}
	lock, err := h.LockBackup()
	if err != nil {
		return report, err
	}
	defer lock.Close()
	if err := o.allow(h); err != nil {
		return report, err
	}
	staged := filepath.Join(h.Dir, "unpacked")
	if err := cmp.Or(layer.RemoveAll(staged), os.Mkdir(staged, 0o700)); err != nil {
		return report, err
	}
	defer func() { err = cmp.Or(err, layer.RemoveAll(staged)) }()
	if report.Label, err = unpack(r, staged); err != nil {
		return report, cmp.Or(ctx.Err(), err)
	}
	if err := cmp.Or(report.prepare(ctx, staged, o), report.checkPlace(h, staged), disown(home.Home{Dir: staged})); err != nil {
		return report, err
	}
	if err := cmp.Or(layer.Sync(staged), ctx.Err()); err != nil {
		return report, err
	}
	ctx = context.WithoutCancel(ctx) // from here on, to finish does less harm
	return report, launcher.Without(ctx, h, func() error {
		if err := o.allow(h); err != nil { // time has passed
			return err
		} else if err := running(h).stop(ctx, h); err != nil {
			return err
		}
		return report.swap(h, staged)
	})
}

func (o Options) allow(h home.Home) error {
	if live := running(h); slices.Contains(live.sessions, os.Getenv("BERTH_SESSION")) {
		return wire.Errorf(api.CodeConflict, "a restore into %s would stop the session that it runs in; run it outside berth", h.Dir)
	} else if !o.Stop && !live.none() {
		return wire.Errorf(api.CodeConflict, "%s has %s; --force --stop ends them and restores, or set BERTH_HOME to a new folder", h.Dir, live)
	} else if !o.Force && exists(h.Database()) {
		return wire.Errorf(api.CodeConflict, "%s is in use as a state folder; --force moves what it holds aside and restores, or set BERTH_HOME to a new folder", h.Dir)
	}
	return nil
}

func invalid(why string) error {
	return wire.Errorf(api.CodeInvalidArchive, "%s; nothing was changed", why)
}

func unpack(r io.Reader, dir string) (label Label, err error) {
	plain, err := gzip.NewReader(r)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return label, err
	} else if err != nil {
		return label, invalid("that is not a file that berth backup wrote")
	}
	in := tar.NewReader(plain)
	if h, err := in.Next(); err != nil || h.Name != labelName || json.NewDecoder(io.LimitReader(in, 1<<20)).Decode(&label) != nil {
		return label, invalid("that is not a file that berth backup wrote")
	} else if label.Format > format {
		return label, wire.Errorf(api.CodeStorageNewer, "that backup was written by a newer berth (%s); upgrade berth", label.Version)
	}
	if err = layer.Unpack(in, dir); err == nil {
		_, err = io.Copy(io.Discard, plain) // the checksum is at the end
	}
	_, garbled := errors.AsType[flate.CorruptInputError](err)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return label, invalid("the backup is cut short")
	} else if garbled || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) || errors.Is(err, tar.ErrHeader) {
		return label, invalid("the backup is damaged")
	} else if err != nil {
		return label, fmt.Errorf("cannot unpack the backup: %w; nothing was changed", err)
	}
	return label, nil
}

// prepare checks the unpacked database, and migrates it.
func (r *Report) prepare(ctx context.Context, staged string, o Options) error {
	path := filepath.Join(staged, databaseName)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return invalid("the backup has no database")
	}
	if err := store.Check(ctx, path); wire.CodeOf(err) == api.CodeStorageCorrupt {
		return invalid("the backup's database is damaged")
	} else if err != nil {
		return err
	}
	db, err := store.Open(path, o.Schemas...)
	if wire.CodeOf(err) == api.CodeStorageNewer {
		return wire.Errorf(api.CodeStorageNewer, "that backup was written by a newer berth; upgrade berth")
	} else if err != nil {
		return err
	}
	n, err := o.Credentials(db)
	if n > 0 {
		r.warn("the backup's links, cookies and tokens are valid again, even if they were revoked since; berth web status lists them")
	}
	return cmp.Or(err, db.Close())
}

func disown(staged home.Home) (err error) {
	sessions, _ := os.ReadDir(staged.Sessions()) // there may be none
	for _, e := range sessions {
		if e.IsDir() {
			err = errors.Join(err, holder.Dir(staged.Session(e.Name())).Disown())
		}
	}
	return err
}

// swap moves the home's parts aside, and the staged ones in. The mark keeps a daemon from a mixture of both.
func (r *Report) swap(h home.Home, staged string) error {
	parts := append(slices.DeleteFunc(slices.Clone(trees), func(tree string) bool { return tree == worktrees }),
		keyName, plugindb.Folder, databaseName+"-wal", databaseName+"-shm", databaseName)
	if h.Restoring() || slices.ContainsFunc(parts, func(part string) bool { return filled(filepath.Join(h.Dir, part)) }) {
		var err error
		if r.Replaced, err = os.MkdirTemp(h.Dir, time.Now().Format("replaced-20060102-1504-")); err != nil {
			return err
		}
	}
	if err := cmp.Or(os.WriteFile(h.RestoreMark(), nil, 0o600), syncFolder(h.Dir)); err != nil {
		return err
	}
	for _, part := range parts {
		if r.Replaced == "" {
			_ = os.Remove(filepath.Join(h.Dir, part)) // an empty folder, or nothing
		} else if err := move(h.Dir, r.Replaced, part); err != nil {
			return err
		}
		if err := move(staged, h.Dir, part); err != nil {
			return err
		}
	}
	if err := cmp.Or(r.addWorktrees(h, staged), r.addConfig(h, staged), syncFolder(h.Dir)); err != nil {
		return err
	}
	return cmp.Or(os.Remove(h.RestoreMark()), syncFolder(h.Dir))
}

// addConfig restores the configuration, unless the user has one.
func (r *Report) addConfig(h home.Home, staged string) error {
	saved, err := os.ReadFile(filepath.Join(staged, configName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	path := h.Config
	if present, _ := os.ReadFile(path); bytes.Equal(present, saved) {
		return nil
	} else if exists(path) {
		path += ".restored"
		r.warn("%s was kept; the backup's differs, and is beside it as %s", h.Config, filepath.Base(path))
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, saved, 0o600))
}

// move moves name from one folder to another, if it is there.
func move(from, to, name string) error {
	if !exists(filepath.Join(from, name)) {
		return nil
	}
	return os.Rename(filepath.Join(from, name), filepath.Join(to, name))
}

// filled reports whether there is anything at path but an empty folder.
func filled(path string) bool {
	entries, err := os.ReadDir(path)
	return exists(path) && (err != nil || len(entries) > 0)
}

func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
