package top

// The list is the order of the sessions, the search, and the selection.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
)

// A rank is a part of the list. Lower ones come first.
type rank int

const (
	blocked rank = iota
	lost
	working
	resting // idle, or a program that does not say
	offline
	ended
)

// A state is how a session is ranked and shown.
type state struct {
	rank       rank
	mark, word string
	style      style
}

func stateOf(s api.Session) state {
	switch {
	case s.Offline:
		return state{offline, "-", "offline", dim}
	case s.Status == api.Lost:
		return state{lost, "?", "lost", red}
	case s.Status == api.Stopped:
		return state{ended, "·", "stopped", dim}
	case s.Status != api.Running && s.Signal != nil:
		return state{ended, "×", plain(*s.Signal), red}
	case s.Status != api.Running && s.ExitCode != nil && *s.ExitCode != 0:
		return state{ended, "×", fmt.Sprint("exit ", *s.ExitCode), red}
	case s.Status != api.Running:
		return state{ended, "·", "exited", dim}
	case s.Activity == api.Blocked:
		return state{blocked, "▲", "blocked", amber}
	case s.Activity == api.Working:
		return state{working, "●", "working", green}
	case s.Activity == api.Idle:
		return state{resting, "○", "idle", normal}
	}
	return state{resting, "○", "running", normal}
}

// detail says why a session is in its state, or else what it runs.
func detail(s api.Session) string {
	switch {
	case s.Offline:
	case s.Status == api.Lost:
		return "its holder vanished; r runs it again"
	case s.Status == api.Running && s.ActivityReason != "":
		return s.ActivityReason
	}
	return strings.Join(s.Command, " ")
}

// compare puts the longest wait first among those that need attention, and the latest change first among the rest.
func compare(a, b api.Session) int {
	rank, since := stateOf(a).rank, a.ActivityAt.Compare(b.ActivityAt)
	if rank > lost {
		since = -since
	}
	return cmp.Or(cmp.Compare(rank, stateOf(b).rank), since, cmp.Compare(a.ID, b.ID))
}

type list struct {
	all    []api.Session // in order
	rows   []api.Session // those that match the query
	query  string
	at     int    // the selected row
	first  int    // the first row in the window
	wanted string // a session to select as soon as it appears
}

func (l *list) current() (api.Session, bool) {
	if l.at >= len(l.rows) {
		return api.Session{}, false
	}
	return l.rows[l.at], true
}

func (l *list) set(sessions []api.Session) {
	slices.SortFunc(sessions, compare)
	l.all = sessions
	l.filter(l.at)
}

func (l *list) search(query string) {
	l.query = query
	l.filter(0)
}

func (l *list) reveal(id string) {
	l.wanted, l.query = id, ""
	l.filter(l.at)
}

// filter chooses the rows. The selection stays on its session, or if that is gone, moves to the row otherwise.
func (l *list) filter(otherwise int) {
	was, _ := l.current()
	words := strings.Fields(strings.ToLower(l.query))
	l.rows = slices.DeleteFunc(slices.Clone(l.all), func(s api.Session) bool { return len(words) > 0 && !matches(s, words) })
	if i := l.index(l.wanted); i >= 0 {
		l.at, l.wanted = i, ""
	} else if l.at = l.index(was.ID); l.at < 0 {
		l.at = max(0, min(otherwise, len(l.rows)-1))
	}
}

func matches(s api.Session, words []string) bool {
	text := strings.ToLower(strings.Join(append([]string{s.Name, stateOf(s).word, s.Branch, s.ActivityReason, s.Agent, s.Sandbox}, s.Command...), " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (l *list) index(id string) int {
	return slices.IndexFunc(l.rows, func(s api.Session) bool { return s.ID == id })
}

func (l *list) move(by int) { l.at, l.wanted = max(0, min(l.at+by, len(l.rows)-1)), "" }

// window scrolls as little as it takes to have the selection among n rows, and returns those.
func (l *list) window(n int) []api.Session {
	l.first = max(0, l.at-n+1, min(l.first, l.at, len(l.rows)-n))
	return l.rows[l.first:min(l.first+n, len(l.rows))]
}
