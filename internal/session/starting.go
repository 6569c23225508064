package session

import (
	"context"
	"maps"
	"strings"
	"sync"
)

// A program runs a moment before its start is committed, and may ask about
// itself at once. So look-ups wait for the launches under way.
type launches struct {
	mu       sync.Mutex
	underWay map[identity]chan struct{}
}

type identity struct{ id, name string }

// begin marks a launch as under way until end is called.
func (l *launches) begin(r row) (end func()) {
	key, done := identity{r.ID, r.Name}, make(chan struct{})
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.underWay == nil {
		l.underWay = map[identity]chan struct{}{}
	}
	l.underWay[key] = done
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.underWay, key)
		close(done)
	}
}

// await waits, for up to answerWait, for the launches that a name or id prefix
// may mean. The empty prefix means all.
func (l *launches) await(ref string) {
	l.mu.Lock()
	underWay := maps.Clone(l.underWay)
	l.mu.Unlock()
	if len(underWay) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerWait)
	defer cancel()
	for key, done := range underWay {
		if key.name == ref || strings.HasPrefix(key.id, ref) {
			select {
			case <-done:
			case <-ctx.Done():
			}
		}
	}
}
