package limits

// Environments, the Paperclip provider and other machines.

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/berth/berth/internal/sshtest"
	"github.com/berth/berth/plugin"
)

// lease starts berth's provider, and returns a way to call it about a new lease.
func (t *trial) lease() func(method string, params obj) (reply, error) {
	cmd := t.b.Command("paperclip", "worker")
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	t.ok(cmd.Start())
	conn := plugin.NewConn(struct {
		io.Reader
		io.WriteCloser
	}{out, in}, plugin.ConnOptions{Handler: func(context.Context, *plugin.Request) (any, error) { return nil, nil }})
	t.Cleanup(func() {
		conn.Close()
		_ = cmd.Wait() // it may have to be killed
	})
	about := obj{"driverKey": "berth", "companyId": "c", "environmentId": "e", "apiVersion": 1, "runId": "r"}
	call := func(method string, params obj) (r reply, err error) {
		err = conn.Call(t.ctx, &plugin.Invocation{ID: "i"}, method, with(about, params), &r.value)
		return r, err
	}
	must(call("initialize", nil))
	lease := must(call("environmentAcquireLease", nil))
	about = with(about, obj{"lease": lease.value, "providerLeaseId": lease.str("providerLeaseId")})
	return call
}

// environment has berth be the provider of one named e.
func (t *trial) environment() {
	dir := t.folder()
	t.ok(t.berth("paperclip", "package", dir))
	t.do("plugin.install", obj{"source": dir, "trusted": true})
	t.do("environment.add", obj{"name": "e", "driver": "berth", "config": obj{"reuseLease": true}})
}

// driver installs the driver d, which takes any config and answers nothing else.
func (t *trial) driver() {
	t.worker(obj{"environmentDrivers": []obj{{"driverKey": "d", "kind": "sandbox_provider", "displayName": "D", "configSchema": obj{}}}}, func(w *plugin.Worker) {
		hangs(plugin.EnvironmentAcquireLease)(w)
		hangs(plugin.EnvironmentExecute)(w)
		hangs(plugin.EnvironmentProbe)(w)
		plugin.Handle(w, plugin.EnvironmentValidateConfig, func(context.Context, *plugin.Host, plugin.ValidateEnvironmentParams) (plugin.ValidateEnvironmentResult, error) {
			return as[plugin.ValidateEnvironmentResult](obj{"ok": true}), nil
		})
	})
}

// fakeSSH gives the probe a daemon whose ssh is a script, and returns a way to add hosts.
func (t *trial) fakeSSH(script string) func(i int) error {
	dir := t.folder()
	t.write(dir+"/ssh", "#!/bin/sh\n"+script)
	t.alone("PATH=" + dir + ":" + os.Getenv("PATH"))
	url := "ssh://" + t.silent()
	return func(i int) error { return t.try("host.add", obj{"name": item(i), "url": url}) }
}

// silent returns the address of a server that says nothing.
func (t *trial) silent() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { l.Close() })
	return l.Addr().String()
}

func (t *trial) initFleet(nodes ...string) error {
	return t.berth("fleet", "init", t.folder()+"/fleet", "--server", t.silent(), "--node", strings.Join(nodes, ","))
}

var _ = quick("remote", table{
	"environments": func(t *trial) {
		t.driver()
		t.count(t.n(0), 0, func(i int) error { return t.try("environment.add", obj{"name": item(i), "driver": "d"}) })
	},
	"a node's name, which has no . in a fleet": func(t *trial) {
		t.edge(t.n(0), func(n int) error { return t.initFleet(xs(n)) })
	},
})

