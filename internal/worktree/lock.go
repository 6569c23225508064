package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/turns"
)

// A repository has two locks, each of them an flock on one of its folders.
const (
	treesLock = "."       // git cannot add or remove two worktrees at once
	mergeLock = "objects" // merges take turns, so that each builds on the last
)

// queues keeps this process's own callers from polling for a lock.
var queues turns.Locks[string]

// locked runs do under one of the repository's locks. A git that is given held
// as its stdin keeps the lock if this process is killed, so that the next one
// waits for it to finish. Its hooks do not inherit that.
func (t Tree) locked(ctx context.Context, lock string, do func(held *os.File) error) error {
	path := filepath.Join(t.Repository, lock)
	release, err := queues.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer release()
	held, err := os.Open(path)
	if err != nil {
		return err
	}
	defer held.Close()
	// On a file system without such locks, the queue has to do.
	for errors.Is(syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		if !nap.For(ctx, 10*time.Millisecond) {
			return ctx.Err()
		}
	}
	defer syscall.Flock(int(held.Fd()), syscall.LOCK_UN) //nolint:errcheck // closing is the fallback
	return do(held)
}

func (g git) holding(lock *os.File) git {
	g.stdin = lock
	return g
}
