package board

// Firing routines on time. A firing commits with its routine's next time, so none is lost or repeated.

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
)

// retryFiring is the pause after a failure, as on a full disk.
const retryFiring = 10 * time.Second

// A Clock is the service that fires every company's routines.
type Clock struct {
	board *Board
	stop  context.CancelFunc
	work  sync.WaitGroup
}

// Clock returns the board's. Nothing fires until its Start.
func (b *Board) Clock() *Clock { return &Clock{board: b, stop: func() {}} }

// Bind does nothing: routines' methods are the board's.
func (*Clock) Bind(*dispatch.Table) {}

// Start fires what came due while no daemon ran, and then the rest on time.
func (c *Clock) Start() error {
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	c.work.Go(func() {
		for ctx.Err() == nil {
			changed := c.board.schedules.Next()
			next, err := c.board.fireNext()
			if err != nil {
				slog.Warn("the board cannot fire a routine", "error", err)
				next, changed = new(store.Now().Add(retryFiring)), nil
			}
			sleep(ctx, next, changed)
		}
	})
	return nil
}

// Close waits for a firing that is under way.
func (c *Clock) Close() {
	c.stop()
	c.work.Wait()
}

// sleep waits for a time, if there is one, or for a change. A timer stands
// still while the machine sleeps, so it is set afresh from the wall clock each minute.
func sleep(ctx context.Context, until *time.Time, changed <-chan struct{}) {
	for until == nil || time.Until(*until) > 0 {
		var timer <-chan time.Time
		if until != nil {
			timer = time.After(min(time.Until(*until), time.Minute))
		}
		select {
		case <-timer:
		case <-changed:
			return
		case <-ctx.Done():
			return
		}
	}
}

// fireNext fires the earliest routine if that is due, and returns its time.
func (b *Board) fireNext() (*time.Time, error) {
	r, found, err := store.One(b.db, store.JSON[api.Routine], "SELECT doc FROM board_routines WHERE doc->>'nextRunAt' IS NOT NULL ORDER BY doc->>'nextRunAt' LIMIT 1")
	if !found || r.NextRunAt.After(store.Now()) {
		return r.NextRunAt, err
	}
	c, err := b.companies.Find(r.CompanyID)
	if err != nil {
		return nil, err
	}
	s := b.system(c)
	return r.NextRunAt, s.write(func() error {
		r, err := routines.first(s, where{}.and("id = ?", r.ID))
		if r == nil || r.NextRunAt == nil || r.NextRunAt.After(s.now) { // it has just been changed
			return err
		}
		for _, at := range dueTimes(r, s.now) {
			err = cmp.Or(err, s.fireOnTime(r.ID, at))
		}
		_, failure := routineKind().update(s, r.ID, func(r *api.Routine) error { r.NextRunAt = nextTime(r, s.now); return nil })
		return cmp.Or(err, failure)
	})
}

// dueTimes returns the times for which a routine fires now. With skip_missed, one firing stands for all that have passed.
func dueTimes(r *api.Routine, now time.Time) (times []time.Time) {
	for at := r.NextRunAt; at != nil && !at.After(now) && len(times) < api.MaxRoutineCatchUp; at = nextTime(r, *at) {
		times = append(times, *at)
	}
	if len(times) > 1 && r.CatchUpPolicy == "skip_missed" {
		return []time.Time{now}
	}
	return times
}
