package natslink

// What a node tells of itself: its presence each beat, and its directory when that changes.

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

const (
	// Beats slow down as the fleet grows, so that a node hears one each beatSpacing at most.
	fastestBeat, beatSpacing = 2 * time.Second, 50 * time.Millisecond
	missedBeats              = 4 // after which a node is offline
	// A node's directory changes at most this often in one beat's time.
	changesPerBeat = 20
	retryAfter     = 250 * time.Millisecond
)

// A presence is a node's value in its bucket.
type presence struct {
	Member    string        `json:"member"`
	Boot      string        `json:"boot"`
	Version   string        `json:"version"`
	Control   bool          `json:"control,omitempty"`
	Stopped   bool          `json:"stopped,omitempty"`
	Next      time.Duration `json:"next"`      // until the next beat
	Directory string        `json:"directory"` // its digest, or "" if that is yet to be written
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func (l *Link) period() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(fastestBeat, time.Duration(len(l.followers)+1)*beatSpacing)
}

func (l *Link) presence() *presence {
	return &presence{Member: l.ID, Boot: l.boot, Version: version.String(), Control: l.Control, Next: l.period(), Directory: l.directory}
}

// announce beats until the link ends.
func (l *Link) announce() {
	for changed := (<-chan struct{})(nil); ; {
		moved, stale := l.moved.Next(), changed == nil
		if stale {
			changed = l.hooks.Changed.Next()
		}
		err := l.beat(l.ctx, stale)
		l.mu.Lock()
		if l.fault = err; wire.CodeOf(err) == api.CodeNameTaken {
			l.cancel(err)
			l.jet.Close()
		}
		l.mu.Unlock()
		wait := l.period()
		if err != nil {
			wait, changed = wait/8, nil
		}
		select {
		case <-time.After(wait):
		case <-moved:
		case <-changed:
			changed = nil
			nap.For(l.ctx, wait/changesPerBeat)
		case <-l.ctx.Done():
			return
		}
	}
}

// beat renews the presence, after the directory if that may be stale. On a new connection it reads the fleet afresh.
func (l *Link) beat(ctx context.Context, stale bool) error {
	connection := l.connection()
	if connection == 0 {
		return errAway
	}
	fresh := connection != l.synced
	if fresh {
		l.directory = ""
	}
	if fresh || stale {
		if err := l.list(ctx); err != nil {
			return err
		}
	}
	if err := l.present(ctx, l.presence()); err != nil || !fresh {
		return err
	}
	err := l.survey(ctx)
	if err == nil {
		l.synced = connection
	}
	return err
}

// list writes the directory, if it has changed.
func (l *Link) list(ctx context.Context) error {
	sessions, err := l.hooks.Sessions()
	text := directory(sessions, l.Control)
	if err != nil || digest(text) == l.directory {
		return err
	}
	if l.directory == "" { // the name may be another's by now
		if err := l.present(ctx, l.presence()); err != nil {
			return err
		}
	}
	l.directory = "" // a write that fails may still have happened
	if _, err = l.jet.put(ctx, key(directoryBucket, l.Node), nil, text); err == nil {
		l.directory = digest(text)
	}
	return err
}

// present writes the presence, or with nil deletes it. Each write names the revision
// that it follows, which is how a name has one owner. It fails with name_taken.
func (l *Link) present(ctx context.Context, p *presence) (err error) {
	for try := range 5 {
		header, data := deletion(), []byte(nil)
		if p != nil {
			header, data = nats.Header{}, encode(p)
		}
		header.Set("Nats-Expected-Last-Subject-Sequence", strconv.FormatUint(l.revision, 10))
		var a answer
		if a, err = l.jet.put(ctx, key(presenceBucket, l.Node), header, data); err == nil {
			l.held, l.revision = true, a.Seq
			return nil
		} else if !refused(err, wrongRevision) && !refused(err, revisionPending) {
			return err
		}
		nap.For(ctx, time.Duration(try)*retryAfter/4) // for a replica to catch up
		last, err := l.jet.getKey(ctx, presenceBucket, l.Node)
		if err != nil {
			return err
		}
		var owner presence
		if json.Unmarshal(last.data, &owner) == nil && owner.Boot != l.boot {
			if l.held && last.revision > l.revision || !l.held && owner.Member != l.ID && !l.Replace {
				return wire.Errorf(api.CodeNameTaken, "another machine is node %s, last seen %s; run berth fleet leave there, or join with --replace",
					l.Node, last.at.Format(time.RFC3339))
			} else if l.held {
				continue // the replica is behind
			}
		}
		l.revision = last.revision
	}
	return err
}

// directory returns the JSON of what a node shares of its sessions: as many as fit, the live ones first.
func directory(sessions []api.Session, control bool) []byte {
	texts := make([]json.RawMessage, len(sessions))
	room, count := maxValue-len("[]"), 0
	for _, live := range []bool{true, false} {
		for i, s := range slices.Backward(sessions) {
			if live != (s.Status == api.Running || s.Status == api.Lost) || count == api.MaxNodeSessions {
				continue
			}
			if text := encode(shared(s, control)); len(text) < room {
				texts[i], room, count = text, room-len(text)-len(","), count+1
			}
		}
	}
	return encode(slices.DeleteFunc(texts, func(text json.RawMessage) bool { return text == nil }))
}

// shared names each field that leaves the machine, so that a new one stays.
func shared(s api.Session, control bool) api.Session {
	const maxWords, maxWord = 16, 256
	told := api.Session{
		ID: s.ID, Name: s.Name, Status: s.Status, Activity: s.Activity, ActivityAt: s.ActivityAt, Mode: s.Mode, Run: s.Run,
		StartedAt: s.StartedAt, StoppedAt: s.StoppedAt, ExitCode: s.ExitCode, Signal: s.Signal, Agent: s.Agent, Headless: s.Headless,
	}
	if control {
		for _, word := range s.Command[:min(len(s.Command), maxWords)] {
			told.Command = append(told.Command, word[:min(len(word), maxWord)])
		}
		told.Cwd, told.Cols, told.Rows, told.PID, told.Sandbox = s.Cwd, s.Cols, s.Rows, s.PID, s.Sandbox
		told.ActivityReason, told.ActivitySource, told.Question = s.ActivityReason, s.ActivitySource, s.Question
		told.Worktree, told.Branch, told.Base = s.Worktree, s.Branch, s.Base
	}
	return told
}
