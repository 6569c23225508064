package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const day, mib = 24 * time.Hour, 1 << 20

// A house is a home with a tidier, and no holders. Its tests run on a simulated clock.
type house struct {
	*testing.T
	tidier
}

func inHouse(t *testing.T, config string, story func(house)) {
	t.Parallel()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		h := house{T: t, tidier: tidier{home: home.Home{Dir: dir, Config: filepath.Join(dir, "config.toml")}}}
		h.check(h.home.Create())
		h.write(h.home.Config, config)
		var err error
		h.db, err = store.Open(h.home.Database(), Schemas()...)
		h.check(err)
		defer h.db.Close()
		h.log, h.table = events.New(h.db), dispatch.New(h.db)
		h.sessions = session.New(h.home, h.db, h.log)
		h.sessions.Extend(session.Extension{Keep: func(_ context.Context, s api.Session) error {
			return map[string]error{"unmerged": wire.Errorf(api.CodeUnmergedWork, "it has some"), "stuck": errors.New("it cannot go")}[s.Name]
		}})
		defer h.sessions.Close()
		story(h)
	})
}

func (h house) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h house) write(path, text string) {
	h.Helper()
	h.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (h house) exec(statement string, args ...any) {
	h.Helper()
	h.check(h.db.Write(func(tx *store.Tx) error {
		_, err := tx.Exec(statement, args...)
		return err
	}))
}

// fill adds count rows, whose values may use their number i and the time ?2.
func (h house) fill(table string, count int, values string) {
	h.Helper()
	h.exec("WITH RECURSIVE series(i) AS (SELECT 1 + 0 * ?2 UNION ALL SELECT i + 1 FROM series WHERE i < ?1) INSERT INTO "+table+" SELECT "+values+" FROM series",
		count, time.Now().UnixMilli())
}

// ended adds a session that has just ended, with some output.
func (h house) ended(name string, status api.Status, output int) {
	row, _ := json.Marshal(api.Session{ID: name, Name: name, Run: 1, Status: status, StoppedAt: new(time.Now())})
	h.exec("INSERT INTO sessions VALUES (?, ?, '{}', 0, 0)", name, string(row))
	h.exec("INSERT INTO mail_ended VALUES (?)", name)
	h.write(filepath.Join(h.home.Session(name), "stdout.0"), strings.Repeat("x", output))
}

func (h house) want(query string, want ...string) {
	h.Helper()
	got, err := store.All(h.db, store.Value[string], query)
	if err != nil || !slices.Equal(got, want) {
		h.Errorf("%s gives %q (%v), want %q", query, got, err, want)
	}
}

// size leaves out the WAL, which SQLite bounds.
func (h house) size() (total int64) {
	h.check(filepath.Walk(h.home.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !strings.HasSuffix(path, "-wal") {
			total += info.Size()
		}
		return err
	}))
	return total
}

func TestAHomeInUseStopsGrowing(t *testing.T) {
	inHouse(t, "[retention]\nsessions = '45d'\nhistory = '45d'\nevents = '16MiB'\n", func(h house) {
		h.exec("INSERT INTO agents VALUES ('talker', '{}')")
		log, err := os.OpenFile(h.home.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) // as a holder has it
		h.check(err)
		defer log.Close()
		var sizes []int64
		for month := range 9 { // each part gains at least 1 MiB in one
			time.Sleep(31 * day)
			h.ended(fmt.Sprint("run-", month), api.Exited, mib)
			h.fill("events", 300, "NULL, 'large', ?2, '', zeroblob(20000)")
			h.fill("operations", 300, "'owner', ?2 || i, '', ?2, NULL, zeroblob(4000)")
			h.fill("agent_history", 300, "'talker', ?2 + i, 'assistant', ?2, zeroblob(4000)")
			h.fill("agent_prompts", 300, "?2 || i, 'talker', 1, 'finished', '', zeroblob(4000), ''")
			_, err := log.Write(make([]byte, 5*mib))
			h.check(err)
			h.tidy(h.Context(), true)
			sizes = append(sizes, h.size()>>10)
		}
		if first, fifth, last := sizes[0], sizes[4], sizes[8]; fifth < first+10<<10 || last > fifth+1<<10 {
			h.Errorf("month by month the home has %v KiB", sizes)
		}
		h.want("SELECT session FROM mail_ended", "run-7", "run-8")
		h.want("SELECT count(*) FROM events WHERE type = 'large'", fmt.Sprint(16*mib/20000))
		h.want("SELECT count(*) FROM agent_prompts", fmt.Sprint(api.MaxPrompts))

		time.Sleep(91 * day)
		h.exec("DELETE FROM events")
		h.tidy(h.Context(), true)
		h.want("SELECT count(*) FROM agent_history", "1")
		if size := h.size(); size > 11*mib {
			h.Errorf("with nothing but answers and a log of 4 MiB each, the home has %d KiB", size>>10)
		}
	})
}

