package layer

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// The attributes of overlayfs. One that starts with nestedAttr belongs to an overlay inside the sandbox.
const (
	overlayAttr = "user.overlay."
	nestedAttr  = overlayAttr + "overlay."
	opaqueAttr  = overlayAttr + "opaque"
)

// A stack is one folder as an overlay shows it: that folder in each layer that
// adds to it, topmost first. An empty stack is a folder that is not there.
type stack []level

type level struct {
	folder
	layer string
}

// An entry is what a stack has under a name. The zero entry is nothing.
type entry struct {
	level
	st unix.Stat_t
}

// openStack opens the folder at path in an overlay of layers.
func openStack(layers []string, path string) (s stack, err error) {
	for _, layer := range layers {
		root, err := cwd.enter(layer)
		if err != nil {
			s.close()
			return nil, at("open", layer, err)
		}
		s = append(s, level{root, layer})
	}
	for _, name := range split(path) {
		parent := s
		s, err = parent.enter(name)
		if parent.close(); err != nil {
			return nil, at("open", path, err)
		}
	}
	return s, nil
}

func (s stack) close() {
	for _, l := range s {
		l.close()
	}
}

// names lists, in order, the names that any level has, hidden or not.
func (s stack) names() (all []string, err error) {
	for _, l := range s {
		names, err := l.names()
		if unlessGone(err) != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// find returns the topmost entry of a name, which may be a whiteout.
func (s stack) find(name string) (entry, error) {
	for _, l := range s {
		if st, err := l.stat(name); !errors.Is(err, unix.ENOENT) {
			return entry{l, st}, err
		}
	}
	return entry{}, nil
}

func (s stack) enter(name string) (sub stack, err error) {
	for i, l := range s {
		dir, err := l.enter(name)
		if errors.Is(err, unix.ENOENT) {
			continue
		} else if missing(err) { // anything but a folder hides all that is below
			break
		} else if err != nil {
			sub.close()
			return nil, err
		}
		if sub = append(sub, level{dir, l.layer}); i == len(s)-1 || dir.opaque() {
			break
		}
	}
	return sub, nil
}

func (f folder) opaque() bool {
	var value [2]byte
	n, _ := unix.Fgetxattr(int(f), opaqueAttr, value[:])
	return n == 1 && value[0] == 'y'
}

func whiteout(st *unix.Stat_t) bool { return kind(st) == unix.S_IFCHR && st.Rdev == 0 }
