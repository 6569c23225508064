// Package nap waits for a time to pass. No wait outlasts its context.
package nap

import (
	"context"
	"log/slog"
	"time"
)

// For waits for d, or until ctx ends, and reports whether ctx is still live.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Retry calls do until it succeeds or ctx ends. After a failure it logs a warning, and waits for d.
func Retry(ctx context.Context, d time.Duration, warning string, do func() error) {
	for err := do(); err != nil && ctx.Err() == nil; err = do() {
		slog.Warn(warning, "error", err)
		if !For(ctx, d) {
			return
		}
	}
}
