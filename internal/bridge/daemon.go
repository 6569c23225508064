package bridge

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/wire"
)

const (
	// maxBacklog is how many reports may wait for the daemon before further ones lose their history.
	maxBacklog = 4096
	// maxPause is the longest wait between two tries of a call.
	maxPause = 2 * time.Second
)

// A daemon is the bridge's side of the daemon, which may be away for any time.
type daemon struct {
	client  *client.Client
	session string
	out     *transcript
	changed bell.Bell

	mu      sync.Mutex
	seq     int64        // of the latest report
	backlog []api.Report // those that the daemon has yet to take
}

// call makes a call until it succeeds, is refused for what it says, or ctx
// ends. The client reconnects by itself; this outlasts a daemon that cannot
// start or cannot write.
func call[P, R any](ctx context.Context, d *daemon, method api.Method[P, R], params P) (R, error) {
	warned := false
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, maxPause) {
		result, err := client.Do(ctx, d.client, method, params)
		if err == nil || ctx.Err() != nil || wire.CodeOf(err) == wire.CodeInvalidArgument {
			return result, err
		}
		if pause == maxPause && !warned {
			warned = true
			d.out.warn(fmt.Errorf("%s keeps failing, and will be tried again: %w", method.Name, err))
		}
		nap.For(ctx, pause)
	}
}

// report queues a report, unless it is empty.
func (d *daemon) report(r api.Report) {
	defer d.changed.Ring()
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.backlog) >= maxBacklog {
		r.Said = nil
	}
	if !reflect.ValueOf(r).IsZero() {
		d.seq++
		r.Seq = d.seq
		d.backlog = append(d.backlog, r)
	}
}

// sendReports sends the backlog, in order, until ctx ends.
func (d *daemon) sendReports(ctx context.Context) {
	var next api.Report
	for d.until(ctx, func() bool {
		if len(d.backlog) > 0 {
			next = d.backlog[0]
		}
		return len(d.backlog) > 0
	}) == nil {
		if _, err := call(ctx, d, api.AgentReport, next); ctx.Err() != nil {
			return
		} else if err != nil {
			d.out.warn(fmt.Errorf("the daemon refused a report: %w", err))
		}
		d.mu.Lock()
		d.backlog[0], d.backlog = api.Report{}, d.backlog[1:]
		d.mu.Unlock()
		d.changed.Ring()
	}
}

// flush waits until the daemon has every report made so far.
func (d *daemon) flush(ctx context.Context) error {
	d.mu.Lock()
	last := d.seq
	d.mu.Unlock()
	return d.until(ctx, func() bool { return len(d.backlog) == 0 || d.backlog[0].Seq > last })
}

func (d *daemon) until(ctx context.Context, done func() bool) error {
	return d.changed.Until(ctx, func() (bool, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		return done(), nil
	})
}
