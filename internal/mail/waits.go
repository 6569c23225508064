package mail

import "sync"

// waits is who waits for what. The zero value is ready.
type waits struct {
	mu      sync.Mutex
	bells   map[string]chan struct{} // by recipient
	claims  map[claim]int
	starved map[string]bool // recipients that have mail, and may have found no slot
}

// A claim is a call that waits for a recipient's mail: all of it, or the outcome of one request.
type claim struct{ recipient, request string }

// next returns a channel that the recipient's next ring closes.
func (w *waits) next(recipient string) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bells == nil {
		w.bells = map[string]chan struct{}{}
	}
	if w.bells[recipient] == nil {
		w.bells[recipient] = make(chan struct{})
	}
	return w.bells[recipient]
}

func (w *waits) ring(recipients ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range recipients {
		w.ringLocked(r)
	}
}

func (w *waits) ringLocked(recipient string) {
	if bell := w.bells[recipient]; bell != nil {
		close(bell)
		delete(w.bells, recipient)
	}
}

func (w *waits) ringAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for r := range w.bells {
		w.ringLocked(r)
	}
}

// starve has a recipient rung when a slot is next freed.
func (w *waits) starve(recipient string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.starved == nil {
		w.starved = map[string]bool{}
	}
	w.starved[recipient] = true
}

func (w *waits) ringStarved() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for r := range w.starved {
		w.ringLocked(r)
	}
	w.starved = nil
}

// stake keeps what c names from others, until drop.
func (w *waits) stake(c claim) (drop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.claims == nil {
		w.claims = map[claim]int{}
	}
	w.claims[c]++
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.claims[c]--; w.claims[c] == 0 {
			delete(w.claims, c)
		}
		w.ringLocked(c.recipient)
	}
}

func (w *waits) claimed(c claim) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.claims[c] > 0
}
