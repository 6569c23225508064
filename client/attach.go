package client

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// AttachOptions describe a viewer. A nil *AttachOptions means the defaults.
type AttachOptions struct {
	ReadOnly bool
	// View is the viewer's terminal.
	View api.View
	// From and StderrFrom are as in [api.AttachParams].
	From, StderrFrom *int64
	// SSHAuthSock is the SSH agent that the session should use from now on.
	SSHAuthSock string
	// OnMissing is as in [LogOptions], for a piped session.
	OnMissing func(api.Span, error) error
}

// An Attachment is a viewer of one session. Where the session's holder can be
// reached, bytes go straight to and from it, and the daemon may come and go.
// On another machine, input and output resume by offset after a broken link.
type Attachment struct {
	// Session is the session as it was when attached.
	Session api.Session

	client  *Client
	opts    AttachOptions
	peer    *wire.Peer
	direct  bool // peer is the holder, and ours to close
	input   *wire.Writer
	streams api.Attachment
	resumer *resumer   // in place of input, on another machine
	mu      sync.Mutex // guards what that changes: peer, streams.Viewer and opts.View
}

// Attach opens a viewer. The caller reads it with [Attachment.Copy], and closes it.
func (c *Client) Attach(ctx context.Context, session string, opts *AttachOptions) (*Attachment, error) {
	location, err := Do(ctx, c, api.SessionLocate, api.Target{Session: session})
	if err != nil {
		return nil, err
	}
	a := &Attachment{Session: location.Session, client: c}
	if opts != nil {
		a.opts = *opts
	}
	if c.remote || a.Session.Node != "" {
		if err := a.openRemote(ctx); err != nil {
			a.Close()
			return nil, err
		}
		return a, nil
	}
	if location.Socket != "" {
		if peer, err := dial(ctx, location.Socket); err == nil {
			if a.direct = a.open(ctx, peer) == nil; a.direct {
				return a, nil
			}
			peer.Close()
		}
	}
	// The session has ended, or its holder cannot be reached from here.
	if err := c.persist(ctx, func(peer *wire.Peer) error { return a.open(ctx, peer) }); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Attachment) open(ctx context.Context, peer *wire.Peer) (err error) {
	a.peer = peer
	p := api.AttachParams{
		Session: a.Session.ID, View: a.opts.View,
		From: a.opts.From, StderrFrom: a.opts.StderrFrom, SSHAuthSock: a.opts.SSHAuthSock,
	}
	if !a.opts.ReadOnly {
		if a.input, err = peer.Open(nil); err != nil {
			return err
		}
		p.Input = new(a.input.ID())
	}
	if err = peer.Call(ctx, api.SessionAttach.Name, p, &a.streams); err != nil && a.input != nil {
		a.input.Fail(err)
	}
	return err
}

// Copy writes the session's output until its run is over or the viewer
// detaches. For a terminal that is a repaint, live output, and bytes that leave
// the viewer's terminal clean; stderr is not used, and an echo is quicker if
// stdout is a [wire.TryWriter]. For a lossless piped session it acknowledges
// what the writers have taken.
func (a *Attachment) Copy(ctx context.Context, stdout, stderr io.Writer) error {
	if a.resumer != nil && a.Session.Mode == api.TTY {
		return a.follow(ctx, stdout)
	} else if a.streams.Stderr == nil {
		return showing(stdout).copy(ctx, a.peer.Inbound(a.streams.Stdout.Stream))
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var copies sync.WaitGroup
	start := func(w io.Writer, output api.Output, isStderr bool) {
		copies.Go(func() {
			if err := a.copyLog(ctx, w, output, isStderr); err != nil {
				fail(err)
			}
		})
	}
	if a.resumer != nil && a.resumer.out != nil {
		go func() { // it ends with ctx
			if err := a.follow(ctx, io.Discard); wire.CodeOf(err) == api.CodeOutcomeUnknown {
				fail(err)
			}
		}()
	}
	start(stdout, a.streams.Stdout, false)
	start(stderr, *a.streams.Stderr, true)
	copies.Wait()
	return context.Cause(ctx)
}

// copyLog copies one stream, and where that breaks goes on through the daemon.
func (a *Attachment) copyLog(ctx context.Context, w io.Writer, output api.Output, stderr bool) error {
	opts := &LogOptions{Ack: a.Session.Lossless && !a.opts.ReadOnly, OnMissing: a.opts.OnMissing}
	at := &position{w: w, peer: a.peer, opts: opts, AckParams: api.AckParams{Session: a.Session.Ref(), Stderr: stderr, Offset: output.From}}
	err := at.copy(ctx, a.peer.Inbound(output.Stream))
	if _, missing := api.Missing(err); !missing && wire.CodeOf(err) != wire.CodeClosed && (a.resumer == nil || !broke(err) && wire.CodeOf(err) != api.CodeOffline) {
		return err
	}
	return a.client.logs(ctx, w, api.LogsParams{Session: a.Session.Ref(), Stderr: stderr, From: &at.Offset, Follow: true}, opts, true)
}

var errReadOnly = errors.New("the viewer is read-only")

// Write sends input, and blocks while the program is far behind in reading it.
func (a *Attachment) Write(p []byte) (int, error) {
	if a.opts.ReadOnly {
		return 0, errReadOnly
	} else if a.resumer != nil {
		return a.resumer.input.Write(p)
	}
	return a.input.Write(p)
}

// CloseInput ends this viewer's input, which closes a piped session's stdin.
func (a *Attachment) CloseInput() error {
	if a.opts.ReadOnly {
		return errReadOnly
	} else if r := a.resumer; r != nil {
		r.input.change(func() { r.input.ended = true })
		return nil
	}
	return a.input.Close()
}

// SetView tells a terminal session that the viewer's terminal has changed.
func (a *Attachment) SetView(ctx context.Context, view api.View) error {
	a.mu.Lock()
	a.opts.View = view
	a.mu.Unlock()
	peer, viewer := a.viewer()
	return peer.Call(ctx, api.SessionView.Name, api.ViewParams{Session: a.Session.Ref(), Viewer: viewer, View: view}, nil)
}

func (a *Attachment) viewer() (*wire.Peer, int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.peer, a.streams.Viewer
}

// Detach asks a terminal session to end this viewer, after which Copy returns.
func (a *Attachment) Detach(ctx context.Context) error {
	peer, viewer := a.viewer()
	return peer.Call(ctx, api.SessionDetach.Name, api.DetachParams{Session: a.Session.Ref(), Viewer: viewer}, nil)
}

// Wait waits for the end of the run that was attached to, and returns the session as it was then.
func (a *Attachment) Wait(ctx context.Context) (api.Session, error) {
	return Do(ctx, a.client, api.SessionWait, api.WaitParams{Session: a.Session.Ref(), Run: a.streams.Run})
}

// Close lets go of the session, and leaves its stdin open.
func (a *Attachment) Close() error {
	if r := a.resumer; r != nil {
		r.cancel()
		if r.input.fail(context.Canceled); a.Session.Mode == api.TTY {
			return nil
		}
	} else if a.input != nil {
		a.input.Fail(context.Canceled)
	}
	if a.direct {
		return a.peer.Close()
	}
	for _, output := range []*api.Output{&a.streams.Stdout, a.streams.Stderr} {
		if output != nil {
			if r := a.peer.Inbound(output.Stream); r != nil {
				r.Close()
			}
		}
	}
	return nil
}
