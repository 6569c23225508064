// Package client is the typed Go client of a berth daemon.
//
// It starts the daemon when none runs. When the connection breaks it connects
// again and carries on: a call that changes something is retried under the same
// operation id, so it acts once, and a stream resumes at its offset or cursor.
//
// In a sandboxed session it uses that session's scoped connection, BERTH_SOCKET.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/wire"
)

// retryDelay keeps a client from spinning while a daemon is on its way out.
const retryDelay = 5 * time.Millisecond

// How long a call whose link to another machine broke waits for a new one. Those that only watch wait for good.
const briefly, forever = 30 * time.Second, time.Duration(math.MaxInt64)

var declared = sync.OnceValue(api.Methods)

var watching = []string{api.SessionWait.Name, api.SessionExpect.Name, api.AgentWait.Name, api.EventsList.Name, api.MailAwait.Name}

// Options say which daemon to use. A nil *Options means the defaults.
type Options struct {
	// Home is the state folder. By default it is the one that the berth
	// command would use in this process's environment.
	Home string
	// Binary is the berth command that starts the daemon; by default, the one on PATH.
	Binary string
	// Connect, if set, replaces both: it returns a new connection to the
	// daemon, after its handshake.
	Connect func(context.Context) (*wire.Peer, error)
	// Remote says that Connect leads to another machine, whose paths mean nothing here.
	Remote bool
}

// A Client is safe for concurrent use. It connects on its first call.
type Client struct {
	connect func(context.Context) (*wire.Peer, error)
	remote  bool
	turn    chan struct{} // held to use the fields below
	peer    *wire.Peer
	closed  bool
}

// New returns a client.
func New(opts *Options) *Client {
	o := *cmp.Or(opts, &Options{})
	if o.Connect == nil {
		o.Connect = o.startAndDial
	}
	return &Client{connect: o.Connect, remote: o.Remote, turn: make(chan struct{}, 1)}
}

func (o Options) startAndDial(ctx context.Context) (*wire.Peer, error) {
	if socket := os.Getenv("BERTH_SOCKET"); socket != "" && o.Home == "" {
		peer, err := dial(ctx, socket) // the session's holder starts the daemon
		if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
			return nil, wire.Errorf(api.CodeUnavailable, "the session that BERTH_SOCKET names has ended: %v", err)
		}
		return peer, err
	}
	cmd := exec.CommandContext(ctx, cmp.Or(o.Binary, "berth"), "daemon", "start", "--json")
	if o.Home != "" {
		cmd.Env = append(os.Environ(), "BERTH_HOME="+o.Home)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		var failure struct {
			Error struct{ Code, Message string }
		}
		if json.Unmarshal(stderr.Bytes(), &failure) == nil {
			return nil, wire.Errorf(failure.Error.Code, "%s", failure.Error.Message)
		}
		return nil, fmt.Errorf("start the berth daemon: %w", err)
	}
	var daemon api.Daemon
	if err := json.Unmarshal(out, &daemon); err != nil {
		return nil, fmt.Errorf("start the berth daemon: %w", err)
	}
	return dial(ctx, daemon.Socket)
}

func dial(ctx context.Context, socket string) (*wire.Peer, error) {
	var d net.Dialer
	conn, err := d.DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, wire.Errorf(wire.CodeClosed, "%w", err)
	}
	peer := wire.NewPeer(conn, nil)
	if _, err := peer.Handshake(ctx); err != nil {
		peer.Close()
		return nil, err
	}
	return peer, nil
}

// Close ends the connection, and with it the calls under way.
func (c *Client) Close() error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.closed = true
	if c.peer == nil {
		return nil
	}
	return c.peer.Close()
}

func (c *Client) connection(ctx context.Context) (peer *wire.Peer, err error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-c.turn }()
	if c.closed {
		return nil, wire.Errorf(wire.CodeCanceled, "the client is closed")
	}
	if c.peer == nil || c.peer.Err() != nil {
		c.peer, err = c.connect(ctx)
	}
	return c.peer, err
}

// persist runs attempt, again on a new connection each time that one breaks under it.
func (c *Client) persist(ctx context.Context, attempt func(*wire.Peer) error) error {
	return c.retry(ctx, briefly, false, attempt)
}

// broke reports whether err came of a lost connection. A daemon that is stopping cancels its calls.
func broke(err error) bool {
	code := wire.CodeOf(err)
	return code == wire.CodeClosed || code == wire.CodeCanceled
}

// retry is persist that, once a connection has broken, has so much patience with a machine that is offline.
func (c *Client) retry(ctx context.Context, patience time.Duration, broken bool, attempt func(*wire.Peer) error) error {
	for since := time.Now(); ; {
		peer, err := c.connection(ctx)
		if err == nil {
			err = attempt(peer)
		}
		delay := retryDelay
		switch code := wire.CodeOf(err); {
		case code == wire.CodeClosed, code == wire.CodeCanceled && peer != nil:
			broken, since = true, time.Now()
		case code != api.CodeOffline || !broken:
			return err
		case time.Since(since) > patience:
			return wire.Errorf(api.CodeOffline, "the link broke during the call, which may or may not have acted: %w", err)
		default:
			delay = min(100*time.Millisecond+time.Since(since)/4, 5*time.Second)
		}
		if !nap.For(ctx, delay) {
			return ctx.Err()
		}
	}
}

// Do calls a method that package api declares. [wire.CodeOf] gives an error's code.
func Do[P, R any](ctx context.Context, c *Client, method api.Method[P, R], params P) (result R, err error) {
	err = c.Call(ctx, method.Name, params, &result)
	return result, err
}

// Call calls a method by name, and decodes its result into result unless that is nil.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	methods := declared()
	i := slices.IndexFunc(methods, func(m api.Spec) bool { return m.Name == method })
	var key string // an operationId among the parameters takes its place
	if i < 0 || methods[i].Changes() {
		// The time comes first, so that the daemon's index of them grows only at its end.
		key = fmt.Sprintf("%s%011x%s", api.BriefOperation, time.Now().UnixMilli(), rand.Text())
	}
	patience := briefly
	if slices.Contains(watching, method) {
		patience = forever
	}
	return c.retry(ctx, patience, false, func(peer *wire.Peer) error {
		return peer.Call(ctx, method, params, result, wire.WithIdempotencyKey(key))
	})
}

// Events calls each with every event after a cursor, in order, until it fails.
// It returns at the end of the log, or with follow, when ctx ends.
func (c *Client) Events(ctx context.Context, after int64, follow bool, each func(api.Event) error) error {
	for {
		page, err := Do(ctx, c, api.EventsList, api.EventsParams{After: after, Wait: follow})
		if err != nil || len(page.Events) == 0 {
			return err
		}
		for _, event := range page.Events {
			if err := each(event); err != nil {
				return err
			}
		}
		after = page.Cursor
	}
}
