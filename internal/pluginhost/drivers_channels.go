package pluginhost

// Duplex channels and login terminals. A frame counts only if it comes from the
// worker that a channel was opened in, with that channel's pair of ids.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	maxEarly     = 32 << 20 // bytes of frames that wait for the answer to their channel's opening
	closeTimeout = 10 * time.Second
	// writeTimeout is long because a worker may answer only once the program has read.
	writeTimeout = 24 * time.Hour
)

// ErrTransportClosed says that a provider lost its way to a program, which need not have ended.
var ErrTransportClosed = wire.Errorf(api.CodeUnavailable, "the provider's connection to the sandbox closed, so the command's end is not known")

// A Channel is a program in a lease, on pipes or on a login terminal.
type Channel struct {
	driver *Driver
	login  bool
	output func([]byte)
	ended  chan struct{}

	mu         sync.Mutex
	ids        plugin.Channel // the worker's is set by its answer, before the channel is returned
	early      []frame
	earlyBytes int
	over       bool
	code       *int
	err        error
}

// A frame is any of the four notifications.
type frame struct {
	plugin.Channel
	Chunk           json.RawMessage
	ExitCode        *int
	TransportClosed bool

	exit bool
}

func (h *Service) bindChannels(*dispatch.Table) {
	h.methods[plugin.ExecuteLog.Name] = executeLog
	h.methods[plugin.DuplexChannelData.Name] = frames(false, false)
	h.methods[plugin.DuplexChannelExit.Name] = frames(false, true)
	h.methods[plugin.LoginPTYOutput.Name] = frames(true, false)
	h.methods[plugin.LoginPTYExit.Name] = frames(true, true)
}

func frames(login, exit bool) hostMethod {
	return func(_ context.Context, w *Worker, req *plugin.Request) (any, error) {
		f := frame{exit: exit}
		if err := req.Decode(&f); err != nil {
			return nil, err
		}
		taken := false
		for _, open := range w.channels.Range {
			if c := open.(*Channel); c.login == login && c.offer(f, len(req.Params)) {
				taken = true
			}
		}
		if !taken {
			return nil, errors.New("no open channel has its ids")
		}
		return nil, nil
	}
}

// offer reports whether a frame is the channel's, or may yet prove to be.
func (c *Channel) offer(f frame, size int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.over, f.HostRouteID != c.ids.HostRouteID && (!c.login || f.HostRouteID != ""): // an older login names only its session
		return false
	case c.ids.WorkerSessionID != "":
		return c.take(f)
	case c.earlyBytes+size > maxEarly:
		c.end(nil, c.fault("sent too much on a channel before it had opened it"))
	default:
		c.early, c.earlyBytes = append(c.early, f), c.earlyBytes+size
	}
	return true
}

// take needs the lock.
func (c *Channel) take(f frame) bool {
	var text string
	var data plugin.Bytes
	switch {
	case c.over || f.WorkerSessionID != c.ids.WorkerSessionID:
		return false
	case f.exit && f.TransportClosed:
		c.end(nil, ErrTransportClosed)
	case f.exit:
		c.end(f.ExitCode, nil)
	case c.login && json.Unmarshal(f.Chunk, &text) == nil:
		c.output([]byte(text))
	case !c.login && data.UnmarshalJSON(f.Chunk) == nil:
		c.output(data)
	default:
		c.end(nil, c.fault("sent a malformed chunk"))
	}
	return true
}

// end needs the lock.
func (c *Channel) end(code *int, err error) {
	if !c.over {
		c.over, c.code, c.err = true, code, err
		close(c.ended)
	}
}

func (c *Channel) fault(what string) error {
	return wire.Errorf(api.CodePluginError, "the worker of %s %s", c.driver.worker.Record().ID, what)
}

// OpenChannel starts a command in a lease. output must not block for long: the worker's other messages wait for it.
func (d *Driver) OpenChannel(ctx context.Context, p plugin.DuplexOpenParams, output func([]byte)) (*Channel, error) {
	return d.open(false, output, func(id string) (plugin.Channel, error) {
		p.HostRouteID = id
		return Ask(ctx, d, plugin.DuplexChannelOpen, p, callTimeout)
	})
}

// OpenLogin is OpenChannel for a login terminal.
func (d *Driver) OpenLogin(ctx context.Context, p plugin.LoginOpenParams, output func([]byte)) (*Channel, error) {
	return d.open(true, output, func(id string) (plugin.Channel, error) {
		p.HostRouteID = id
		opened, err := Ask(ctx, d, plugin.LoginPTYOpen, p, callTimeout)
		return plugin.Channel{HostRouteID: id, WorkerSessionID: opened.WorkerSessionID}, err
	})
}

func (d *Driver) open(login bool, output func([]byte), ask func(id string) (plugin.Channel, error)) (*Channel, error) {
	id := uuid.NewString()
	c := &Channel{driver: d, login: login, output: output, ended: make(chan struct{}), ids: plugin.Channel{HostRouteID: id}}
	d.worker.channels.Store(id, c)
	ids, err := ask(id)
	if err == nil && (ids.HostRouteID != id || ids.WorkerSessionID == "") {
		err = c.fault("opened a channel under the wrong ids")
	}
	if err != nil {
		c.Close() // it may be open all the same
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids = ids
	for _, f := range c.early {
		c.take(f)
	}
	c.early = nil
	return c, nil
}

// Send gives the program some input, which for a login is text.
func (c *Channel) Send(ctx context.Context, data []byte) (err error) {
	if c.login {
		_, err = Ask(ctx, c.driver, plugin.LoginPTYInput, plugin.LoginInputParams{WorkerSessionID: c.ids.WorkerSessionID, Data: string(data)}, writeTimeout)
	} else {
		_, err = Ask(ctx, c.driver, plugin.DuplexChannelWrite, plugin.DuplexWriteParams{Channel: c.ids, Data: slices.Clone(data)}, writeTimeout)
	}
	return err
}

// Wait returns the program's exit code, which is nil if a signal ended it.
func (c *Channel) Wait(ctx context.Context) (*int, error) {
	w := c.driver.worker
	select {
	case <-c.ended:
		return c.code, c.err
	case <-w.ctx.Done():
		return nil, wire.Errorf(api.CodeUnavailable, "the worker of %s stopped while the command ran; see berth plugin logs %[1]s", w.Record().ID)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Close stops the program unless it has exited, and closes the channel by the host's id. No output follows.
func (c *Channel) Close() {
	c.mu.Lock()
	runs := c.ids.WorkerSessionID != "" && (!c.over || c.err != nil)
	c.output = func([]byte) {}
	c.mu.Unlock()
	w, closing := c.driver.worker, plugin.DuplexChannelClose
	defer w.channels.Delete(c.ids.HostRouteID)
	if c.login {
		closing = plugin.LoginPTYClose
	}
	// The close ends it too.
	if runs && c.login {
		_, _ = Ask(w.ctx, c.driver, plugin.LoginPTYStop, plugin.LoginSession{WorkerSessionID: c.ids.WorkerSessionID}, closeTimeout)
	} else if runs {
		_, _ = Ask(w.ctx, c.driver, plugin.DuplexChannelStop, c.ids, closeTimeout)
	}
	closed, err := Ask(w.ctx, c.driver, closing, plugin.ClosingChannel(c.ids), closeTimeout)
	if w.alive() && closed.HostRouteID != c.ids.HostRouteID {
		w.note("warn", "%s was not confirmed: %v", closing.Name, cmp.Or(err, errors.New("the answer names another channel")))
	}
}
