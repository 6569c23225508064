package provider

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/plugin"
)

// logins are the only commands that a login terminal runs, with the variable that tells each where to keep its credentials.
var logins = [...]struct{ key, command, home string }{
	{"claude", "claude setup-token", "CLAUDE_CONFIG_DIR"},
	{"codex", "codex login --device-auth", "CODEX_HOME"},
	{"grok", "grok login --device-auth", "GROK_HOME"},
}

const (
	loginRoot = "/tmp/paperclip-adapter-login/"
	// makeLoginHome makes a private folder, with no link on the way to it.
	makeLoginHome = `umask 077; if [ -L "${1%/*}" ] || [ -L "$1" ]; then echo it is a link; exit 1; fi; mkdir -p "$1" && chmod 700 "$1"`
)

func loginCommand(o plugin.LoginOpenParams) (run api.RunParams, err error) {
	name, ok := strings.CutPrefix(o.SessionHome, loginRoot)
	if id, err := uuid.Parse(name); !ok || err != nil || id.String() != name {
		return run, invalid("sessionHome must be %s followed by a UUID in lower case, not %.200q", loginRoot, o.SessionHome)
	}
	for _, login := range logins {
		if login.key == o.LoginCommandKey {
			return api.RunParams{Command: strings.Fields(login.command), Env: map[string]string{login.home: o.SessionHome}}, nil
		}
	}
	return run, invalid("loginCommandKey is claude, codex or grok, not %.80q", o.LoginCommandKey)
}

// terminal starts a session in a sandbox.
func (p *provider) terminal(ctx context.Context, box api.Sandbox, run api.RunParams) (api.Session, error) {
	run.In, run.Cwd, run.Mode, run.Agent, run.Inherit = box.ID, workspace(box), api.TTY, api.AgentNone, inherited()
	return client.Do(ctx, p.client, api.SessionRun, run)
}

func (p *provider) openLogin(ctx context.Context, host *plugin.Host, o plugin.LoginOpenParams) (plugin.LoginSession, error) {
	run, err := loginCommand(o)
	if err != nil {
		return plugin.LoginSession{}, err
	}
	c, err := p.open(ctx, host, &p.logins, o.HostRouteID, o.CompanyID, o.ProviderLeaseID, func(u use, r *route, input io.Reader, started func()) error {
		if _, err := p.shell(u, runner.Command{}, makeLoginHome, o.SessionHome); err != nil {
			return fmt.Errorf("make %s: %w", o.SessionHome, err)
		}
		// A stop must still leave the time to learn of the session, and to remove it.
		after, cancel := context.WithCancel(context.WithoutCancel(u.ctx))
		defer cancel()
		defer context.AfterFunc(u.ctx, func() { time.AfterFunc(cleanupWait, cancel) })()
		run.Name = "login-" + r.WorkerSessionID
		session, err := p.terminal(after, u.box, run)
		if err != nil {
			return err
		}
		started()
		exit := plugin.LoginExitParams{Channel: r.Channel, ExitCode: p.converse(u.ctx, session.ID, input, func(chunk string) error {
			return tell(r, host, plugin.LoginPTYOutput, plugin.LoginOutputParams{Channel: r.Channel, Chunk: chunk})
		})}
		_ = p.removeSession(after, session.ID)       // its log holds a credential; failing this, it goes with the lease
		_ = tell(r, host, plugin.LoginPTYExit, exit) // the host may be gone
		return nil
	})
	return plugin.LoginSession{WorkerSessionID: c.WorkerSessionID}, err
}

// converse relays a session's input and output until it or ctx ends, and returns its exit code if it has one.
func (p *provider) converse(ctx context.Context, session string, input io.Reader, emit func(string) error) *int {
	go io.Copy(writerFunc(func(data []byte) error { //nolint:errcheck // it ends with the route
		_, _ = client.Do(ctx, p.client, api.SessionType, api.TypeParams{Session: session, Data: data}) // it may have ended
		return nil
	}), input)
	output := &textWriter{emit: emit}
	if p.client.Logs(ctx, output, api.LogsParams{Session: session, Follow: true}, nil) != nil || output.flush() != nil {
		return nil
	}
	ended, _ := client.Do(ctx, p.client, api.SessionWait, api.WaitParams{Session: session}) // or else no code is known
	return ended.ExitCode
}

func (p *provider) typeInLogin(_ context.Context, _ *plugin.Host, in plugin.LoginInputParams) (plugin.Void, error) {
	r, err := p.logins.session(in.WorkerSessionID)
	if err == nil {
		r.write([]byte(in.Data))
	}
	return plugin.Void{}, err
}

func (p *provider) stopLogin(_ context.Context, _ *plugin.Host, s plugin.LoginSession) (plugin.Void, error) {
	r, err := p.logins.session(s.WorkerSessionID)
	if err == nil {
		r.stop()
	}
	return plugin.Void{}, err
}
