package web

import (
	"crypto/x509"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
)

// These settings are open to the network, so no test listens with them.
func TestSitesBeyondLoopback(t *testing.T) {
	named := &x509.Certificate{DNSNames: []string{"*.wild.example", "berth.example"}}
	for _, c := range []struct {
		listen      string
		port        int
		certificate *x509.Certificate
		origin      string
		hosts       map[string]bool
	}{
		{"0.0.0.0:0", 70, nil, "http://box:70", map[string]bool{
			"BOX:70": true, "192.0.2.1:70": true, "[2001:db8::1]:70": true, "box:71": false, "box": false, "other.example:70": false, "": false,
		}},
		{"192.0.2.1:80", 80, nil, "http://192.0.2.1", map[string]bool{"192.0.2.1": true, "192.0.2.1:80": true}},
		{":443", 443, named, "https://berth.example", map[string]bool{"berth.example": true, "a.wild.example": true, "other.example": false}},
		{"[::1]:0", 70, nil, "http://[::1]:70", map[string]bool{"[::1]:70": true, "box:70": false, "192.0.2.1:70": false}},
	} {
		settings, err := tidy(api.WebSettings{Listen: c.listen, Insecure: true})
		s := newSite(settings, &net.TCPAddr{Port: c.port}, c.certificate)
		if s.machine = "box"; err != nil || s.origin() != c.origin {
			t.Errorf("%s has the origin %s (%v)", c.listen, s.origin(), err)
		}
		for host, want := range c.hosts {
			if _, got := s.addressed(host); got != want {
				t.Errorf("%s answers to %q: %v", c.listen, host, got)
			}
		}
	}
}

func TestBadOrigins(t *testing.T) {
	for _, text := range []string{"", "*", "null", "a.example", "ftp://a", "http://", "http://*.a", "http://a/b", "http://a?b", "http://u@a", "http://a:b"} {
		if got, err := tidyOrigins([]string{text}); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestFailuresAreCountedByAddressAndMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a attempts
		for range 2 {
			for i := range api.MaxFailedSignIns + 1 {
				if err := a.add("192.0.2.1:5"); (err != nil) != (i == api.MaxFailedSignIns) {
					t.Fatalf("attempt %d gave %v", i, err)
				}
			}
			if err := a.add("192.0.2.2:5"); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestConnectionsAreBounded(t *testing.T) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	l := &boundedListener{Listener: tcp}
	l.open.Store(api.MaxHTTPConns - 1)
	accepted := make(chan net.Conn, 3)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			accepted <- conn
		}
	}()
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", tcp.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	dial()
	last := <-accepted
	if _, err := dial().Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Fatalf("one too many got %v", err)
	}
	last.Close()
	last.Close()
	dial()
	defer (<-accepted).Close()
	if n := l.open.Load(); n != api.MaxHTTPConns {
		t.Errorf("%d are counted", n)
	}
}
