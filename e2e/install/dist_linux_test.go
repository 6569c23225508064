package install

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/internal/cli"
	"github.com/berth/berth/internal/need"
)

func TestTheArchiveInstallsAndServesTheConsole(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	contains(t, "the check", u.sh(`cd "${1%/*}" && sha256sum --strict -c "$1"`, packaged(t, "SHA256SUMS")), ".tar.gz: OK", ".deb: OK")
	u.sh("mkdir -m 700 .local .local/share")
	u.unpack()
	if mode := u.sh("stat -c %a .local/share"); mode != "700" {
		t.Errorf("unpacking gave ~/.local/share the mode %s", mode)
	}
	answers := u.startSession()

	get := func(url string) string {
		response, err := http.Get(url)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s, %v", url, response.Status, err)
		}
		return string(body)
	}
	origin := regexp.MustCompile(`^http://[^/]+`).FindString(u.sh("berth web --no-open"))
	script := regexp.MustCompile(`/assets/[^"]+\.js`).FindString(get(origin + "/"))
	if script == "" {
		t.Fatal("the console's page has no script")
	}
	get(origin + script)

	u.unpack() // over the running binary
	answers()
	contains(t, "a new session", u.sh("berth run -- berth version"), *u.daemon().Version)

	contains(t, "the notices", u.sh("cat .local/share/doc/berth/THIRD-PARTY-NOTICES"),
		"Go, its standard library", "modernc.org/sqlite v", "github.com/spf13/cobra v", "Apache License", "npm: react ", "npm: @xterm/xterm ")
	u.sh("cd .local/share && ls doc/berth/LICENSE doc/berth/docs/sessions.md zsh/site-functions/_berth fish/vendor_completions.d/berth.fish")
	contains(t, "bash's completion", u.sh(`bash -c '. .local/share/bash-completion/completions/berth; complete -p berth'`), "__start_berth")
}

func TestTheManPageHasEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	need.Program(t, "man")
	u := newUser(t)
	u.unpack()
	page := u.sh("MANWIDTH=200 man --warnings=w -l .local/share/man/man1/berth.1 2>warnings")
	if warnings := u.sh("cat warnings"); warnings != "" {
		t.Error(warnings)
	}
	contains(t, "the page", page, "--json", `Ctrl-\ detaches`, "--timeout ran out", "BERTH_SESSION", "NO_COLOR", "config.toml", "daemon.log")
	sections := regexp.MustCompile(`(?m)^   berth `).Split(page, -1)
	var walk func(*cobra.Command)
	walk = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if cmd.Hidden {
				continue
			}
			heading, section := strings.TrimPrefix(parent.CommandPath()+" "+strings.ReplaceAll(cmd.Use, "…", "...")+"\n", "berth "), ""
			for _, s := range sections {
				if strings.HasPrefix(s, heading) {
					section = s
				}
			}
			contains(t, "the page", section, heading)
			cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
				if !f.Hidden {
					contains(t, cmd.CommandPath(), section, "--"+f.Name)
				}
			})
			walk(cmd)
		}
	}
	walk(cli.Commands())
}

func TestTheDebInstallsOverRunningSessions(t *testing.T) {
	t.Parallel()
	need.Program(t, "dpkg")
	deb, u := packaged(t, "*.deb"), newUser(t)
	u.env = append(u.env, "PATH="+u.home+"/root/usr/bin:/usr/bin:/bin:/usr/sbin:/sbin")
	u.sh("mkdir -p root/var/lib/dpkg/updates root/var/lib/dpkg/info && touch root/var/lib/dpkg/status")
	const dpkg = `dpkg --root="$HOME/root" --log="$HOME/dpkg.log" --force-not-root `
	u.sh(dpkg+`-i "$1"`, deb)
	answers := u.startSession()
	contains(t, "the control file", run(t, exec.Command("dpkg-deb", "--field", deb)),
		"Version: "+*u.daemon().Version+"\n", "Architecture: "+runtime.GOARCH+"\n")
	u.sh("cd root && md5sum --strict -c var/lib/dpkg/info/berth.md5sums")
	u.sh("cd root/usr && ls lib/systemd/user/berth.service share/zsh/vendor-completions/_berth share/doc/berth/copyright && gzip -t share/man/man1/berth.1.gz")

	u.sh(dpkg+`-i "$1"`, deb)
	contains(t, "a new session", u.sh("berth run -- berth version"), *u.daemon().Version)
	u.sh("berth daemon restart")
	answers()

	u.sh("berth stop shell && berth daemon stop && " + dpkg + "--purge berth")
	if _, err := os.Stat(filepath.Join(u.home, "root/usr")); !os.IsNotExist(err) {
		t.Errorf("purging left /usr: %v", err)
	}
}
