//go:build linux

package provider_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/plugin"
)

const loginHome = "/tmp/paperclip-adapter-login/0b7e5c1a-3f52-4c1e-9d57-1f0e2a6b8c4d"

func (h host) channel(lease plugin.Lease, route string, command ...string) plugin.DuplexOpenParams {
	return plugin.DuplexOpenParams{HostRouteID: route, CompanyID: h.env.CompanyID, ProviderLeaseID: *lease.ProviderLeaseID, Command: command}
}

func (h host) login(lease plugin.Lease, route, key string) plugin.LoginOpenParams {
	return plugin.LoginOpenParams{HostRouteID: route, CompanyID: h.env.CompanyID, ProviderLeaseID: *lease.ProviderLeaseID, LoginCommandKey: key, SessionHome: loginHome}
}

func on(c plugin.Channel) func(note) bool { return func(n note) bool { return n.Channel == c } }

// exit waits for a route's end, and returns all that it sent.
func (h host) exit(c plugin.Channel) (last note, all []note) {
	all = h.await(on(c), func(notes []note) bool {
		return len(notes) > 0 && strings.HasSuffix(notes[len(notes)-1].Method, ".exit")
	})
	return all[len(all)-1], all
}

func decoded(notes []note) (data []byte) {
	for _, n := range notes {
		data = append(data, must(base64.StdEncoding.DecodeString(n.Chunk))...)
	}
	return data
}

func channels(h host) {
	lease := h.acquire()
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	every = bytes.Repeat(every, 1024)
	c := do(h, plugin.DuplexChannelOpen, h.channel(lease, "bytes", "sh", "-c", fmt.Sprint("echo noise >&2; head -c ", 2*len(every), "; exit 5")))
	other := do(h, plugin.DuplexChannelOpen, h.channel(lease, "other", "cat"))
	crossed := plugin.Channel{HostRouteID: c.HostRouteID, WorkerSessionID: other.WorkerSessionID}
	refused(h, plugin.DuplexChannelWrite, plugin.DuplexWriteParams{Channel: crossed, Data: []byte("x")}, "no open route")
	refused(h, plugin.DuplexChannelStop, crossed, "no open route")
	refused(h, plugin.DuplexChannelOpen, h.channel(lease, "bytes", "cat"), "open already")
	for range 2 {
		do(h, plugin.DuplexChannelWrite, plugin.DuplexWriteParams{Channel: c, Data: every})
	}
	last, all := h.exit(c)
	equal(h, "every byte", string(decoded(all)), strings.Repeat(string(every), 2))
	equal(h, "exit code", *last.ExitCode, 5)
	for range 2 {
		equal(h, "the reply to a close", do(h, plugin.DuplexChannelClose, plugin.ClosingChannel(crossed)), plugin.ClosingChannel(c))
	}
	refused(h, plugin.DuplexChannelWrite, plugin.DuplexWriteParams{Channel: c, Data: []byte("x")}, "no open route")
	do(h, plugin.DuplexChannelStop, other)
	last, _ = h.exit(other)
	equal(h, "a stop is an exit with no code", last.ExitCode == nil && !last.TransportClosed, true)

	_, all = h.exit(do(h, plugin.DuplexChannelOpen, h.channel(lease, "argv", "echo", "$HOME;", "`id`", "*")))
	equal(h, "arguments", string(decoded(all)), "$HOME; `id` *\n")
	refused(h, plugin.DuplexChannelOpen, h.channel(lease, "missing", "echo hello"), "echo hello")

	// The host never got this reply, or its close came first.
	lost := do(h, plugin.DuplexChannelOpen, h.channel(lease, "lost", "sleep", "600"))
	equal(h, "the reply to a close", do(h, plugin.DuplexChannelClose, plugin.ClosingChannel{HostRouteID: "lost"}), plugin.ClosingChannel(lost))
	equal(h, "processes", h.sh(lease, sleeps), "0")
	late, _ := h.heard(on(lost))
	equal(h, "frames of a closed route", len(late), 0)
	equal(h, "the reply to an early close", do(h, plugin.DuplexChannelClose, plugin.ClosingChannel{HostRouteID: "early"}), plugin.ClosingChannel{HostRouteID: "early"})
	refused(h, plugin.DuplexChannelOpen, h.channel(lease, "early", "cat"), "has been closed")

	c = do(h, plugin.DuplexChannelOpen, h.channel(lease, "cut", "cat"))
	do(h, plugin.EnvironmentDestroyLease, h.ending(lease))
	last, _ = h.exit(c)
	equal(h, "transportClosed", last.TransportClosed, true)
}

