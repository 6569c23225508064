package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/outlog"
)

const (
	journalName  = "refusals"
	journalBytes = 4 << 20
	// Within a window the same refusal is recorded once, and at most perWindow different ones are.
	window    = time.Minute
	perWindow = 100
)

// A journal keeps refusals in the sandbox's folder, one JSON value a line, for a daemon to read at any time.
type journal struct {
	dir  box.Dir
	grew bell.Bell

	mu     sync.Mutex
	log    *outlog.Writer // opened by the first refusal
	start  time.Time      // of the window
	count  int            // recorded in it
	seen   map[Refusal]bool
	missed int
}

func (j *journal) add(r *Refusal, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if now.Sub(j.start) >= window {
		j.start, j.count, j.seen = now, 0, map[Refusal]bool{}
	}
	if j.seen[*r] {
		return
	}
	if j.count >= perWindow {
		j.missed++
		return
	}
	j.count++
	err := j.write(api.Refusal{
		Time: now.UTC().Truncate(time.Millisecond), Host: r.Target.host(), Port: int(r.Target.port),
		Reason: r.Reason, Rule: r.Fix(), Missed: j.missed,
	})
	if err != nil {
		slog.Warn("cannot record a refusal", "error", err)
		j.missed++
		return
	}
	j.seen[*r], j.missed = true, 0
	j.grew.Ring()
}

func (j *journal) write(r api.Refusal) (err error) {
	if j.log == nil {
		if j.log, err = outlog.Open(string(j.dir), journalName, journalBytes); err != nil {
			return err
		}
	}
	line, err := json.Marshal(r)
	if err == nil { // the first newline ends a line that a full disk cut short
		_, err = j.log.Write([]byte("\n" + string(line) + "\n"))
	}
	return err
}

// forget makes news again of the refusals that rules lift, should they come back.
func (j *journal) forget(rules Rules) {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.DeleteFunc(j.seen, func(r Refusal, _ bool) bool { return rules.Covers(r.Needs) })
}

// wait returns once this journal has written beyond the offset after.
func (j *journal) wait(ctx context.Context, after int64) error {
	return j.grew.Until(ctx, func() (bool, error) {
		j.mu.Lock()
		defer j.mu.Unlock()
		return j.log != nil && j.log.End() > after, nil
	})
}

func (j *journal) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.log != nil {
		j.log.Close()
	}
}

// ReadJournal returns a sandbox's refusals from an offset on, without its name
// or id. The next read starts at next, and is worth making once Wait has
// returned for end.
func ReadJournal(dir box.Dir, from int64) (refusals []api.Refusal, next, end int64, err error) {
	extent, err := outlog.Stat(string(dir), journalName)
	if err != nil {
		return nil, from, from, err
	}
	from = min(max(from, extent.Oldest), extent.End) // a power cut may have shortened it
	r := outlog.NewReader(string(dir), journalName, from)
	defer r.Close()
	text, err := io.ReadAll(r)
	if _, trimmed := errors.AsType[*outlog.DroppedError](err); trimmed {
		return ReadJournal(dir, from)
	} else if _, gap := errors.AsType[*outlog.GapError](err); gap && len(text) == 0 {
		return ReadJournal(dir, r.Offset())
	} else if gap {
		text = append(text, '\n') // ends the last line, and takes the next read into the gap
	} else if err != nil {
		return nil, from, from, err
	}
	whole := text[:bytes.LastIndexByte(text, '\n')+1]
	for line := range bytes.Lines(whole) {
		if r := (api.Refusal{}); json.Unmarshal(line, &r) == nil {
			refusals = append(refusals, r)
		}
	}
	return refusals, from + int64(len(whole)), r.Offset(), nil
}

// RefusalOf returns the error that an entry of a journal records.
func RefusalOf(r api.Refusal) *Refusal {
	target, _ := parse(r.Host) // the journal has only what was parsed before
	target.port = uint16(r.Port)
	needs, err := parse(r.Rule)
	if err != nil {
		return &Refusal{Target: target, Reason: api.RefusedNoRule}
	}
	return &Refusal{target, r.Reason, needs}
}
