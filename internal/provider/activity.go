package provider

// What this worker is doing in each lease, so that a receipt comes only after it has ended.

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

type workKind int

const (
	call     workKind = iota // it ends by itself, so it is worth waiting for
	standing                 // it lasts until it is closed
)

var errEnded = errors.New("the lease was released while this was under way")

type job struct {
	lease  string
	kind   workKind
	cancel context.CancelCauseFunc
	done   chan struct{}
}

type activity struct {
	mu     sync.Mutex
	jobs   map[*job]bool
	ending map[string]int // by lease, the ends that are under way
}

// begin records work on a lease, until done is called.
func (a *activity) begin(ctx context.Context, lease string, kind workKind) (_ context.Context, done func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ending[lease] > 0 {
		return nil, nil, wire.Errorf(api.CodeConflict, "lease %.80q is being released", lease)
	}
	j := &job{lease: lease, kind: kind, done: make(chan struct{})}
	ctx, j.cancel = context.WithCancelCause(ctx)
	if a.jobs == nil {
		a.jobs = map[*job]bool{}
	}
	a.jobs[j] = true
	return ctx, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.jobs, j)
		j.cancel(nil)
		close(j.done)
	}, nil
}

func (a *activity) list(wanted func(*job) bool) (jobs []*job) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for j := range a.jobs {
		if wanted(j) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (a *activity) count(lease string, change int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ending == nil {
		a.ending = map[string]int{}
	}
	if a.ending[lease] += change; a.ending[lease] == 0 {
		delete(a.ending, lease)
	}
}

// end gives a lease's calls some time to finish, and then cancels all its work and
// waits for that. It refuses new work until reopen is called.
func (a *activity) end(lease string, patience time.Duration) (reopen func()) {
	a.count(lease, +1)
	soon, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = await(soon, a.list(func(j *job) bool { return j.lease == lease && j.kind == call })) // the rest are cancelled

	// What a sandbox can still hold up after that ends with the sandbox.
	soon, cancel = context.WithTimeout(context.Background(), cleanupWait)
	defer cancel()
	_ = cancelAll(soon, a.list(func(j *job) bool { return j.lease == lease }))
	return func() { a.count(lease, -1) }
}

// endAll cancels all work, and waits for it. The leases stay.
func (a *activity) endAll(ctx context.Context) error {
	return cancelAll(ctx, a.list(func(*job) bool { return true }))
}

func cancelAll(ctx context.Context, jobs []*job) error {
	for _, j := range jobs {
		j.cancel(errEnded)
	}
	return await(ctx, jobs)
}

func await(ctx context.Context, jobs []*job) error {
	for _, j := range jobs {
		select {
		case <-j.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
