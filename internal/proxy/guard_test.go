package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/api"
)

// A world is a made-up network. Nothing that a test does with it leaves the process.
type world struct {
	Guard
	answer string // the addresses of every name

	seen            sync.Mutex
	looked, dialled []string
}

const ownAddress = "93.184.216.99"

func newWorld(t testing.TB, answer string, allow ...string) *world {
	w := &world{answer: answer}
	w.Own = func() ([]netip.Addr, error) { return []netip.Addr{netip.MustParseAddr(ownAddress)}, nil }
	w.Lookup = func(_ context.Context, name string) (addrs []netip.Addr, _ error) {
		w.looked = append(w.looked, name)
		for addr := range strings.FieldsSeq(w.answer) {
			addrs = append(addrs, netip.MustParseAddr(addr))
		}
		return addrs, nil
	}
	w.Connect = func(_ context.Context, to netip.AddrPort) (net.Conn, error) {
		w.seen.Lock()
		defer w.seen.Unlock()
		w.dialled = append(w.dialled, to.String())
		near, far := net.Pipe()
		far.Close()
		return near, nil
	}
	w.SetRules(rules(t, allow...))
	return w
}

// try returns the refusal of a connection, or nil if that was made.
func (w *world) try(t *testing.T, address string) *Refusal {
	t.Helper()
	conn, err := w.DialContext(t.Context(), "tcp", address)
	refusal, refused := errors.AsType[*Refusal](err)
	if err == nil {
		conn.Close()
	} else if !refused {
		t.Fatal(err)
	}
	return refusal
}

func TestARefusedNameIsNotLookedUp(t *testing.T) {
	w := newWorld(t, "93.184.216.34", "example.com:443", "93.184.216.34")
	for _, address := range []string{"leak.example.com:443", "example.com:80", "93.184.216.35:443"} {
		if r := w.try(t, address); r == nil || r.Reason != api.RefusedNoRule || r.Fix() != address {
			t.Errorf("%s: %v", address, r)
		}
	}
	if w.looked != nil || w.dialled != nil {
		t.Fatalf("looked up %v, and dialled %v", w.looked, w.dialled)
	}
	if r := w.try(t, "EXAMPLE.com.:443"); r != nil || len(w.looked) != 1 || !slices.Equal(w.dialled, []string{"93.184.216.34:443"}) {
		t.Fatalf("%v; looked up %v, and dialled %v", r, w.looked, w.dialled)
	}
}

func TestAnAddressThatIsNotPublicNeedsItsOwnRule(t *testing.T) {
	for addr := range strings.FieldsSeq(ownAddress + ` 127.0.0.1 127.9.9.9 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1
		100.64.0.1 0.1.2.3 192.0.0.8 198.18.0.1 240.0.0.1 255.255.255.255 ::1 ::ffff:10.0.0.1 ::10.0.0.1 fe80::1%eth0 fec0::1 fd00::1
		64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1`) {
		w := newWorld(t, addr, "*.example.com")
		r := w.try(t, "a.example.com:80")
		if r == nil || r.Reason != api.RefusedAddress || w.dialled != nil {
			t.Errorf("%s: %v, and dialled %v", addr, r, w.dialled)
			continue
		}
		w.SetRules(rules(t, "*.example.com", r.Fix()))
		if w.try(t, "a.example.com:81") == nil || w.try(t, "a.example.com:80") != nil || !slices.Equal(w.dialled, []string{r.Fix()}) {
			t.Errorf("%s: with %s, dialled %v", addr, r.Fix(), w.dialled)
		}
	}
	for addr := range strings.FieldsSeq("0.0.0.0 :: 224.0.0.1 ff02::1") {
		if r := newWorld(t, addr, "example.com").try(t, "example.com:80"); r == nil || r.Fix() != "" {
			t.Errorf("%s: %v", addr, r)
		}
	}
	for addr := range strings.FieldsSeq("93.184.216.34 172.32.0.1 100.128.0.1 2606:2800::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34") {
		if r := newWorld(t, addr, "example.com").try(t, "example.com:80"); r != nil {
			t.Errorf("%s: %v", addr, r)
		}
	}
}

func TestEachAnswerOfTheResolverIsChecked(t *testing.T) {
	w := newWorld(t, "10.0.0.1 93.184.216.34 ::1", "example.com")
	first := w.try(t, "example.com:80")
	w.answer = "10.0.0.1"
	if second := w.try(t, "example.com:80"); first != nil || second == nil || !slices.Equal(w.dialled, []string{"93.184.216.34:80"}) {
		t.Fatalf("%v, and then %v; dialled %v", first, second, w.dialled)
	}
}

func TestASilentAddressDoesNotHoldUpTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, "93.184.216.1 93.184.216.2 2606:2800::1", "example.com")
		connect := w.Connect
		w.Connect = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			if to.Addr().Is4() {
				<-ctx.Done()
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return connect(ctx, to)
		}
		if r := w.try(t, "example.com:80"); r != nil {
			t.Fatal(r)
		}
		w.answer = "93.184.216.1"
		if _, err := w.DialContext(t.Context(), "tcp", "example.com:80"); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
	})
}

func TestConnectionsEndWithTheirRules(t *testing.T) {
	w := newWorld(t, "10.0.0.1", "example.com", "10.0.0.1:80", "10.0.0.1:81")
	lost, _ := w.DialContext(t.Context(), "tcp", "example.com:80")
	kept, _ := w.DialContext(t.Context(), "tcp", "example.com:81")
	w.SetRules(rules(t, "*.com", "10.0.0.1:81"))
	for conn, want := range map[net.Conn]error{lost: io.ErrClosedPipe, kept: io.EOF} {
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, want) {
			t.Errorf("read: %v, want %v", err, want)
		}
	}

	connect := w.Connect
	w.Connect = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		w.SetRules(nil)
		return connect(ctx, to)
	}
	if w.try(t, "example.com:81") == nil {
		t.Error("a connection outlived a rule that went while it was being made")
	}
}
