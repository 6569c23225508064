package mail

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/nap"
)

// A reader that has lost its connection may have passed its messages on, and be
// about to acknowledge them on a new one. These are how long they wait for that
// before they are unread again.
const (
	restartGrace = 3 * time.Second
	// hangUpGrace outlasts the stopping of a daemon, which hangs up on everyone first.
	hangUpGrace = 250 * time.Millisecond
)

// readers are the connections that have asked for mail. The zero value is ready.
type readers struct {
	ids   sync.Map // a connection's Done channel to its id
	dones sync.Map // the reverse
}

func (r *readers) connected(id string) bool {
	done, ok := r.dones.Load(id)
	return ok && !isClosed(done.(<-chan struct{}))
}

// reader returns the id under which the call's connection holds messages.
func (s *Service) reader(ctx context.Context) string {
	var done <-chan struct{} // a call with no connection keeps its messages until they are doubted
	if peer := dispatch.From(ctx).Peer; peer != nil {
		done = peer.Done()
	}
	stored, known := s.readers.ids.LoadOrStore(done, rand.Text()[:12])
	id := stored.(string)
	s.readers.dones.Store(id, done)
	if !known {
		s.work.Go(func() {
			select {
			case <-done:
				s.reclaim(hangUpGrace, func(reader string) bool { return reader == id })
				s.readers.ids.Delete(done)
				s.readers.dones.Delete(id)
			case <-s.ctx.Done():
			}
		})
	}
	return id
}

func (m *message) leased() bool { return m.stage == dispatching && m.carrier != byAgent }

func (s *Service) orphaned(m *message) bool { return m.leased() && !s.readers.connected(m.carrier) }

// reclaim makes the messages that some readers hold unread again, if they still hold them after grace.
func (s *Service) reclaim(grace time.Duration, gone func(reader string) bool) {
	theirs := func(m *message) bool { return m.leased() && gone(m.carrier) }
	v := s.view()
	if !slices.ContainsFunc(v.everyIn(api.MailDispatching), theirs) && v.err == nil || !nap.For(s.ctx, grace) {
		return
	}
	s.persist("take back what a reader left", func() error {
		return s.write("", func(c *change) error {
			for _, m := range c.everyIn(api.MailDispatching) {
				if theirs(m) && c.ended(m.to.id) { // it may have been read, and now cannot be again
					c.move(m, doubt)
					c.giveUp(m, api.ReasonEnded)
				} else if theirs(m) {
					c.move(m, giveBack)
				}
			}
			return nil
		})
	})
}
