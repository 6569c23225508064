package web

import (
	"net"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// maxAddresses bounds the addresses that are counted in one minute. Any more are over their limit.
const maxAddresses = 4096

// attempts counts wrong credentials. A valid one is never held back by them:
// on loopback or behind a proxy all callers share an address, so anyone could
// lock the owner out.
type attempts struct {
	mu     sync.Mutex
	until  time.Time
	byHost map[string]int
	total  int64
}

// add counts a failure, and returns an error if it is one too many.
func (a *attempts) add(address string) error {
	host, _, _ := net.SplitHostPort(address)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.total++
	if now := time.Now(); !now.Before(a.until) {
		a.until, a.byHost = now.Add(time.Minute), map[string]int{}
	}
	if n := a.byHost[host]; n < api.MaxFailedSignIns && (n > 0 || len(a.byHost) < maxAddresses) {
		a.byHost[host]++
		return nil
	}
	err := wire.Errorf(wire.CodeLimit, "too many wrong links, cookies or tokens: the limit is %d a minute; berth web makes a new one, which works at once", api.MaxFailedSignIns)
	err.Retryable, err.RetryAfter = true, time.Until(a.until)
	return err
}

func (a *attempts) count() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.total
}
