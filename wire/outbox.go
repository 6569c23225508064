package wire

import (
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// highWater is the backlog at which senders that can wait do.
	highWater = 2 * chunkSize
	// urgentLimit bounds what is queued, without waiting, for a side that reads
	// nothing.
	urgentLimit = 4 << 20
	// crowd is how many lines in one read show that many calls are under way.
	crowd = 4
)

// A manner is how a message is queued: see send, post and share.
type manner int

const (
	prompt manner = iota
	urgent
	gathered
)

var newline = []byte{'\n'}

// An outbox puts messages on a connection, whole and in order, without ever
// blocking a sender on it. What a socket takes at once is written by the sender
// itself. The rest is queued for a goroutine that lives until it is written.
type outbox struct {
	conn io.Writer
	// broke is called once, and must not block. The peer should end within grace.
	broke func(err *Error, grace time.Duration)
	// crowded says that the last read brought a crowd.
	crowded atomic.Bool

	mu       sync.Mutex
	direct   func([]byte) int // writes what fits without blocking; nil if conn cannot
	queue    buffer
	flushing bool
	queued   int64         // bytes ever queued
	urgent   int           // urgent bytes queued and not known to be written
	urgentAt int64         // the value of queued after the last of them
	progress chan struct{} // closed when the queue shrinks; nil if nobody waits
	err      error         // why nothing more is accepted
}

// send queues a text message. A sender of many calls waitRoom first.
func (o *outbox) send(msg []byte) error { return o.push(msg, newline, prompt) }

// share is send for a request or a response. In a crowd it lets the goroutines
// that are ready run first, so that their messages leave in the same write.
func (o *outbox) share(msg []byte) error {
	if o.crowded.Load() {
		return o.push(msg, newline, gathered)
	}
	return o.send(msg)
}

// post queues an urgent text message: one that the other side can provoke at
// will, from a sender that cannot wait. It fails only if the peer is ending.
func (o *outbox) post(msg []byte) { _ = o.push(msg, newline, urgent) }

// push queues head and tail as one message, and retains neither.
func (o *outbox) push(head, tail []byte, how manner) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return o.err
	}
	if how == urgent && o.urgent > urgentLimit {
		o.fail(Errorf(CodeClosed, "the peer is not reading, and the backlog limit of %d bytes was reached", urgentLimit), 0)
		return o.err
	}
	o.queue.write(head)
	o.queue.write(tail)
	o.queued += int64(len(head) + len(tail))
	if !o.flushing && o.direct != nil && how != gathered {
		o.queue.discard(o.direct(o.queue.front()))
	}
	if o.queue.size == 0 {
		return nil
	}
	if how == urgent {
		o.urgent, o.urgentAt = o.urgent+len(head)+len(tail), o.queued
	}
	if !o.flushing {
		o.flushing = true
		go o.flush(how)
	}
	return nil
}

func (o *outbox) flush(how manner) {
	if how == gathered {
		runtime.Gosched()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.queue.size > 0 {
		b := o.queue.front()
		o.mu.Unlock()
		_, err := o.conn.Write(b)
		o.mu.Lock()
		if err != nil {
			o.queue = buffer{}
			o.fail(lost(err), writeFailureGrace)
			break
		}
		o.queue.discard(len(b))
		// No more urgent bytes remain than precede the end of the last of them.
		written := o.queued - int64(o.queue.size)
		o.urgent = int(min(int64(o.urgent), max(o.urgentAt-written, 0)))
		if o.queue.size < highWater {
			o.signal()
		}
	}
	o.flushing = false
	o.signal()
}

func (o *outbox) fail(err *Error, grace time.Duration) {
	if o.err == nil {
		o.err = err
		o.broke(err, grace)
	}
	o.signal()
}

func (o *outbox) signal() {
	if o.progress != nil {
		close(o.progress)
		o.progress = nil
	}
}

// watch returns a channel that the next signal closes. The caller holds mu.
func (o *outbox) watch() <-chan struct{} {
	if o.progress == nil {
		o.progress = make(chan struct{})
	}
	return o.progress
}

// full reports whether waitRoom would block.
func (o *outbox) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.queue.size >= highWater
}

// waitRoom blocks while the backlog is large, or until stop is closed. All who
// wait go ahead together, so a busy sender cannot starve another.
func (o *outbox) waitRoom(stop <-chan struct{}) {
	o.mu.Lock()
	if o.queue.size < highWater || o.err != nil {
		o.mu.Unlock()
		return
	}
	progress := o.watch()
	o.mu.Unlock()
	select {
	case <-progress:
	case <-stop:
	}
}

// waitFlushed blocks until nothing is left to write, or until stop is closed.
func (o *outbox) waitFlushed(stop <-chan struct{}) {
	for {
		o.mu.Lock()
		flushing, progress := o.flushing, o.watch()
		o.mu.Unlock()
		if !flushing {
			return
		}
		select {
		case <-progress:
		case <-stop:
			return
		}
	}
}

// shut refuses further messages. Those already queued are still written.
func (o *outbox) shut(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.err = err
	o.signal()
}
