package rootfs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
)

const libraryPath = box.Own + "/lib"

// A Loader is the dynamic linker that runs berth inside. It is empty unless
// berth was built with cgo and the sandbox has none of the host's folders.
type Loader string

// Command returns the program and the arguments that run berth with argv.
func (l Loader) Command(argv ...string) (string, []string) {
	if l == "" {
		return box.Berth, argv
	}
	return string(l), append([]string{argv[0], "--library-path", libraryPath, "--argv0", argv[0], box.Berth}, argv[1:]...)
}

// libraries returns the shared objects that this process has loaded, as mounts in libraryPath.
func libraries() (loader Loader, mounts []mount, err error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return "", nil, err
	}
	self, _ := os.Readlink("/proc/self/exe")
	for line := range strings.Lines(string(maps)) {
		start := strings.IndexByte(line, '/')
		if start < 0 {
			continue
		}
		path := strings.TrimSuffix(line[start:], "\n")
		name := filepath.Base(path)
		target := filepath.Join(libraryPath, name)
		if path == self || !strings.Contains(name, ".so") || slices.ContainsFunc(mounts, func(m mount) bool { return m.target == target }) {
			continue
		}
		fd, err := clone(unix.AT_FDCWD, path, readOnly)
		if err != nil {
			return "", nil, fmt.Errorf("cannot show %q, which berth is linked with: %w", path, err)
		}
		mounts = append(mounts, mount{target: target, fd: fd})
		if strings.HasPrefix(name, "ld-") {
			loader = Loader(target)
		}
	}
	return loader, mounts, nil
}
