package holder

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/outlog"
	"github.com/berth/berth/internal/rawio"
	"github.com/berth/berth/wire"
)

const (
	readSize = 64 << 10
	// A terminal's flood, in pieces over maxEcho, is logged logBatch at a time
	// for as long as the next piece is already there.
	maxEcho, logBatch = 256, 32 << 10
	// losslessWindow is how far a lossless program may get ahead of its reader.
	losslessWindow = 1 << 20
	// drainLimit bounds the last read. It is more than a terminal or a pipe
	// holds, so it only cuts off a writer from outside the tree.
	drainLimit = 16 << 20
	// fullDiskRetry is how often a lossless session tries a full disk again.
	fullDiskRetry = 200 * time.Millisecond
	// After sweepBytes of output, and sweepDelay without any, freed memory goes back to the system.
	sweepBytes, sweepDelay = 128 << 10, time.Second
)

// An output carries one stream from the program to its log.
type output struct {
	src      *os.File
	raw      syscall.RawConn // of src; the pump's alone
	log      *outlog.Writer  // the pump's alone
	draining atomic.Bool
	end      int64 // the log's end; guarded by the holder's mu
}

// drain tells the pump that the tree is gone, so that what it can read without
// waiting is all there is.
func (o *output) drain() {
	o.draining.Store(true)
	_ = o.src.SetReadDeadline(time.Unix(1, 0)) // fails after a hang-up, which has ended the pump
}

// read returns what the program has written, waiting for it unless the output
// is draining. It returns 0 at the end.
//
// It reads once, although a terminal gives only 4 KiB at a time: the kernel then
// refills the terminal while that piece is handled. Gathering more is slower.
func (o *output) read(src *rawio.Reader, buf []byte) int {
	n, err := src.Read(buf)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return o.ready(buf)
	}
	return n
}

// ready returns what can be read without waiting.
func (o *output) ready(buf []byte) (n int) {
	_ = o.raw.Control(func(fd uintptr) { n, _ = rawio.Read(fd, buf) }) // whatever stops it, there is nothing
	return n
}

// startPumps starts copying each output. The caller holds mu.
func (h *holder) startPumps() {
	stdin, _ := h.stdin.SyscallConn() // it fails only for a nil file
	h.input = rawio.NewWriter(stdin)
	begin := make(chan struct{})
	h.watched = sync.OnceFunc(func() { close(begin) })
	if h.spec.AwaitAttach && h.term != nil {
		time.AfterFunc(attachWait, h.watched)
	} else {
		h.watched()
	}
	for s := range h.outputs {
		h.pumps.Go(func() {
			<-begin
			h.pump(Stream(s))
		})
	}
}

// pump shows and logs each piece of output.
func (h *holder) pump(s Stream) {
	o := h.outputs[s]
	o.raw, _ = o.src.SyscallConn() // it fails only for a nil file
	src, buf := rawio.NewReader(o.raw), make([]byte, readSize)
	for drained := 0; drained < drainLimit; {
		if h.spec.Lossless {
			h.awaitReader(s)
		}
		n := o.read(src, buf)
		if n == 0 {
			return
		}
		if h.term != nil {
			n = h.showFlood(o, buf, n)
		}
		if o.draining.Load() {
			drained += n
		}
		h.store(o, buf[:n])
		h.tree.Touch()

		h.mu.Lock()
		o.end = o.log.End()
		h.sweepLater(n)
		h.mu.Unlock()
		h.moved.Ring()
	}
}

// showFlood shows buf[:n] and, in a flood, the pieces that are ready behind it.
// It returns how much of buf that has filled.
func (h *holder) showFlood(o *output, buf []byte, n int) (filled int) {
	for n > 0 {
		h.mu.Lock()
		h.show(buf[filled : filled+n])
		h.mu.Unlock()
		if filled += n; n <= maxEcho || filled >= logBatch || h.spec.Lossless {
			break
		}
		n = o.ready(buf[filled:])
	}
	return filled
}

// awaitReader holds a lossless program back while its reader is a window behind.
func (h *holder) awaitReader(s Stream) {
	o := h.outputs[s]
	_ = h.moved.Until(context.Background(), func() (bool, error) { // it cannot fail
		h.mu.Lock()
		defer h.mu.Unlock()
		acked := h.state.Marks[s].Acked
		o.log.Keep(acked)
		return o.end-acked < h.window() || o.draining.Load(), nil
	})
}

// store appends p to the log. When the disk is full a lossless session waits
// for room, until it is stopped; any other leaves a gap.
func (h *holder) store(o *output, p []byte) {
	for {
		n, err := o.log.Write(p)
		if err == nil {
			return
		}
		p = p[n:]
		h.mu.Lock()
		o.end = o.log.End()
		wait := h.spec.Lossless && !h.stopping
		h.mu.Unlock()
		if !wait {
			o.log.Skip(int64(len(p)))
			return
		}
		h.moved.Ring()
		time.Sleep(fullDiskRetry)
	}
}

// sweepLater arranges to give memory back after a burst. The caller holds mu.
func (h *holder) sweepLater(n int) {
	if h.unswept += n; h.unswept < sweepBytes {
		return
	}
	h.unswept = 0
	if h.sweeper == nil {
		h.sweeper = time.AfterFunc(sweepDelay, h.sweep)
	}
	h.sweeper.Reset(sweepDelay)
}

// sweep packs the scrollback, and gives freed memory back. It does not cause
// the first collection: the collector's own memory is more than that would free.
func (h *holder) sweep() {
	h.mu.Lock()
	if h.term != nil {
		h.term.Compact()
	}
	h.mu.Unlock()
	var gc debug.GCStats
	if debug.ReadGCStats(&gc); gc.NumGC > 0 {
		debug.FreeOSMemory()
	}
}

func (h *holder) await(ctx context.Context, p Await) (length Length, err error) {
	err = h.moved.Until(ctx, func() (bool, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		length = Length{End: h.end(p.Stream), Growing: h.state.Exit == nil}
		return !length.Growing || length.End > p.Offset, nil
	})
	return length, err
}

// end returns where a log ends. The caller holds mu.
func (h *holder) end(s Stream) int64 {
	if s < 0 || int(s) >= len(h.outputs) {
		return 0
	}
	return h.outputs[s].end
}

func (h *holder) ack(_ context.Context, p api.AckParams) (api.Empty, error) {
	s := StreamOf(p.Stderr)
	h.mu.Lock()
	end := h.end(s)
	h.mu.Unlock()
	if p.Offset > end { // the reader may have seen the file grow before the pump said so
		extent, err := h.spec.Dir.Extent(s)
		if err != nil {
			return api.Empty{}, err
		}
		end = extent.End
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.state.Ack(p, end); err != nil {
		return api.Empty{}, err
	}
	h.save()
	h.moved.Ring()
	return api.Empty{}, nil
}

// Ack moves the acknowledged mark of a log that ends at end.
func (r *Record) Ack(p api.AckParams, end int64) error {
	s := StreamOf(p.Stderr)
	if p.Offset < 0 || p.Offset > end {
		return wire.Errorf(wire.CodeInvalidArgument, "cannot acknowledge offset %d: %v ends at %d", p.Offset, s, end)
	}
	r.Marks[s].Acked = max(r.Marks[s].Acked, p.Offset)
	return nil
}
