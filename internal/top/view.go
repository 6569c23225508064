package top

// The view lays the window out: a summary, the list, the selected session, and
// a line for keys. A small window gives up the preview first, and the list last.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/phrase"
)

const (
	// roomy is the least height with headings and a preview.
	roomy = 12
	// chrome is the rows around such a list: the summary, a gap, the headings and the keys.
	chrome = 4
)

func (m *model) View() tea.View {
	v := tea.View{AltScreen: true}
	footer, cursor := m.footer()
	if m.height < 2 && m.dialog == nil {
		footer = nil
	}
	room := max(0, m.height-len(footer))
	lines := append(m.body(room), make([]line, room)...)[:room]
	var rows []string
	for _, l := range append(lines, footer...) {
		rows = append(rows, l.render(m.width))
	}
	v.SetContent(strings.Join(rows, "\n"))
	if m.dialog != nil {
		v.Cursor = tea.NewCursor(min(cursor, m.width-1), m.height-1)
	}
	return v
}

// listHeight returns how many sessions the window shows.
func (m *model) listHeight() int {
	if m.height < roomy {
		return max(1, m.height-2)
	}
	return max(1, min(len(m.list.rows), (m.height-chrome)*3/5))
}

func (m *model) body(room int) (lines []line) {
	if room >= 2 {
		lines = append(lines, m.summary())
	}
	s, selected := m.list.current()
	switch {
	case m.page == helpPage:
		return append(lines, m.help()...)
	case len(m.list.all) == 0:
		return append(lines, nil, line{{"  No sessions yet. Press ", normal}, {"n", accent}, {" to start one.", normal}})
	case !selected:
		return append(lines, nil, line{{"  No session matches. ", normal}, {"Esc", accent}, {" shows them all.", normal}})
	case m.page == outputPage:
		return append(lines, m.pane(s, room-len(lines))...)
	}
	c := m.columns()
	if m.height < roomy {
		return append(lines, m.rows(c, max(1, room-len(lines)))...)
	}
	lines = append(lines, nil, line{{"    " + c.name("NAME") + c.state("STATE") + c.age("AGE") + c.branch("BRANCH") + "DETAIL", dim}})
	lines = append(lines, m.rows(c, m.listHeight())...)
	return append(append(lines, nil), m.pane(s, room-len(lines)-1)...)
}

func (m *model) summary() line {
	var counts [ended + 1]int
	for _, s := range m.list.all {
		counts[stateOf(s).rank]++
	}
	l := line{{" berth ", bold}}
	for rank, part := range []span{{"blocked", amber}, {"lost", red}, {"working", green}, {"at rest", normal}, {"offline", dim}, {"ended", dim}} {
		if counts[rank] > 0 {
			l = append(l, span{fmt.Sprintf("  %d %s", counts[rank], part.text), part.style})
		}
	}
	var place string
	if m.list.query != "" {
		place = "/" + m.list.query + "  "
	}
	if len(m.list.rows) > 0 {
		place += fmt.Sprintf("%d/%d ", m.list.at+1, len(m.list.rows))
	}
	if gap := m.width - l.width() - width(place); gap >= 2 {
		l = append(l, span{strings.Repeat(" ", gap) + place, dim})
	}
	return l
}

// columns pads each cell of a row. One that the window has no room for comes out empty.
type columns struct{ name, state, age, branch func(string) string }

func (m *model) columns() columns {
	name, branch := len("NAME"), 0
	for _, s := range m.list.rows {
		if name = max(name, width(s.Name)); s.Branch != "" {
			branch = max(branch, len("BRANCH"), width(s.Branch))
		}
	}
	column := func(columns, needs int) func(string) string {
		return func(text string) string {
			if columns == 0 || m.width < needs {
				return ""
			}
			return pad(text, columns) + "  "
		}
	}
	return columns{column(min(name, max(12, m.width/4)), 0), column(8, 28), column(3, 36), column(min(branch, m.width/5), 72)}
}

func (m *model) rows(c columns, n int) (lines []line) {
	for i, s := range m.list.window(n) {
		state := stateOf(s)
		pointer, name, rest := "  ", normal, dim
		if state.rank <= lost {
			rest = normal
		} else if state.rank == ended {
			name = dim
		}
		if m.list.first+i == m.list.at {
			pointer, name = "❯ ", accent
		}
		lines = append(lines, line{
			{pointer, accent}, {state.mark + " ", state.style}, {c.name(s.Name), name}, {c.state(state.word), state.style},
			{c.age(phrase.Age(time.Since(s.ActivityAt))), rest}, {c.branch(s.Branch), dim}, {detail(s), rest},
		})
	}
	return lines
}

