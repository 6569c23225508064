package events

import (
	"context"

	"github.com/berth/berth/internal/store"
)

// Bounds says how much of the log is kept.
type Bounds struct {
	Count int   // of events, at least 1
	Bytes int64 // of their data; 0 is no bound
	// Inherited says that Bytes also counts the events from a berth that had no such
	// bound. If not, those stay until the later ones alone pass it.
	Inherited bool
}

// Trim removes the oldest events that are out of bounds, but never the newest.
func (l *Log) Trim(ctx context.Context, keep Bounds) error {
	end, err := l.End()
	if err != nil {
		return err
	}
	last, err := l.lastOutside(ctx, end, keep)
	if err != nil {
		return err
	}
	return l.db.Sweep(ctx, "events", "cursor", "cursor <= ?", min(last, end-1))
}

// lastOutside returns the cursor of the newest event that is out of bounds.
func (l *Log) lastOutside(ctx context.Context, end int64, keep Bounds) (int64, error) {
	byCount := end - int64(keep.Count)
	if all, free, err := store.Size(l.db); err != nil || keep.Bytes == 0 || all-free <= keep.Bytes {
		return byCount, err
	}
	rows, err := l.db.Query(`SELECT cursor, octet_length(data) FROM events
		WHERE cursor > max(?, iif(?, 0, (SELECT last FROM events_inherited))) ORDER BY cursor DESC`, byCount, keep.Inherited)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for room := keep.Bytes; ctx.Err() == nil && rows.Next(); {
		var cursor, size int64
		err := rows.Scan(&cursor, &size)
		if room -= size; err != nil || room < 0 {
			return cursor, err
		}
	}
	return byCount, rows.Err()
}
