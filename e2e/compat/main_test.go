// Package compat holds today's berth to what earlier releases promised: their
// running sessions, their stored homes and their public names.
package compat

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// A release is a commit that users may be running.
type release struct {
	commit string
	format int  // its database's user_version
	whole  bool // it has sandboxes and the board
}

var releases = []release{
	{"3ee4afe875256f2cab82aa8672ca303ce48f1049", 8, false},
	{"472aeba7d69649cf3caa1a90c0756763413b0f36", 55, true},
}

var (
	update = flag.Bool("update", false, "record the public names, or the fixture, that are missing")
	from   = flag.String("from", "", "take the names or the fixture from this `commit`, and not from the working tree")
)

const root = "../.."

func TestMain(m *testing.M) { berthtest.Main(m) }

func (r release) String() string { return r.commit[:7] }

// source returns a new folder with the release's files.
func (r release) source(t *testing.T) string {
	t.Helper()
	if exec.Command("git", "-C", root, "cat-file", "-e", r.commit+"^{commit}").Run() != nil {
		t.Skipf("this copy of berth has no commit %s; a shallow clone gets it with git fetch --unshallow", r)
	}
	dir := t.TempDir()
	unpack := exec.Command("tar", "-x", "-C", dir)
	unpack.Stdin = strings.NewReader(output(t, exec.Command("git", "-C", root, "archive", r.commit)))
	output(t, unpack)
	return dir
}

var building sync.Mutex

// binary returns the release's berth, which is built once and kept in the user's cache.
func (r release) binary(t *testing.T) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	cache, err := os.UserCacheDir()
	check(t, err)
	dir := filepath.Join(cache, "berth-test-releases", r.commit)
	path := filepath.Join(dir, "berth")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	source := r.source(t)
	when := exec.Command("git", "-C", root, "log", "-1", "--format=%cd", "--date=format-local:%Y%m%d%H%M%S", r.commit)
	when.Env = append(os.Environ(), "TZ=UTC")
	stamp := "-X github.com/berth/berth/internal/version.stamp=" + strings.TrimSpace(output(t, when))

	check(t, os.MkdirAll(dir, 0o755))
	partial, err := os.MkdirTemp(dir, "")
	check(t, err)
	defer os.RemoveAll(partial)
	quickly := "-gcflags=./...=-N -l -dwarf=false" // its own packages are compiled only for this
	build := exec.Command("go", "-C", source, "build", "-trimpath", "-buildvcs=false", quickly, "-ldflags", "-s -w "+stamp, "-o", partial, "./cmd/berth")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output(t, build)
	check(t, os.Rename(filepath.Join(partial, "berth"), path))
	return path
}

// chosen returns the commit that -from names.
func chosen(t *testing.T) release {
	return release{commit: strings.TrimSpace(output(t, exec.Command("git", "-C", root, "rev-parse", "--verify", *from+"^{commit}")))}
}

// subject returns the binary that names and fixtures are taken from.
func subject(t *testing.T) string {
	if *from != "" {
		return chosen(t).binary(t)
	}
	return berthtest.Binary(t)
}

// newUser returns an installation of binary in ~/bin, whose environment tells nothing of this machine.
func newUser(t *testing.T, binary string) *berthtest.Berth {
	t.Helper()
	b := berthtest.New(t)
	b.Binary = filepath.Join(b.Work("bin"), "berth")
	b.Env = append(b.Env, "PATH="+filepath.Dir(b.Binary)+":/usr/local/bin:/usr/bin:/bin", "TZ=UTC")
	check(t, os.MkdirAll(b.Home, 0o700))
	output(t, exec.Command("cp", "testdata/agent.sh", b.Dir))
	need.Program(t, "jq")
	install(t, b, binary)
	return b
}

// install replaces the user's berth as a package manager does: with a new file under the old name.
func install(t *testing.T, b *berthtest.Berth, binary string) {
	t.Helper()
	output(t, exec.Command("cp", binary, b.Binary+".new")) // a write by this process could leak to a fork, and make the file busy
	check(t, os.Rename(b.Binary+".new", b.Binary))
}

// shell runs a script as the user, and returns what it printed.
func shell(t *testing.T, b *berthtest.Berth, script string) string {
	t.Helper()
	cmd := b.Command("-c", script)
	cmd.Path, cmd.Args[0] = "/bin/sh", "sh"
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%.200s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