var _ = heavy("remote", table{
	"each output in a command's result": func(t *trial) {
		call := t.lease()
		t.between(t.n(0)-len(`""`), t.n(0)+1, func(n int) bool {
			r := must(call("environmentExecute", obj{"command": "sh", "args": []string{"-c", spew(n-1) + "; printf z"}}))
			t.equal("its end is kept", strings.HasSuffix(r.str("stdout"), "xz"), true)
			t.equal("truncated", r.at("metadata.truncated") == true, len(r.str("stdout")) < n)
			return len(r.str("stdout")) == n
		})
	},
	"ingress endpoints": func(t *trial) {
		call := t.lease()
		t.count(t.n(0), 0, func(i int) error {
			return errOf(call("environmentRunnerIngressEndpoint", obj{"port": 2000 + i, "path": "/"}))
		})
	},
	"channels and login terminals": func(t *trial) {
		call := t.lease() // one that has ended is open until the host closes it
		t.count(t.n(0), 0, func(i int) error {
			return errOf(call("duplexChannelOpen", obj{"hostRouteId": item(i), "command": []string{"true"}}))
		})
	},
	"idle leases of one environment": func(t *trial) {
		t.environment()
		leases := 0
		t.cuts(t.n(0), func(n int) int {
			for ; leases < n; leases++ {
				t.equal("its status", t.wait(t.run("true", obj{"environment": "e", "cwd": t.folder()})).at("exitCode"), 0)
			}
			t.until("the oldest to go", func() bool { return t.do("environment.list", nil).len("0.leases") <= t.n(0) })
			return t.do("environment.list", nil).len("0.leases")
		})
	},
	"SSH hosts": func(t *trial) { t.count(t.n(0), 0, t.fakeSSH("exit 255")) },
	"nodes of a fleet": func(t *trial) {
		t.edge(t.n(0), func(n int) error { return t.initFleet(many(n, item)...) })
	},
	"a file that a sync brings out": func(t *trial) {
		// The file is a hole, and its target is below a file, so one that is let through fails for that.
		call, target := t.lease(), t.write(t.folder()+"/file", "")+"/f"
		bring := func(n int) error {
			must(call("environmentExecute", obj{"command": "truncate", "args": []string{"-s", fmt.Sprint(n), "/tmp/f"}}))
			return errOf(call("environmentSyncOut", obj{"operations": []obj{{"operationId": "o", "files": []obj{{"kind": "file", "sourcePath": "/tmp/f", "targetPath": target}}}}}))
		}
		t.names(t.n(0), bring(t.n(0)+1))
		t.fails(bring(t.n(0)), "not a directory")
	},
})

var _ = slow("remote", table{
	"unread output of a command": func(t *trial) {
		t.environment()
		t.between(t.n(0), t.n(0)+16*mib, func(n int) bool { // the log and the streams hold some more
			// A command that is ended does not get to the end of its pause.
			s := t.run(fmt.Sprintf("head -c %d /dev/zero; sleep 15; echo finished >&2", n), obj{"environment": "e", "cwd": t.folder(), "lossless": true})
			leases := obj{"types": []string{"environment.lease"}, "limit": 1}
			t.until("its start", func() bool { return t.extent(s).num("end") > 0 })
			t.until("its end", func() bool {
				return t.do("session.offsets", obj{"session": s}).num("stderr.end") > 0 || t.do("events.recent", leases).str("events.0.data.state") != "running"
			})
			return strings.Contains(string(t.do("session.read", obj{"session": s, "stderr": true}).bytes("data")), "finished")
		})
	},
	"a release's wait for the lease's commands and syncs": func(t *trial) {
		call, ended := t.lease(), make(chan error)
		go func() {
			ended <- errOf(call("environmentExecute", obj{"command": "sh", "args": []string{"-c", ">/tmp/up; sleep 600"}}))
		}()
		must(call("environmentExecute", obj{"command": "sh", "args": []string{"-c", "until test -e /tmp/up; do sleep .1; done"}}))
		t.lasts(t.time(0), func() { must(call("environmentReleaseLease", nil)) })
		if err := <-ended; t.ctx.Err() != nil {
			t.Error("the command outlasted the release:", err)
		}
	},
	"connecting to a host": func(t *trial) {
		add := t.fakeSSH("exec sleep 600")
		t.lasts(t.time(0), func() { t.ok(add(0)) })
		t.equal("its state", t.do("node.list", nil).str("nodes.0.state"), "offline")
	},
	"an answer from a NATS server, or a node's first": func(t *trial) {
		t.lasts(t.time(0), func() { t.fails(t.try("fleet.join", obj{"url": "nats://" + t.silent(), "node": "n"}), "offline") })
	},
	"other calls to a provider": func(t *trial) {
		t.driver()
		t.do("environment.add", obj{"name": "e", "driver": "d"})
		t.lasts(t.time(0), func() { t.fails(t.try("environment.probe", obj{"environment": "e"}), "deadline") })
	},
	"a list's wait for a host": func(t *trial) {
		cable := sshtest.Start(t)
		t.stop()
		url := cable.Reach(t.b, newSite(t.T, usualMemory).b)
		t.start()
		t.equal("at first", t.do("host.add", obj{"name": "h", "url": url}).str("state"), "online")
		cable.Freeze()
		t.lasts(t.time(0), func() {
			t.equal("then", t.do("node.list", obj{"sessions": true, "fresh": true}).str("nodes.0.state"), "offline")
		})
	},
})
