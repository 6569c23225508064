// Package home knows where everything lives in a state folder. Two homes share
// nothing, and a home is open to its owner alone.
package home

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// A Home is one state folder and its configuration file.
type Home struct {
	Dir    string
	Config string
}

// Find returns the home that an environment selects. It creates nothing.
func Find(getenv func(string) string) (Home, error) {
	if dir := getenv("BERTH_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home{Dir: dir, Config: filepath.Join(dir, "config.toml")}, err
	}
	state, err := xdg(getenv, "XDG_STATE_HOME", ".local/state")
	if err != nil {
		return Home{}, err
	}
	config, err := xdg(getenv, "XDG_CONFIG_HOME", ".config")
	return Home{Dir: state, Config: filepath.Join(config, "config.toml")}, err
}

func xdg(getenv func(string) string, variable, fallback string) (string, error) {
	if dir := getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "berth"), nil
	}
	dir := getenv("HOME")
	if dir == "" {
		u, err := user.Current()
		if err != nil {
			return "", errors.New("cannot tell where berth's state lives: set HOME or BERTH_HOME")
		}
		dir = u.HomeDir
	}
	return filepath.Abs(filepath.Join(dir, fallback, "berth"))
}

// Database returns the path of the SQLite database.
func (h Home) Database() string { return filepath.Join(h.Dir, "berth.db") }

// Emptied reports whether the database has lost all its content. Only a daemon
// that has opened it makes the reserve.
func (h Home) Emptied() bool {
	info, err := os.Stat(h.Database())
	_, fresh := os.Stat(h.reserve())
	return err == nil && info.Size() == 0 && fresh == nil
}

// RestoreMark returns the path of a file that exists while a restore moves the home's parts.
func (h Home) RestoreMark() string { return filepath.Join(h.Dir, "restoring") }

// Restoring reports whether the home is part old and part restored.
func (h Home) Restoring() bool {
	_, err := os.Stat(h.RestoreMark())
	return err == nil
}

// Log returns the path of the daemon's and the holders' diagnostics.
func (h Home) Log() string { return filepath.Join(h.Dir, "daemon.log") }

// Bin returns the folder that sessions have on their PATH.
func (h Home) Bin() string { return filepath.Join(h.Dir, "bin") }

// Sessions returns the folder that holds one folder per session.
func (h Home) Sessions() string { return filepath.Join(h.Dir, "sessions") }

// Session returns a session's folder.
func (h Home) Session(id string) string { return filepath.Join(h.Sessions(), id) }

// Sandboxes returns the folder that holds one folder per sandbox.
func (h Home) Sandboxes() string { return filepath.Join(h.Dir, "sandboxes") }

// Layers returns the folder that holds the trees that sandboxes and templates share.
func (h Home) Layers() string { return filepath.Join(h.Dir, "layers") }

// Run returns the path of a lock or socket.
func (h Home) Run(name string) string { return filepath.Join(h.Dir, "run", name) }

// maxDir leaves room for the database's files in the 512 bytes that SQLite
// allows a path, once links are resolved.
const maxDir = 480

// Create makes the home's folders where they are missing.
func (h Home) Create() error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot create the state folder: %w; set BERTH_HOME to a folder you can write to", err)
	}
	if dir, _ := filepath.EvalSymlinks(h.Dir); len(dir) > maxDir { // a failure shows below
		return fmt.Errorf("the state folder's path has %d bytes, and the limit is %d; set BERTH_HOME to a shorter one", len(dir), maxDir)
	}
	for _, dir := range []string{h.Dir, h.Run(""), h.Sessions(), h.Bin()} {
		if err := private(dir, os.Stat); err != nil {
			return err
		}
	}
	return nil
}

// private makes dir a folder that only this user can enter.
func private(dir string, stat func(string) (fs.FileInfo, error)) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := stat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder; move it away", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user; berth keeps its state in folders of your own", dir)
	case info.Mode().Perm()&0o077 != 0:
		return os.Chmod(dir, info.Mode()&^0o077)
	}
	return nil
}

// maxSocketPath is the longest socket address that both Linux and macOS take.
const maxSocketPath = 103

// Socket returns an address for the socket at Run(name). Where that path is
// too long for an address, it goes through a short link under /tmp. The socket
// itself stays in the home, so a cleaner of /tmp only costs the link, which
// each call restores.
func (h Home) Socket(name string) (string, error) {
	if path := h.Run(name); len(path) <= maxSocketPath {
		return path, nil
	}
	links := "/tmp/berth-" + strconv.Itoa(os.Geteuid())
	if err := private(links, os.Lstat); err != nil {
		return "", err
	}
	link := fmt.Sprintf("%s/%.10x", links, sha256.Sum256([]byte(h.Dir)))
	if err := os.Symlink(h.Run(""), link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return filepath.Join(link, name), nil
}

// DaemonSocket returns the address of the daemon's socket.
func (h Home) DaemonSocket() (string, error) { return h.Socket("daemon.sock") }

// ScopedSocket returns the address at which holders reach the daemon for their sandboxed sessions.
func (h Home) ScopedSocket() (string, error) { return h.Socket("scoped.sock") }

// Relink points the symbolic link at path to target, in one step.
func Relink(path, target string) error {
	if old, _ := os.Readlink(path); old == target {
		return nil
	}
	next := path + ".new"
	_ = os.Remove(next) // left by a process that was killed here
	if err := os.Symlink(target, next); err != nil {
		return err
	}
	return os.Rename(next, path)
}
