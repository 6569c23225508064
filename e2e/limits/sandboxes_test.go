package limits

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/internal/warden"
)

// box returns a new sandbox, with more parameters of sandbox.create.
func (t *trial) box(more obj) string { return t.do("sandbox.create", with(obj{}, more)).str("id") }

func (t *trial) exec(box, script string) reply {
	return t.do("sandbox.exec", obj{"sandbox": box, "command": []string{"sh", "-c", script}})
}

// sh is exec for a script that must succeed.
func (t *trial) sh(box, script string) {
	t.Helper()
	if r := t.exec(box, script); r.at("exitCode") != 0.0 {
		t.Fatalf("%s: %s", script, r.bytes("stderr"))
	}
}

// confinedDoor returns where to dial for a connection of a sandboxed session to the daemon.
func (t *trial) confinedDoor() string {
	_, address := t.door("unix:$BERTH_SOCKET", obj{"sandbox": obj{}})
	return address
}

// proxy returns a session in a sandbox with some rules, and where to dial its proxy.
func (t *trial) proxy(allow ...string) (session, address string) {
	return t.door("tcp:${HTTP_PROXY#http://}", obj{"sandbox": obj{"allow": allow}})
}

// server answers /N with a head of N bytes, and returns its address.
func (t *trial) server() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := 100
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &size) // or it stays
		conn, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			_, _ = io.WriteString(conn, head("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n", size)) // it may be cut off
			conn.Close()
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// guard returns the dialer of a proxy with no network. Its name has n addresses, and connect stands in for each try.
func guard(n int, connect func(ctx context.Context, i int) error) func(context.Context) error {
	addresses := many(n, func(i int) string { return fmt.Sprint("127.0.0.", i+1) })
	g := &proxy.Guard{
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return many(n, func(i int) netip.Addr { return netip.MustParseAddr(addresses[i]) }), nil
		},
		Connect: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			conn, _ := net.Pipe()
			return conn, connect(ctx, int(to.Addr().As4()[3]))
		},
		Own: func() ([]netip.Addr, error) { return nil, nil },
	}
	g.SetRules(must(proxy.ParseRules(append(addresses, "a.test"))))
	return func(ctx context.Context) error { return errOf(g.DialContext(ctx, "tcp", "a.test:80")) }
}

func getFrom(host, path string) string {
	return "GET http://" + host + path + " HTTP/1.1\r\nHost: " + host + "\r\n"
}