func logins(h host) {
	tools := h.Work("tools/bin")
	for _, name := range []string{"claude", "codex", "grok"} {
		write(tools+"/"+name, `#!/bin/sh
home=$CLAUDE_CONFIG_DIR$CODEX_HOME$GROK_HOME
test -t 0 && printf "${0##*/} $* $(stat -c '%a %n' $home) \342\202"
stty -echo; printf '\254?'; read code; echo "got $code"; exit 4`, 0o755)
	}
	h = start(h.t, h.Berth, "PATH="+tools+":/usr/bin:/bin")
	lease := h.acquire()
	for _, home := range []string{"", "/tmp", loginHome + "/", loginHome + "/../x", loginHome + "\n", strings.Replace(loginHome, "0b7e", "0B7E", 1), strings.ReplaceAll(loginHome, "-3f52-4c1e-9d57-", "3f524c1e9d57")} {
		p := h.login(lease, "bad", "codex")
		p.SessionHome = home
		refused(h, plugin.LoginPTYOpen, p, "sessionHome")
	}
	refused(h, plugin.LoginPTYOpen, h.login(lease, "bad", "sh"), "loginCommandKey")
	h.sh(lease, "ln -s /workspace /tmp/paperclip-adapter-login")
	refused(h, plugin.LoginPTYOpen, h.login(lease, "bad", "codex"), "link")
	h.sh(lease, "rm /tmp/paperclip-adapter-login")

	open := func(key, command string) plugin.Channel {
		c := plugin.Channel{HostRouteID: key, WorkerSessionID: do(h, plugin.LoginPTYOpen, h.login(lease, key, key)).WorkerSessionID}
		equal(h, "the prompt", joined(h.await(on(c), has("?"))), command+" 700 "+loginHome+" €?")
		return c
	}
	claude, codex, grok := open("claude", "claude setup-token"), open("codex", "codex login --device-auth"), open("grok", "grok login --device-auth")
	do(h, plugin.LoginPTYInput, plugin.LoginInputParams{WorkerSessionID: claude.WorkerSessionID, Data: "1234\r"})
	last, all := h.exit(claude)
	equal(h, "its end", *last.ExitCode == 4 && has("got 1234")(all), true)
	do(h, plugin.LoginPTYStop, plugin.LoginSession{WorkerSessionID: codex.WorkerSessionID})
	last, _ = h.exit(codex)
	equal(h, "exit code after a stop", last.ExitCode, nil)
	equal(h, "the reply to a close", do(h, plugin.LoginPTYClose, plugin.ClosingChannel{HostRouteID: "grok"}).HostRouteID, "grok")
	refused(h, plugin.LoginPTYInput, plugin.LoginInputParams{WorkerSessionID: grok.WorkerSessionID, Data: "x"}, "no open route")
	equal(h, "sessions, whose logs hold credentials", len(berthtest.JSON[[]api.Session](h.Berth, "ls", "-a")), 0)
}

func setup(h host) {
	s := do(h, plugin.EnvironmentStartInteractiveSetup, plugin.StartSetupParams{Environment: h.env, SessionID: "setup"})
	name := *s.ProviderLeaseID
	get := plugin.GetSetupParams{Environment: h.env, ProviderLeaseID: &name}
	equal(h, "status", s.Status, "waiting_for_user")
	equal(h, "command", s.ConnectionPayload.Command, "BERTH_HOME='"+h.Home+"' berth attach "+name)
	equal(h, "a connection that was not asked for", do(h, plugin.EnvironmentGetInteractiveSetup, get).ConnectionPayload, nil)
	user := h.Terminal(berthtest.Window{}, "attach", name)
	user.Type("echo ready >~/tools; echo done$?\r")
	user.Expect("done0")
	user.Type("exit\r")
	user.Exits(0)
	get.IncludeConnectionPayload = true
	do(h, plugin.EnvironmentGetInteractiveSetup, get)
	equal(h, "a new shell", h.Show(name).Status, api.Running)

	template := do(h, plugin.EnvironmentCaptureTemplate, plugin.CaptureTemplateParams{Environment: h.env, ProviderLeaseID: &name}).TemplateRef
	for _, status := range []string{"cancelled", "missing"} {
		equal(h, "status", do(h, plugin.EnvironmentCancelInteractiveSetup, plugin.CancelSetupParams{Environment: h.env, ProviderLeaseID: &name}).Status, status)
	}
	equal(h, "status", do(h, plugin.EnvironmentGetInteractiveSetup, get).Status, "missing")
	equal(h, "sessions", len(berthtest.JSON[[]api.Session](h.Berth, "ls", "-a")), 0)

	h = h.with(plugin.Object{"template": template})
	equal(h, "a lease from the template", h.sh(h.acquire(), "cat ~/tools"), "ready")
	rival := h.stranger()
	refused(rival, plugin.EnvironmentAcquireLease, plugin.AcquireLeaseParams{Environment: rival.env}, "not captured for this company")
	refused(rival, plugin.EnvironmentDeleteTemplate, plugin.DeleteTemplateParams{Environment: rival.env, TemplateRef: template}, "not captured for this company")
	for _, deleted := range []bool{true, false} {
		equal(h, "deleted", do(h, plugin.EnvironmentDeleteTemplate, plugin.DeleteTemplateParams{Environment: h.env, TemplateRef: template}).Deleted, deleted)
	}
}
