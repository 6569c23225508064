package boxgit

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// A state is what has come of a private folder so far. Losing it loses no work.
type state struct {
	Tip      string `json:"tip,omitempty"`    // the commit on which the host's branch and the sandbox last agreed
	Branch   string `json:"branch,omitempty"` // the one that berth made for the commits, where there is no worktree
	Imported string `json:"imported"`         // the fingerprint at the last import
	Saved    string `json:"saved"`            // the last one at which the host had every commit
}

func (g Git) load() (s state) {
	text, _ := os.ReadFile(g.path(stateFile))
	_ = json.Unmarshal(text, &s)
	return s
}

func (g Git) save(s state) error {
	text, _ := json.Marshal(s) // only strings
	if err := g.write(stateFile+".new", string(text)); err != nil {
		return err
	}
	return os.Rename(g.path(stateFile+".new"), g.path(stateFile))
}

// Limits on a fingerprint.
const (
	maxRefFiles = 5000
	maxRefBytes = 64 << 20
)

// fingerprint returns a digest of the private folder's refs, or "" if it cannot
// read them all. While that stays the same, there is no need to ask the sandbox.
func (g Git) fingerprint() string {
	root, err := os.OpenRoot(g.path(privateDir))
	if err != nil {
		return ""
	}
	defer root.Close()
	sum, room := sha256.New(), int64(maxRefBytes)
	queue := []string{"HEAD", "packed-refs", "refs", "reftable"}
	if linked, err := root.OpenFile("worktrees", os.O_RDONLY|syscall.O_DIRECTORY, 0); err == nil {
		names, _ := linked.Readdirnames(maxRefFiles)
		linked.Close()
		slices.Sort(names)
		for _, name := range names {
			queue = append(queue, "worktrees/"+name+"/HEAD", "worktrees/"+name+"/refs", "worktrees/"+name+"/reftable")
		}
	}
	for i := 0; i < len(queue); i++ {
		f, err := root.OpenFile(queue[i], os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return ""
		}
		info, err := f.Stat()
		if err == nil && info.IsDir() {
			names, _ := f.Readdirnames(maxRefFiles)
			slices.Sort(names)
			for _, name := range names {
				queue = append(queue, queue[i]+"/"+name)
			}
		} else if err == nil && info.Mode().IsRegular() {
			if room -= min(info.Size(), maxRefBytes+1); room >= 0 {
				fmt.Fprintf(sum, "%s\x00%d\x00", queue[i], info.Size())
				_, err = io.CopyN(sum, f, info.Size())
			}
		}
		if f.Close(); err != nil || room < 0 || len(queue) > maxRefFiles {
			return ""
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
