package daemon

// Retention: what would grow for good is cut back here, every hour and at each prune.
// What has a fixed size, as logs, mail and plugins' records do, is bounded where it is added.

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agent"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/mail"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
)

const (
	keptEvents, keptEventBytes = 1_000_000, 1 << 30
	// The first tidy leaves a start to the sessions and their callers.
	firstTidy, tidyEvery = time.Minute, time.Hour
	// envelope is what a message needs around the sessions that a prune names.
	envelope = 1 << 10
)

type tidier struct {
	home     home.Home
	db       *store.DB
	log      *events.Log
	table    *dispatch.Table
	sessions *session.Service
}

// run tidies on time, until ctx ends.
func (t tidier) run(ctx context.Context) {
	for wait := firstTidy; ; wait = tidyEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		t.tidy(ctx, true)
		warn("set space aside", t.home.FillReserve())
	}
}

// prune implements session.prune.
func (t tidier) prune(ctx context.Context, _ api.Op) ([]api.Session, error) {
	removed, err := t.sessions.Prune(ctx, 0)
	t.tidy(ctx, false)
	room := dispatch.From(ctx).Room() - envelope
	for i, s := range removed {
		text, _ := json.Marshal(s) // it was read from JSON
		if room -= len(text) + 1; room < 0 {
			return removed[:i], err
		}
	}
	return removed, err
}

// tidy takes each step, whatever became of the one before.
func (t tidier) tidy(ctx context.Context, sessionsToo bool) {
	step := func(what string, err error) {
		if ctx.Err() == nil {
			warn(what, err)
		}
	}
	now, bounds := time.Now(), events.Bounds{Count: keptEvents}
	cfg, err := config.Load(t.home.Config)
	if keep := cfg.Retention; err == nil { // else there is no telling what the owner wants kept
		bounds.Bytes, bounds.Inherited = cmp.Or(keep.Events.Bytes, keptEventBytes), keep.Events.Bytes != 0
		if age := keep.Sessions.Duration; age > 0 && sessionsToo {
			_, err := t.sessions.Prune(ctx, age)
			step("remove old sessions", err)
		}
		if age := keep.History.Duration; age > 0 {
			step("trim agents' history", agent.Forget(ctx, t.db, now.Add(-age)))
		}
	}
	step("read its retention", err)
	step("trim the event log", t.log.Trim(ctx, bounds))
	step("forget operations", t.table.Forget(ctx, now))
	step("forget removed sessions", mail.Forget(ctx, t.db))
	step("shrink the database", t.db.Shrink(ctx))
	step("clear away trial sandboxes", sandbox.ClearTrials(t.home, now.Add(-time.Hour)))
	step("trim its log", t.home.TrimLog())
}
