package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	defaultPage  = 20
	maxPageBytes = 2 << 20 // ends a page early
	maxEntry     = 1 << 20 // bytes that are kept of one entry
)

func addHistory(tx *store.Tx, session string, entries ...api.Entry) error {
	for _, e := range entries {
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		_, err := tx.Exec("INSERT INTO agent_history SELECT ?1, coalesce(max(seq), 0) + 1, ?2, ?3, ?4 FROM agent_history WHERE session = ?1",
			session, e.Role, e.Time.UnixMilli(), clip.Text(e.Text, maxEntry))
		if err != nil {
			return err
		}
	}
	return nil
}

// A pager picks a page from entries that it is offered newest first.
type pager struct {
	api.History
	search      string
	limit, size int
	before      int64
}

// offer reports whether the page wants more.
func (p *pager) offer(e api.Entry) bool {
	if e.Seq >= p.before || !strings.Contains(strings.ToLower(e.Text), p.search) {
		return true
	}
	if n := len(p.Entries); n == p.limit || p.size > maxPageBytes {
		p.NextBeforeSeq = p.Entries[n-1].Seq
		return false
	}
	p.Entries, p.size = append(p.Entries, e), p.size+len(e.Text)
	return true
}

func (s *Service) history(_ context.Context, p api.HistoryParams) (api.History, error) {
	session, err := s.sessions.Show(s.ctx, api.Target{Session: p.Session})
	if err != nil {
		return api.History{}, err
	}
	page := pager{
		History: api.History{Source: "transcript", Entries: []api.Entry{}},
		search:  strings.ToLower(p.Search), limit: cmp.Or(p.Limit, defaultPage), before: cmp.Or(p.BeforeSeq, math.MaxInt64),
	}
	_, said, err := store.One(s.db, store.Value[int], "SELECT 1 FROM agent_history WHERE session = ? LIMIT 1", session.ID)
	switch {
	case err != nil:
	case said || session.Headless:
		err = s.pageSaid(session.ID, &page)
	case session.Mode == api.Pipe:
		err = wire.Errorf(api.CodeHistoryUnavailable, "%s has neither a transcript nor a screen; berth logs %[1]s prints its output", session.Name)
	default:
		err = s.pageScreen(session.ID, &page)
	}
	slices.Reverse(page.Entries)
	return page.History, err
}

func (s *Service) pageSaid(id string, page *pager) error {
	rows, err := s.db.Query("SELECT seq, role, time, text FROM agent_history WHERE session = ? AND seq < ? ORDER BY seq DESC", id, page.before)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var e api.Entry
		var millis int64
		if err := rows.Scan(&e.Seq, &e.Role, &millis, &e.Text); err != nil {
			return err
		}
		if e.Time = time.UnixMilli(millis).UTC(); !page.offer(e) {
			break
		}
	}
	return rows.Err()
}

func (s *Service) pageScreen(id string, page *pager) error {
	screen, err := s.sessions.Screen(s.ctx, api.ScreenParams{Session: id, Scrollback: true, Join: true})
	page.Source = "screen"
	for i, line := range slices.Backward(strings.Split(screen.Text, "\n")) {
		if strings.TrimSpace(line) != "" && !page.offer(api.Entry{Seq: int64(i + 1), Role: "screen", Text: line}) {
			break
		}
	}
	return err
}
