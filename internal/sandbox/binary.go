package sandbox

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/wire"
)

// writable returns the host's files and folders that some sandbox can write.
func (s *Service) writable() ([]string, error) {
	paths, err := store.All(s.db, store.Value[string],
		"SELECT DISTINCT mount.value ->> 'path' FROM sandboxes, json_each(record, '$.mounts') AS mount WHERE mount.value ->> 'writable'")
	if s.alsoWritable != nil {
		paths = append(paths, s.alsoWritable()...)
	}
	return paths, err
}

// Distrust has the service treat more folders as it does those that a sandbox can write. It comes before Start.
func (s *Service) Distrust(folders func() []string) { s.alsoWritable = folders }

// Binary returns the berth to show inside: this one, or the one that has
// replaced it. The host runs that too, so where a sandbox could replace it, it is a copy in the home.
func (s *Service) Binary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	writable, err := s.writable()
	if err != nil {
		return "", err
	}
	s.copying.Lock()
	defer s.copying.Unlock()
	if s.ownCopy == "" && subpath.Within(self, writable...) {
		s.ownCopy, err = s.copySelf()
	}
	if s.ownCopy != "" || err != nil {
		return s.ownCopy, err
	}
	if _, err := os.Stat(self); err != nil {
		return "", wire.Errorf(api.CodeUnavailable, "the daemon's binary is gone (%v); run berth daemon restart", err)
	}
	return self, nil
}

// copySelf copies the running binary, and makes that the berth which sessions and holders run.
func (s *Service) copySelf() (string, error) {
	path := filepath.Join(s.home.Dir, "berth")
	from, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", err
	}
	defer from.Close()
	to, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Sync(), to.Close()); err == nil {
		err = os.Rename(to.Name(), path)
	}
	if err == nil {
		err = home.Relink(filepath.Join(s.home.Bin(), "berth"), path)
	}
	if err != nil {
		return "", err
	}
	return path, nil
}