var _ = quick("sandboxes", table{
	"a sandbox's mounts, secrets, addressees or grants of tools": func(t *trial) {
		t.alone()
		dir := t.folder()
		t.each(t.n(0)+1, func(i int) error {
			return errors.Join(writeFile(dir+"/"+item(i), ""), t.try("secret.set", obj{"name": item(i), "value": "v"}))
		})
		t.field(t.n(0), listOf(`{"path":"`+dir+`/i%d"}`), "sandbox.create", obj{"mounts": it})
		for _, name := range []string{"secrets", "mailTo", "tools"} {
			t.field(t.n(0), listOf(`"i%d"`), "sandbox.create", obj{name: it})
		}
		for method, name := range map[string]string{"sandbox.grantMail": "mailTo", "sandbox.grantTools": "tools"} {
			box := t.box(obj{name: many(t.n(0)-1, item)})
			t.count(t.n(0), t.n(0)-1, func(i int) error { return t.try(method, obj{"sandbox": box, "add": []string{fmt.Sprint("more", i)}}) })
		}
	},
	"the least memory, and the fewest processes, that it can be given": func(t *trial) {
		for i, name := range []string{"memoryBytes", "processes"} {
			t.refused(t.n(i), func() error { return t.try("sandbox.create", obj{name: t.n(i) - 1}) })
			t.sh(t.box(obj{name: t.n(i)}), "true")
		}
	},
	"/dev/shm": func(t *trial) {
		const memory = 64 * mib
		box := t.box(obj{"memoryBytes": memory})
		t.between(memory/2, memory+1, func(n int) bool {
			return t.exec(box, fmt.Sprintf("head -c %d /dev/zero >/dev/shm/f", n)).at("exitCode") == 0.0
		})
	},
	"the input of sandbox.exec, without streams": func(t *trial) {
		t.field(t.n(0), binary, "sandbox.exec", obj{"sandbox": t.box(nil), "command": []string{"cat"}, "input": it})
	},
	"each output of sandbox.exec, without streams": func(t *trial) {
		box := t.box(nil)
		for name, to := range map[string]string{"stdout": "", "stderr": ">&2"} {
			t.cuts(t.n(0), func(n int) int {
				r := t.exec(box, spew(n)+to)
				t.equal("truncated", r.at("truncated") == true, n > t.n(0))
				return len(r.bytes(name))
			})
		}
	},
	"timeoutMs of sandbox.exec": func(t *trial) {
		t.field(t.n(0), number, "sandbox.exec", obj{"sandbox": t.box(nil), "command": []string{"true"}, "timeoutMs": it})
	},
	"connections of one sandboxed session": func(t *trial) {
		address := t.confinedDoor()
		served := many(t.n(0), func(int) *trial { return t.through(t.greet(t.dial(address))) })
		late, answered := t.dial(address), make(chan struct{})
		go func() {
			defer close(answered)
			if err := raw(late, request("mail.inbox", 100)); err != nil {
				t.Error(err)
			}
		}()
		for _, in := range served {
			in.do("mail.inbox", nil)
		}
		t.equal("one more is served", closed(answered), false)
		served[0].peer.Close()
		<-answered
	},
	"calls at once on such a connection, and a message on it": func(t *trial) {
		address := t.confinedDoor()
		t.callsAtOnce(t.n(0), address)
		t.edge(t.n(1), func(n int) error { return raw(t.dial(address), request("mail.inbox", n)) })
	},
	"the share of each that sandboxed senders can fill, all together": func(t *trial) {
		t.alone()
		t.share(t.through(t.greet(t.dial(t.confinedDoor()))))
	},
	"secrets": func(t *trial) {
		t.alone()
		t.count(t.n(0), 0, func(i int) error { return t.try("secret.set", obj{"name": item(i), "value": "v"}) })
		t.do("secret.set", obj{"name": item(0), "value": "changed"})
	},
	"a secret's name": field(text, "secret.set", obj{"name": it, "value": "v"}),
	"a secret's value": func(t *trial) {
		t.field(t.n(0), unseen(text), "secret.set", obj{"name": "LONG", "value": it})
		t.sh(t.box(obj{"secrets": []string{"LONG"}}), fmt.Sprint("test ${#LONG} = ", t.n(0)))
	},
	"a sandbox's rules": func(t *trial) {
		t.field(t.n(0), listOf(`"i%d.test"`), "sandbox.create", obj{"allow": it})
		box := t.box(obj{"allow": many(t.n(0)-1, func(i int) string { return item(i) + ".test" })})
		t.count(t.n(0), t.n(0)-1, func(i int) error {
			return t.try("sandbox.allow", obj{"sandbox": box, "rules": []string{item(i) + ".more.test"}})
		})
	},
	"the headers of a plain HTTP request or response": func(t *trial) {
		host := t.server()
		_, address := t.proxy(host)
		t.edge(t.n(0), func(n int) error { return exchange(t.dial(address), head(getFrom(host, "/"), n)) })
		t.fits(t.n(0), func(n int) bool { return exchange(t.dial(address), getFrom(host, fmt.Sprint("/", n))+"\r\n") == nil })
	},
	"addresses of a name that are tried": bubble(func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			return guard(n, func(_ context.Context, i int) error {
				if i < n {
					return io.EOF
				}
				return nil
			})(t.ctx) == nil
		})
	}),
	"looking a name up and connecting": bubble(func(t *trial) {
		dial := guard(1, func(ctx context.Context, _ int) error { <-ctx.Done(); return ctx.Err() })
		t.takes(t.time(0), func() { t.fails(dial(t.ctx), "deadline") })
	}),
})

