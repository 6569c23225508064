package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/wire"
)

// missing returns what the user gave a sandbox and the host no longer has.
func (r record) missing() (paths []string) {
	for _, m := range r.Mounts {
		if m.Why == exposure.WhyMount || m.Why == whyGit || m.Why == exposure.WhyWork && !r.Cow {
			if _, err := os.Lstat(m.Path); errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, m.Path)
			}
		}
	}
	return paths
}

// checkWhole refuses a session in a sandbox that lacks something of the host's.
func (r record) checkWhole() error {
	if paths := r.missing(); len(paths) > 0 {
		return wire.Errorf(api.CodeStartFailed, "sandbox %s was given %q, which is gone; put it back, or fetch the sandbox's own files with berth sandbox cp, tar or exec", r.Name, paths[0])
	}
	return nil
}

// withoutMissing lets a sandbox start without the mounts that are gone, so that
// its files can be fetched. An empty read-only folder stands in for the working
// folder, or what is written there would seem to have reached the host.
func (s *Service) withoutMissing(r record, mounts []box.Mount) ([]box.Mount, error) {
	gone := r.missing()
	mounts = slices.DeleteFunc(mounts, func(m box.Mount) bool { return m.Source != r.Source && slices.Contains(gone, m.Source) })
	work := slices.IndexFunc(mounts, func(m box.Mount) bool { return m.Source == r.Source })
	if work < 0 || !slices.Contains(gone, r.Source) {
		return mounts, nil
	}
	standIn := s.dir(r.ID).File("missing")
	mounts[work] = box.Mount{Source: standIn, Target: r.Source}
	err := os.MkdirAll(filepath.Join(standIn, strings.TrimPrefix(r.Dir, r.Source)), 0o755)
	for _, m := range mounts { // they need places in it
		rest, below := strings.CutPrefix(m.Target, r.Source+"/")
		if info, absent := os.Stat(m.Source); !below || absent != nil {
			continue
		} else if place := filepath.Join(standIn, rest); info.IsDir() {
			err = errors.Join(err, os.MkdirAll(place, 0o755))
		} else {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(place), 0o755), os.WriteFile(place, nil, 0o644))
		}
	}
	return mounts, err
}
