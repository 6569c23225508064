package limits

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

// web has the daemon serve HTTP, and returns where to dial and a header that admits.
func (t *trial) web() (address, admit string) {
	if t.do("web.status", nil).at("running") != true {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		l.Close() // a port of its own outlasts a restart
		t.do("web.start", obj{"listen": l.Addr().String()})
	}
	link := t.do("web.start", obj{"token": true})
	host := strings.TrimPrefix(link.str("origin"), "http://")
	return "tcp:" + host, "Host: " + host + "\r\nAuthorization: Bearer " + link.str("token") + "\r\n"
}

func (t *trial) get(url string) int {
	request := must(http.NewRequestWithContext(t.ctx, http.MethodGet, url, nil))
	request.Close = true
	response := must(http.DefaultTransport.RoundTrip(request))
	response.Body.Close()
	return response.StatusCode
}

// exchange sends a request, and returns the answer as an error unless it is a success.
func exchange(conn net.Conn, request string) error {
	go func() { _, _ = io.WriteString(conn, request) }() // a refusal may come first
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return errors.New(response.Status + ": " + string(body))
	}
	return err
}

func post(path, headers, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, headers, len(body), body)
}

// head pads the start of a request or a response to n bytes, with its end.
func head(start string, n int) string { return start + "X: " + xs(n-len(start)-7) + "\r\n\r\n" }

func spaced(n int) string { return "{}" + strings.Repeat(" ", n-2) }

// idles wants a connection closed once it has sent some text and then nothing for the time of the limit.
func (t *trial) idles(address, text string) {
	t.lasts(t.time(0), func() {
		conn := t.dial(address)
		must(io.WriteString(conn, text))
		t.ok(errOf(io.ReadAll(conn)))
	})
}

var _ = quick("http", table{
	"a request's body": func(t *trial) {
		address, admit := t.web()
		t.edge(t.n(0), func(n int) error { return exchange(t.dial(address), post("/api/session.list", admit, spaced(n))) })
	},
	"a request's headers": func(t *trial) {
		address, admit := t.web()
		t.ok(exchange(t.dial(address), head("GET /healthz HTTP/1.1\r\n"+admit, t.n(0))))
		t.fails(exchange(t.dial(address), head("GET /healthz HTTP/1.1\r\n"+admit, t.n(0)+t.n(1)+1)), "431")
	},
	"HTTP connections": func(t *trial) {
		t.alone()
		address, admit := t.web()
		ask := func() error { return exchange(t.dial(address), "GET /healthz HTTP/1.1\r\n"+admit+"\r\n") }
		for range t.n(0) {
			t.ok(ask())
		}
		t.equal("one more is served", ask() == nil, false)
	},
	"wrong links, cookies and tokens": func(t *trial) {
		t.alone()
		address, admit := t.web()
		wrong := post("/api/session.list", strings.Replace(admit, "Bearer ", "Bearer x", 1), "{}")
		for range t.n(0) {
			t.fails(exchange(t.dial(address), wrong), "401")
		}
		t.refused(t.n(0), func() error { return exchange(t.dial(address), wrong) })
		t.ok(exchange(t.dial(address), post("/api/session.list", admit, "{}")))
	},
	"links, cookies and tokens": func(t *trial) {
		t.alone()
		t.web()
		t.do("web.revoke", obj{"all": true})
		for kind, add := range map[string]func(int) error{
			"token": func(int) error { return t.try("web.start", obj{"token": true}) },
			"cookie": func(int) error {
				r, err := t.call("web.start", nil)
				t.get(r.str("url"))
				return err
			},
		} {
			t.keeps(t.n(0), add, func() int { return strings.Count(line(t.do("web.status", nil).value), `"kind":"`+kind) })
		}
		t.keeps(t.n(0), func(int) error { return t.try("web.start", nil) }, func() int { return strings.Count(line(t.do("web.status", nil).value), `"kind":"link`) })
	},
	"--public, --allow-origin": func(t *trial) {
		t.alone()
		for _, name := range []string{"public", "allowOrigins"} {
			t.field(t.n(0), listOf(`"https://i%d.test"`), "web.start", obj{"listen": "127.0.0.1:0", name: it},
				func(reply) reply { return t.do("web.status", nil) })
		}
	},
})

var _ = heavy("http", table{
	"addresses whose wrong ones are counted": func(t *trial) {
		address, admit := t.web()
		wrong := post("/api/session.list", strings.Replace(admit, "Bearer ", "Bearer x", 1), "{}")
		from := func(i int) error {
			dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 1, byte(i/200), byte(1+i%200))}}
			conn := must(dialer.DialContext(t.ctx, "tcp", strings.TrimPrefix(address, "tcp:")))
			defer conn.Close()
			return exchange(conn, wrong)
		}
		for i := range t.n(0) {
			t.fails(from(i), "401")
		}
		t.fails(from(t.n(0)), "429")
	},
})

var _ = slow("http", table{
	"sending a request's headers": func(t *trial) {
		address, _ := t.web()
		t.idles(address, "GET /healthz HTTP/1.1\r\n")
	},
	"sending all of it, taking one answer or page of events, or idling between requests": func(t *trial) {
		address, admit := t.web()
		t.idles(address, strings.TrimSuffix(post("/api/session.list", admit, "{}"), "}"))
		t.idles(address, "GET /healthz HTTP/1.1\r\n"+admit+"\r\n")
	},
})
