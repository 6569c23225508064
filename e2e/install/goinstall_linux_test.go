package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/version"
)

const module = "github.com/berth/berth"

// It installs the last commit, not the working tree, and leaves nothing in the real module cache.
func TestGoInstallThroughAGitURL(t *testing.T) {
	t.Parallel()
	need.Program(t, "git")
	dir, u := t.TempDir(), newUser(t)
	repo := filepath.Join(dir, "berth.git")
	run(t, exec.Command("git", "clone", "--quiet", "--bare", "--no-tags", checkout, repo))
	run(t, exec.Command("go", "mod", "download")) // a build fetches only what it needs

	// The dependencies are in the build cache. berth's own packages never are, under a version, so they are not optimised.
	install := exec.Command("go", "install", "-trimpath", "-modcacherw", "-gcflags="+module+"/...=-N -l -dwarf=false", "-ldflags=-w", module+"/cmd/berth@latest")
	install.Dir, install.Env = dir, append(os.Environ(),
		"CGO_ENABLED=0", "GOBIN="+u.home+"/.local/bin", "GOMODCACHE="+dir+"/modules", "GOSUMDB=off", "GONOPROXY="+module,
		"GOPROXY=file://"+run(t, exec.Command("go", "env", "GOMODCACHE"))+"/cache/download",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repo+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	u.sh("mkdir -p .local/bin")
	run(t, install)

	u.startSession()
	stamp := exec.Command("git", "-C", repo, "log", "-1", "--format=%cd", "--date=format-local:%Y%m%d%H%M%S")
	stamp.Env = append(os.Environ(), "TZ=UTC")
	if got, want := *u.daemon().Version, version.Release+"+"+run(t, stamp); got != want {
		t.Errorf("the version is %s, but make gives this commit %s", got, want)
	}
	contains(t, "berth web", u.sh("berth web --no-open"), "without the console", "archive or .deb", "berth daemon restart")
}