func TestNothingOfTheUsersGoesByDefault(t *testing.T) {
	for name, config := range map[string]string{"no settings": "", "a broken file": "[retention]\nsessions = '1d'\nhistory = '1d'\nevents = '1MiB'\n"} {
		t.Run(name, func(t *testing.T) {
			inHouse(t, config, func(h house) {
				h.ended("old", api.Exited, 1)
				h.exec("INSERT INTO agents VALUES ('old', '{}')")
				h.fill("agent_history", 3, "'old', i, 'user', ?2, 'text'")
				h.fill("events", 3, "NULL, 'large', ?2, '', zeroblob(1 << 20)")
				h.fill("operations", 3, "'owner', i, '', ?2, NULL, '{}'")
				time.Sleep(3650 * day)
				h.tidy(h.Context(), true)
				for table, count := range map[string]string{"sessions": "1", "mail_ended": "1", "agent_history": "3", "events": "3", "operations": "0"} {
					h.want("SELECT count(*) FROM "+table, count)
				}
			})
		})
	}
}

func TestOldSessionsGoOnTheHourButForThoseThatPruneSpares(t *testing.T) {
	inHouse(t, "[retention]\nsessions = '90m'\n", func(h house) {
		for _, name := range []string{"stuck", "unmerged", "mailed", "plain"} {
			h.ended(name, api.Stopped, 1)
		}
		h.ended("lost", api.Lost, 1)
		h.fill("mail (id, chain, root, parent, hop, kind, sender, sender_name, recipient, recipient_name, created, timeout, late, size, status, expires, due)",
			1, "'m', 'c', 1, '', 0, 'notification', 'mailed', 'mailed', 'owner', 'owner', ?2, 0, 0, 0, 'pending', 0, 0")
		ctx, stop := context.WithCancel(h.Context())
		go h.run(ctx)
		defer stop()
		time.Sleep(2 * time.Hour)
		h.want("SELECT count(*) FROM sessions", "5")
		h.ended("young", api.Exited, 1)
		time.Sleep(2 * time.Minute)
		h.want("SELECT name FROM sessions ORDER BY name", "lost", "stuck", "unmerged", "young")
		h.want("SELECT session FROM mail_ended", "lost", "mailed", "stuck", "unmerged", "young")
		h.want("SELECT status FROM mail", "pending")
	})
}

func TestAPruneThatNeedsNoMessageNamesAllThatItRemoved(t *testing.T) {
	inHouse(t, "", func(h house) {
		h.ended("a", api.Exited, 1)
		h.ended("b", api.Exited, 1)
		h.exec("UPDATE sessions SET session = json_set(session, '$.cwd', ?)", strings.Repeat("<", 3*mib/2)) // which JSON makes 9 MiB
		if removed, err := h.prune(h.Context(), api.Op{}); len(removed) != 2 || err != nil {
			h.Errorf("it names %d sessions (%v)", len(removed), err)
		}
	})
}

func TestOnlyOldTrialsLeaveTheRunFolder(t *testing.T) {
	inHouse(t, "", func(h house) {
		for _, name := range []string{"123/layer/file", "a.try", "a.tr~", "456/file", "1234-5678", "1234-5678.box", "daemon.lock"} {
			h.write(h.home.Run(name), "")
			top, _, _ := strings.Cut(name, "/")
			made := time.Now().Add(-day)
			if top == "456" {
				made = time.Now()
			}
			h.check(os.Chtimes(h.home.Run(top), made, made))
		}
		h.tidy(h.Context(), true)
		if left, _ := fs.Glob(os.DirFS(h.home.Run("")), "*"); !slices.Equal(left, []string{"1234-5678", "1234-5678.box", "456", "daemon.lock"}) {
			h.Errorf("it has %q", left)
		}
	})
}
