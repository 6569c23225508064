package wire

import (
	"slices"
	"sync"
)

const (
	// inboxLimit is how many bytes may wait for slow listeners before the read
	// loop does, which in turn holds back the sender.
	inboxLimit = 16 << 20
	// deliveryCost is what a delivery counts for besides its payload.
	deliveryCost = 256
)

// An inbox runs notification handlers and listeners one at a time, in the order
// of arrival, on a goroutine that lives while there are some. Peer.mu guards it.
type inbox struct {
	queue   []delivery
	size    int
	running bool
	room    sync.Cond
}

type delivery struct {
	size int
	run  func()
}

func (in *inbox) clear() { in.queue, in.size = nil, 0 }

// enqueue is for the read loop, and waits for room.
func (p *Peer) enqueue(size int, run func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.awaitInbox()
	p.enqueueLocked(size, run)
}

// awaitInbox waits for room, or for the peer to end. The caller holds mu.
func (p *Peer) awaitInbox() {
	for p.inbox.size >= inboxLimit && p.err == nil {
		p.inbox.room.Wait()
	}
}

func (p *Peer) enqueueLocked(size int, run func()) {
	if p.err != nil {
		return
	}
	in := &p.inbox
	in.queue = append(in.queue, delivery{size + deliveryCost, run})
	in.size += size + deliveryCost
	if !in.running {
		in.running = true
		p.work.Go(func() {
			for run := p.dequeue(); run != nil; run = p.dequeue() {
				run()
			}
		})
	}
}

func (p *Peer) dequeue() func() {
	p.mu.Lock()
	defer p.mu.Unlock()
	in := &p.inbox
	if len(in.queue) == 0 {
		in.clear()
		in.running = false
		return nil
	}
	d := in.queue[0]
	in.queue[0] = delivery{}
	in.queue, in.size = in.queue[1:], in.size-d.size
	in.room.Signal()
	return d.run
}

// listeners are callbacks in the order they were added. The zero value is ready.
type listeners[F any] struct {
	mu   sync.Mutex
	list []*F // replaced, never changed, so that a caller of all can range over it
}

func (l *listeners[F]) add(f F) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = append(slices.Clip(l.list), &f)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.list = slices.DeleteFunc(slices.Clone(l.list), func(g *F) bool { return g == &f })
	}
}

func (l *listeners[F]) all() []*F {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.list
}
