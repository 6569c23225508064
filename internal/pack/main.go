// Pack is make dist: it builds berth for each GOOS/GOARCH in its arguments,
// and writes archives, Debian packages and their checksums. It runs in the
// root of a checkout whose console is built, and is linked with the flags that
// it gives to berth, so it has berth's version. One commit and one toolchain
// always give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/version"
)

const (
	product = "./cmd/berth"
	sums    = "SHA256SUMS"
)

func main() {
	out := flag.String("o", "dist", "the folder to write to")
	ldflags := flag.String("ldflags", "", "the linker's flags")
	flag.Parse()
	if err := pack(*out, *ldflags, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "make dist:", err)
		os.Exit(1)
	}
}

// pack writes nothing until every platform is built.
func pack(out, ldflags string, platforms []string) error {
	r, err := thisRelease()
	if err != nil {
		return err
	}
	common, err := commonFiles(r)
	if err != nil {
		return err
	}
	packages := files{}
	for _, name := range platforms {
		system, arch, ok := strings.Cut(name, "/")
		if !ok {
			return fmt.Errorf("the platform %q is not like linux/amd64", name)
		}
		fmt.Println("building berth", r.version, "for", name)
		content, err := platformFiles(system, arch, ldflags)
		if err != nil {
			return err
		}
		maps.Copy(content, common)
		base := fmt.Sprintf("berth-%s-%s-%s", r.version, system, arch)
		packages[base+".tar.gz"] = r.archive(base, content)
		if system == "linux" {
			packages[fmt.Sprintf("berth_%s_%s.deb", r.version, arch)] = r.deb(arch, content)
		}
	}
	return write(out, packages)
}

// A release is what its packages say of themselves.
type release struct {
	version, maintainer string
	time                time.Time
}

func thisRelease() (r release, err error) {
	r.version = version.String()
	_, stamp, _ := strings.Cut(r.version, "+")
	if r.time, err = time.Parse(version.StampLayout, stamp); err != nil {
		return r, errors.New("the version needs the time of a commit; run make dist in a git checkout")
	}
	// Else a later build could seem older than this one.
	if tag, err := output(nil, "git", "describe", "--tags", "--abbrev=0", "--match=v[0-9]*"); err == nil && tag != "v"+version.Release {
		return r, fmt.Errorf("the latest tag is %s, but Release in internal/version is %s; make them agree", tag, version.Release)
	}
	r.maintainer, err = output(nil, "git", "log", "-1", "--format=%cn <%ce>")
	return r, err
}

// write replaces the packages in a folder, and leaves anything else there.
func write(out string, packages files) error {
	err := os.MkdirAll(out, 0o777)
	last, _ := os.ReadFile(filepath.Join(out, sums)) // there may be none
	for line := range strings.Lines(string(last)) {
		if _, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && strings.HasPrefix(name, "berth") {
			_ = os.Remove(filepath.Join(out, filepath.Base(name))) // it may be gone
		}
	}
	var list bytes.Buffer
	for _, name := range packages.names() {
		fmt.Fprintf(&list, "%x  %s\n", sha256.Sum256(packages[name]), name)
		err = errors.Join(err, os.WriteFile(filepath.Join(out, name), packages[name], 0o666))
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, sums), list.Bytes(), 0o666)
}

// files are contents by path.
type files map[string][]byte

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

// output runs a command with more variables, and returns what it printed.
func output(env []string, argv ...string) (string, error) {
	var problem bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &problem
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", argv[0], argv[1], err, &problem)
	}
	return strings.TrimSpace(string(out)), nil
}
