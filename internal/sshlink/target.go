package sshlink

import (
	"cmp"
	"context"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"unicode"

	"github.com/berth/berth/wire"
)

// A Target is a machine, and where berth is on it.
type Target struct {
	user, host, port string
	berth, home      string
}

// Parse reads ssh://[USER@]HOST[:PORT][?berth=PATH&home=FOLDER].
func Parse(address string) (t Target, err error) {
	bad := func(why string) (Target, error) {
		return Target{}, wire.Errorf(wire.CodeInvalidArgument, "bad address: %s; write ssh://[USER@]HOST[:PORT][?berth=PATH&home=FOLDER]", why)
	}
	u, err := url.Parse(address)
	if err != nil || len(address) > 2048 || u.Scheme != "ssh" || u.Opaque != "" || u.Fragment != "" {
		return bad("it is not an ssh:// URL")
	}
	query, err := url.ParseQuery(u.RawQuery)
	t = Target{u.User.Username(), u.Hostname(), u.Port(), query.Get("berth"), query.Get("home")}
	query.Del("berth")
	query.Del("home")
	port, _ := strconv.Atoi(cmp.Or(t.port, "22"))
	switch _, password := u.User.Password(); {
	case password:
		return bad("it has a password, which only ssh itself may ask for")
	case t.host == "" || !word(t.host, "._-:") || !word(t.user, "._-@"):
		return bad("a user and a host have letters, digits, '.', '_' and '-', and do not start with '-'")
	case port < 1 || port > 65535:
		return bad("a port goes from 1 to 65535")
	case u.Path != "" && u.Path != "/" || err != nil || len(query) > 0:
		return bad("only berth and home may follow the host")
	case strings.ContainsFunc(t.berth+t.home, unicode.IsControl):
		return bad("a path has a control character")
	}
	return t, nil
}

// word reports whether text is safe even in a ProxyCommand's %h or %r.
func word(text, marks string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return strings.Trim(text, letters+marks) == "" && !strings.HasPrefix(text, "-")
}

// Host returns the machine's name as ssh knows it.
func (t Target) Host() string { return t.host }

// start finds berth, also where the PATH of a shell that is not a login shell does not lead.
const start = `[ -z "$1" ] || export BERTH_HOME="$1"; shift; PATH="$PATH:$HOME/.local/bin:$HOME/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin"; exec "$@"`

// Command returns the ssh that runs berth with args over there. Unless it may prompt, it fails instead.
func (t Target) Command(ctx context.Context, prompt bool, args ...string) *exec.Cmd {
	ssh := []string{"-T", "-oRemoteCommand=none", "-oClearAllForwardings=yes", "-oConnectTimeout=10", "-oServerAliveInterval=10"}
	if !prompt {
		ssh = append(ssh, "-oBatchMode=yes")
	}
	if t.user != "" {
		ssh = append(ssh, "-l", t.user)
	}
	if t.port != "" {
		ssh = append(ssh, "-p", t.port)
	}
	line := "exec sh -c"
	for _, arg := range append([]string{start, "sh", t.home, cmp.Or(t.berth, "berth")}, args...) {
		// Outside the quotes, these two mean the same to every shell, fish included.
		line += " '" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(arg) + "'"
	}
	return exec.CommandContext(ctx, "ssh", append(ssh, "--", t.host, line)...)
}
