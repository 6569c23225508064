package keeper

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const (
	// pauseLimit is how long the processes have to stop.
	pauseLimit = 20 * time.Second
	// kernelWait is how long a thread gets to come out of an uninterruptible
	// call. It stops before it runs again, but may be waiting for its child.
	kernelWait = 250 * time.Millisecond
)

// pauses keeps the sandbox's processes stopped while any connection wants that.
//
// A parent stops before its children and goes on after them, so no shell sees
// a job stop. A process that was stopped already is left so.
type pauses struct {
	mu      sync.Mutex
	holders []*wire.Peer
	stopped []int         // parents first
	over    chan struct{} // closed when the last holder lets go
}

// between calls f once there is no pause, and keeps one from beginning meanwhile.
func (p *pauses) between(f func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.holders) > 0 {
		over := p.over
		p.mu.Unlock()
		<-over
		p.mu.Lock()
	}
	return f()
}

func (p *pauses) pause(ctx context.Context, holder *wire.Peer) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, pauseLimit)
	defer cancel()
	// One look can miss a fork, so it takes two that find nothing to do.
	for quiet := 0; quiet < 2; quiet++ {
		for _, pid := range parentsFirst() {
			if p.stop(ctx, pid) {
				quiet = 0
			}
		}
		if ctx.Err() != nil {
			p.release()
			return wire.Errorf(api.CodeUnavailable, "the sandbox's processes did not pause within %v; stop the sandbox, and try again", pauseLimit)
		}
	}
	if p.holders = append(p.holders, holder); p.over == nil {
		p.over = make(chan struct{})
	}
	return nil
}

// stop stops one process, and reports whether it had to.
func (p *pauses) stop(ctx context.Context, pid int) (acted bool) {
	known := slices.Contains(p.stopped, pid)
	for start := time.Now(); ctx.Err() == nil; time.Sleep(100 * time.Microsecond) {
		moving := false
		for _, tid := range numbers("/proc/" + strconv.Itoa(pid) + "/task") {
			state, _ := stat(pid, tid)
			if strings.Contains("TtZX", state) || state == "D" && (known || acted && time.Since(start) > kernelWait) {
				continue
			}
			// Under a tracer, a signal stops only the thread that takes it.
			_ = unix.Tgkill(pid, tid, unix.SIGSTOP) // it may have exited
			moving = true
		}
		if !moving {
			break
		}
		acted = true
	}
	if acted && !known {
		p.stopped = append(p.stopped, pid)
	}
	return acted
}

func (p *pauses) resume(holder *wire.Peer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holders = slices.DeleteFunc(p.holders, func(h *wire.Peer) bool { return h == holder })
	p.release()
}

// release lets the processes go on, unless a pause is still held. The caller holds mu.
func (p *pauses) release() {
	if len(p.holders) > 0 {
		return
	}
	for _, pid := range slices.Backward(p.stopped) {
		_ = unix.Kill(pid, unix.SIGCONT) // it may have been killed
	}
	if p.over != nil {
		close(p.over)
	}
	p.stopped, p.over = nil, nil
}

// parentsFirst lists every process but the keeper.
func parentsFirst() []int {
	children := map[int][]int{}
	for _, pid := range numbers("/proc") {
		_, parent := stat(pid, pid)
		children[parent] = append(children[parent], pid)
	}
	order := children[1]
	for i := 0; i < len(order); i++ {
		order = append(order, children[order[i]]...)
	}
	return order
}

// numbers returns the names in dir that are numbers.
func numbers(dir string) (list []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			list = append(list, n)
		}
	}
	return list
}

// stat returns a thread's state, which is X once it is gone, and its process's parent.
func stat(pid, tid int) (state string, parent int) {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/task/" + strconv.Itoa(tid) + "/stat")
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) < 2 {
		return "X", 0
	}
	parent, _ = strconv.Atoi(fields[1])
	return fields[0], parent
}