// pane shows a session's output, and below it what the session asks.
func (m *model) pane(s api.Session, room int) []line {
	facts := slices.DeleteFunc([]string{m.preview.Title, s.Agent, s.Sandbox, s.Cwd}, func(fact string) bool { return fact == "" })
	rule := line{{"── ", dim}, {s.Name, bold}, {clip(" · "+strings.Join(facts, " · "), m.width-width(s.Name)-6) + " ", dim}}
	lines := []line{append(rule, span{strings.Repeat("─", max(0, m.width-rule.width())), dim})}

	asked := m.question(s, room-1)
	output := m.preview.Lines
	for _, text := range output[len(output)-min(len(output), max(0, room-1-len(asked))):] {
		lines = append(lines, line{{" " + text, normal}})
	}
	if m.preview.loaded && len(output)+len(asked) == 0 {
		lines = append(lines, line{{" It shows nothing.", dim}})
	}
	return append(lines, asked...)
}

func (m *model) question(s api.Session, room int) (lines []line) {
	if s.Question == nil {
		return nil
	}
	for _, row := range wrap(s.Question.Text, m.width-3, room-len(s.Question.Choices)) {
		lines = append(lines, line{{" ┃ ", amber}, {row, bold}})
	}
	for i, choice := range s.Question.Choices {
		lines = append(lines, line{{" ┃ ", amber}, {fmt.Sprint(i+1, " "), accent}, {choice.Label, normal}})
	}
	return lines
}

// footer returns the bottom lines, and the cursor's column if a dialog is open.
func (m *model) footer() (lines []line, cursor int) {
	n := m.notice
	if m.dialog != nil {
		l, cursor := m.dialog.view(m.width)
		return []line{l}, cursor
	} else if n.text == "" && m.offline != nil {
		n = notice{text: "cannot reach the daemon, and will keep trying: " + m.offline.Error(), failed: true}
	} else if n.text == "" {
		return []line{m.hints()}, 0
	}
	style := green
	if n.failed {
		style = red
	}
	for _, row := range wrap(n.text, m.width-1, min(3, m.height/4)) {
		lines = append(lines, line{{" " + row, style}})
	}
	return lines, 0
}

// hints names the keys that fit the selection. The last two outlast the others in a narrow window.
func (m *model) hints() (l line) {
	var keys []string
	s, selected := m.list.current()
	switch {
	case m.page == helpPage:
		return line{{" any key", bold}, {" back", dim}}
	case m.page == outputPage:
		keys = append(keys, "esc back")
	case s.Status == api.Running && s.Mode == api.TTY:
		keys = append(keys, "enter attach")
	case selected:
		keys = append(keys, "enter view")
	}
	if s.Question != nil {
		keys = append(keys, "a answer")
	}
	if s.Status == api.Running {
		keys = append(keys, "p prompt", "s stop")
	} else if selected {
		keys = append(keys, "r restart")
	}
	keys = append(keys, "n new", "/ search", "? help", "q quit")
	for len(keys) > 2 && len(strings.Join(keys, "  ")) >= m.width {
		keys = slices.Delete(keys, len(keys)-3, len(keys)-2)
	}
	gap := " "
	for _, hint := range keys {
		key, does, _ := strings.Cut(hint, " ")
		l, gap = append(l, span{gap + key, bold}, span{" " + does, dim}), "  "
	}
	return l
}

func (m *model) help() []line {
	lines := []line{nil}
	for _, row := range [][2]string{
		{"↑ ↓  j k", "select; also PgUp, PgDn, g and G"},
		{"enter", "attach; " + m.DetachKey + " returns to this list"},
		{"v", "view the output in the whole window"},
		{"/", "search; Esc shows every session again"},
		{"n", "start a session, with the arguments of berth run"},
		{"p", "prompt an agent, or type a line into any other program"},
		{"a", "answer a headless agent's question"},
		{"s", "stop"},
		{"r", "restart"},
		{"q", "quit; the sessions keep running"},
	} {
		lines = append(lines, line{{"  " + pad(row[0], 11), accent}, {row[1], normal}})
	}
	return lines
}
