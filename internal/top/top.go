package top

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

// Options are what the list needs from the command that shows it.
type Options struct {
	Client *client.Client
	// Berth is the path of the command that attaches and launches.
	Berth string
	// Flags come before its other arguments.
	Flags []string
	// DetachKey is named in the help.
	DetachKey string
	// Inherit is what a restarted session inherits.
	Inherit *api.Inherit
}

// Run shows the list on this process's terminal until the user leaves.
func Run(ctx context.Context, o Options) error {
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := &feed{client: o.Client}
	if err := f.load(ctx); err != nil {
		return err
	}
	m := &model{Options: o, ctx: ctx, resizes: make(chan os.Signal, 1)}
	m.list.set(f.snapshot())
	profile := colorprofile.ANSI // the user's own sixteen colours suit their background
	if os.Getenv("NO_COLOR") != "" {
		profile = colorprofile.ASCII
	}
	program := tea.NewProgram(m, tea.WithColorProfile(profile))
	following.Go(func() { f.follow(ctx, program.Send) })
	following.Go(func() { m.resizes.follow(ctx, program.Send) })
	if _, err := program.Run(); !errors.Is(err, tea.ErrInterrupted) {
		return err
	}
	return nil
}

// A page is what fills the window.
type page int

const (
	listPage page = iota
	outputPage
	helpPage
)

type model struct {
	Options
	ctx           context.Context
	width, height int
	resizes       resizes
	page          page
	list          list
	preview       preview
	dialog        *dialog // takes the keys while it is open
	notice        notice  // until the next key
	offline       error   // why the list may be out of date
}

// A notice is the outcome of an action.
type notice struct {
	text    string
	failed  bool
	session string // to select
}

// A tick moves the ages on.
type tick struct{}

func nextTick() tea.Cmd { return tea.Every(time.Second, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Init() tea.Cmd { return nextTick() }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tick:
		cmd = nextTick()
	case snapshot:
		m.offline = nil
		m.list.set(msg)
	case outage:
		m.offline = msg.err
	case previewed:
		cmd = m.preview.take(m.Client, msg)
	case notice:
		if m.notice = msg; msg.session != "" {
			m.list.reveal(msg.session)
		}
	case tea.PasteMsg:
		if m.dialog != nil {
			m.dialog.insert(msg.Content)
		}
	case tea.KeyPressMsg:
		m.notice = notice{}
		cmd = m.press(msg)
	}
	selected, _ := m.list.current()
	return m, tea.Batch(cmd, m.preview.follow(m.ctx, m.Client, selected))
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	switch name := key.String(); {
	case m.dialog != nil:
		cmd, done := m.dialog.press(key)
		if done {
			m.dialog = nil
		}
		return cmd
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case m.page == helpPage, m.page == outputPage && (name == "esc" || name == "q" || name == "enter" || name == "v"):
		m.page = listPage
		return nil
	default:
		return m.command(name)
	}
}

func (m *model) command(key string) tea.Cmd {
	switch key {
	case "q":
		return tea.Quit
	case "?":
		m.page = helpPage
	case "up", "k", "ctrl+p":
		m.list.move(-1)
	case "down", "j", "ctrl+n":
		m.list.move(1)
	case "pgup":
		m.list.move(-m.listHeight())
	case "pgdown":
		m.list.move(m.listHeight())
	case "home", "g":
		m.list.move(-len(m.list.rows))
	case "end", "G":
		m.list.move(len(m.list.rows))
	case "/":
		m.dialog = &dialog{label: "search", hint: "name, state, branch, reason or command", text: []rune(m.list.query), edited: m.list.search}
		m.dialog.cursor = len(m.dialog.text)
	case "esc":
		m.list.search("")
	case "n":
		m.dialog = &dialog{label: "berth run", hint: "claude, or --name fix --worktree codex; nothing for a shell", accept: m.launch}
	default:
		if s, ok := m.list.current(); ok {
			return m.act(key, s)
		}
	}
	return nil
}