var _ = heavy("sandboxes", table{
	"sandboxes": func(t *trial) {
		t.do("sandbox.stop", obj{"sandbox": t.box(nil)})
		t.seed(series+"INSERT INTO sandboxes SELECT i, json_set(record, '$.id', i || '', '$.name', i || ''), 0 FROM series, sandboxes", t.n(0)-2)
		t.count(t.n(0), t.n(0)-1, func(int) error { return t.try("sandbox.create", obj{}) })
		t.equal("those listed", t.do("sandbox.list", nil).len(""), t.n(0))
	},
	"a sandbox's sessions, beyond which none is created from inside": func(t *trial) {
		for i, script := range []string{"exec cat", "true"} {
			s, in := t.inside(obj{"sandbox": obj{}})
			first := t.do("session.show", obj{"session": s})
			for range t.n(i) - 2 {
				if other := t.run(script, obj{"in": first.str("sandboxId"), "cwd": first.str("cwd")}); script == "true" {
					t.wait(other)
				}
			}
			t.count(t.n(i), t.n(i)-1, func(int) error {
				return in.try("mail.create", obj{"task": "go", "existingProject": obj{"path": first.str("cwd")}})
			})
		}
	},
	"its forwarded ports": func(t *trial) {
		box := t.box(nil)
		t.count(t.n(0), 0, func(i int) error { return t.try("sandbox.port", obj{"sandbox": box, "port": 2000 + i}) })
	},
	"its open connections, outward and inward": func(t *trial) {
		host := t.server()
		_, address := t.proxy(host)
		for range t.n(0) {
			t.ok(exchange(t.dial(address), getFrom(host, "/")+"\r\n"))
		}
		t.names(t.n(0), exchange(t.dial(address), getFrom(host, "/")+"\r\n"))

		// A server inside leads back here, through a socket in the sandbox's folder.
		dir := t.folder()
		l := must(net.Listen("unix", dir+"/back"))
		defer l.Close()
		go func() { _ = http.Serve(l, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
		s := t.run(fmt.Sprintf("'%s' relay tcp:127.0.0.1:2000 unix:back", self), obj{"cwd": dir, "sandbox": obj{"mounts": []obj{{"path": self}}}})
		t.listens(dir)
		port := t.do("sandbox.port", obj{"sandbox": t.do("session.show", obj{"session": s}).str("sandboxId"), "port": 2000}).str("address")
		ask := func() error { return exchange(t.dial("tcp:"+port), getFrom(port, "/")+"\r\n") }
		for range t.n(0) {
			t.ok(ask())
		}
		t.equal("one more is served", ask() == nil, false)
	},
	"refusals that sandbox refusals lists": func(t *trial) {
		s, address := t.proxy()
		box := obj{"sandbox": t.do("session.show", obj{"session": s}).str("sandboxId")}
		for i, host := range many(t.n(0)+1, func(int) string { return t.server() }) {
			if i%70 == 69 { // a new start has a new minute
				t.do("sandbox.stop", box)
				t.listens(t.do("session.restart", obj{"session": s}).str("cwd"))
			}
			t.fails(exchange(t.dial(address), getFrom(host, "/")+"\r\n"), "403")
			if i+1 >= t.n(0) {
				t.until("the refusal", func() bool { return t.do("sandbox.refusals", box).has(strings.TrimPrefix(host, "127.0.0.1:")) })
				t.equal("refusals", t.do("sandbox.refusals", box).len(""), t.n(0))
			}
		}
	},
	"a sandbox's start": func(t *trial) {
		// The start finds a warden at work, whose socket comes late.
		id, h := t.box(nil), home.Home{Dir: t.b.Home}
		t.sh(id, "true")
		bubble(func(t *trial) {
			t.between(t.n(0)-10, t.n(0)+1, func(ms int) bool {
				spec := box.Spec{Dir: box.Dir(filepath.Join(h.Sandboxes(), id)), WardenSocket: t.folder() + "/late"}
				defer time.AfterFunc(time.Duration(ms)*time.Millisecond, func() { t.ok(os.Symlink(must(h.Socket(id+".out")), spec.WardenSocket)) }).Stop()
				return warden.Start(t.ctx, spec) == nil
			})
		})(t)
	},
})
