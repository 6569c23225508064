package boxgit

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/subpath"
)

// findObjects adds a folder of objects that is named from dir, and those that it borrows from in turn.
func (g *Git) findObjects(dir, name string, granted []string) error {
	objects := resolve(dir, name)
	if objects == "" || slices.Contains(g.Objects, objects) {
		return nil
	} else if !subpath.Within(objects, g.Repo.Common) && !subpath.Within(objects, granted...) {
		return errElsewhere(dir, objects)
	}
	g.Objects = append(g.Objects, objects)
	alternates, _ := readIn(objects, "info/alternates", maxText)
	for line := range strings.SplitSeq(string(alternates), "\n") {
		if line != "" && line[0] != '#' {
			if err := g.findObjects(objects, line, granted); err != nil {
				return err
			}
		}
	}
	return nil
}

// lenders returns the folders that the private one borrows objects from.
func (g Git) lenders() []string { return append(slices.Clone(g.Objects), g.path(keptDir)) }

// borrowed returns where in the private folder a lender is mounted.
func borrowed(i int) string { return "borrowed/" + strconv.Itoa(i) }

// borrow makes the mount points for the lenders, and names them to git.
func (g Git) borrow() error {
	var alternates strings.Builder
	for i := range g.lenders() {
		if err := os.MkdirAll(g.path(privateDir, borrowed(i)), 0o755); err != nil {
			return err
		}
		alternates.WriteString("../" + borrowed(i) + "\n")
	}
	if err := errors.Join(os.Mkdir(g.path(keptDir), 0o755), g.write(privateDir+"/objects/info/alternates", alternates.String())); err != nil {
		return err
	}
	if !g.Unkept {
		g.Keep()
	}
	return nil
}

// maxKeptAtOnce is how many folders of objects Create makes links for. More would hold up the start.
const maxKeptAtOnce = 32

// Keep makes hard links to the host's objects. The host knows nothing of the
// sandbox's refs, so its gc may delete what they need. Where links cannot be
// made, as between file systems, the sandbox does without.
func (g Git) Keep() { g.keep(g.Objects[0]) }

func (g Git) keep(objects string) {
	entries, _ := os.ReadDir(objects)
	// In this order the packs come last, so an object that is being packed is found in one or the other.
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && (name == "pack" || len(name) == 2) {
			if err := linkAll(filepath.Join(objects, name), g.path(keptDir, name)); err != nil {
				return
			}
		}
	}
}

func linkAll(from, to string) error {
	source, err := os.OpenFile(from, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil //nolint:nilerr // git has just emptied it
	}
	defer source.Close()
	names, _ := source.Readdirnames(0)
	if len(names) == 0 {
		return nil
	} else if err := os.Mkdir(to, 0o755); err != nil {
		return err
	}
	target, err := os.Open(to)
	if err != nil {
		return err
	}
	defer target.Close()
	for _, name := range names {
		if ext := filepath.Ext(name); ext == ".pack" || ext == ".idx" || ext == ".promisor" || strings.Trim(name, "0123456789abcdef") == "" {
			if err := unix.Linkat(int(source.Fd()), name, int(target.Fd()), name, 0); errors.Is(err, syscall.EXDEV) {
				return err
			}
		}
	}
	return nil
}
