package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// Forget removes agents' history from before a time, and the answers of all but each one's newest
// [api.MaxPrompts] prompts. A session keeps its last entry, from which the next takes its number.
func Forget(ctx context.Context, db *store.DB, before time.Time) error {
	type cut struct {
		session string
		last    int64
	}
	cuts, err := store.All(db, func(scan store.Scan) (c cut, err error) {
		err = scan(&c.session, &c.last)
		return c, err
	}, `SELECT session, id FROM (SELECT session, rowid AS id, row_number() OVER (PARTITION BY session ORDER BY rowid DESC) AS n FROM agent_prompts)
		WHERE n = ?`, api.MaxPrompts+1)
	for _, c := range cuts {
		err = cmp.Or(err, db.Sweep(ctx, "agent_prompts", "rowid", "+session = ? AND rowid <= ? AND state = ?", c.session, c.last, finished))
	}
	return cmp.Or(err, db.Sweep(ctx, "agent_history", "rowid",
		"time < ? AND seq < (SELECT max(seq) FROM agent_history later WHERE later.session = agent_history.session)", before.UnixMilli()))
}
