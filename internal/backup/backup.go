// Package backup saves a home as one file, and puts it back. Neither needs a
// daemon, so both work when that cannot start.
//
// A backup is what a crash would leave: the database as it was at one moment,
// and the files as they were soon after. Its format is a gzipped tar of
// backup.json, berth.db, config.toml and then the trees, named as in the home.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

const (
	format       = 1
	labelName    = "backup.json"
	databaseName = "berth.db"
	configName   = "config.toml"
	keyName      = "secret.key"
	worktrees    = "worktrees"
)

// trees are the home's folders that have an entry for each thing. Sessions are first, since they change the fastest.
var trees = []string{"sessions", "sandboxes", "leases", "plugins", worktrees, "layers"}

// A Label says where a backup comes from.
type Label struct {
	Format    int       `json:"format"`
	Version   string    `json:"version"` // of the berth that wrote it
	Home      string    `json:"home"`
	CreatedAt time.Time `json:"createdAt"`
}

// A Report is what a backup or a restore has to say.
type Report struct {
	Label
	// Replaced is the folder to which a restore has moved what the home held.
	Replaced string   `json:"replaced,omitempty"`
	Warnings []string `json:"warnings"`
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// Write writes a backup of h to w. It needs room for a copy of the database in the folder scratch.
func Write(ctx context.Context, h home.Home, w io.Writer, scratch string) (Report, error) {
	r := Report{Label: Label{format, version.String(), h.Dir, time.Now().UTC().Truncate(time.Second)}, Warnings: []string{}}
	lock, err := lockWhole(h)
	if err != nil {
		return r, err
	}
	defer lock.Close()
	if err := store.Snapshot(ctx, h.Database(), filepath.Join(scratch, databaseName)); err != nil {
		return r, err
	}
	paths, err := contents(h)
	if err != nil {
		return r, err
	}
	if err := writeHead(h, r.Label, scratch); err != nil {
		return r, err
	}
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	if _, err := layer.Pack(ctx, packed, layer.Packing{Root: scratch, Paths: []string{labelName, databaseName, configName}}); err != nil {
		return r, err
	}
	shrunk, err := layer.Pack(ctx, packed, layer.Packing{Root: h.Dir, Paths: paths})
	if err != nil {
		return r, err
	}
	for _, file := range shrunk {
		r.warn("%s was cut short while it was read, so its copy ends in zeros", file)
	}
	for _, tree := range paths {
		if !exists(filepath.Join(h.Dir, tree)) {
			r.warn("%s was removed during the backup, which may hold only a part of it", tree)
		}
	}
	if err := plugindb.Backup(ctx, h, packed); err != nil {
		return r, err
	}
	if err := store.Check(ctx, filepath.Join(scratch, databaseName)); wire.CodeOf(err) == api.CodeStorageCorrupt {
		return r, store.Damaged(h.Database(), "its copy fails SQLite's check")
	} else if err != nil {
		return r, err
	}
	return r, errors.Join(tar.NewWriter(packed).Close(), packed.Close())
}

// Needed returns an error if a home is broken in a way that SQLite would take for a new database.
func Needed(h home.Home) error {
	if h.Restoring() {
		return wire.Errorf(api.CodeStorageCorrupt, "a restore into %s was interrupted; run berth restore FILE --force again", h.Dir)
	} else if h.Emptied() {
		return store.Damaged(h.Database(), "it is empty")
	} else if exists(h.Database()) {
		return nil
	}
	for _, part := range []string{"layers", "plugins", databaseName + "-wal"} { // what a daemon with a new database deletes
		if path := filepath.Join(h.Dir, part); filled(path) {
			return wire.Errorf(api.CodeStorageCorrupt,
				"%s is missing, and a new one would discard %s; put it back, run berth restore FILE with a backup, or move the whole folder away to start afresh", h.Database(), path)
		}
	}
	return nil
}

// lockWhole takes the backup lock of a home that has something to back up.
func lockWhole(h home.Home) (*os.File, error) {
	if err := Needed(h); err != nil {
		return nil, err
	} else if !exists(h.Database()) {
		return nil, wire.Errorf(api.CodeNotFound, "%s holds nothing to back up; BERTH_HOME selects another state folder", h.Dir)
	}
	if err := h.Create(); err != nil {
		return nil, err
	}
	return h.LockBackup()
}

// contents lists what is copied as files.
func contents(h home.Home) (paths []string, err error) {
	for _, tree := range trees {
		entries, err := os.ReadDir(filepath.Join(h.Dir, tree))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), "staging-") { // a plugin that is being fetched
				paths = append(paths, tree+"/"+e.Name())
			}
		}
	}
	if exists(filepath.Join(h.Dir, keyName)) {
		paths = append(paths, keyName)
	}
	return paths, nil
}

// writeHead puts the label and the configuration beside the database's copy.
func writeHead(h home.Home, label Label, scratch string) error {
	text, err := os.ReadFile(h.Config)
	if err == nil {
		err = os.WriteFile(filepath.Join(scratch, configName), text, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, _ = json.Marshal(label) // which has only plain fields
	return errors.Join(os.WriteFile(filepath.Join(scratch, labelName), text, 0o600), os.Chmod(filepath.Join(scratch, databaseName), 0o600))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
