package top

// Actions are what the keys do to sessions. A dialog keeps the session that it
// was opened for, whatever happens to the list meanwhile.

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/shellwords"
)

func (m *model) act(key string, s api.Session) tea.Cmd {
	running := s.Status == api.Running
	switch {
	case s.Offline:
		m.notice = notice{text: s.Node + " is offline", failed: true}
	case key == "enter" && running && s.Mode == api.TTY:
		return m.attach(s)
	case key == "enter", key == "v":
		m.page = outputPage
	case key == "r":
		restart := call(m, api.SessionRestart, api.RestartParams{Session: s.ID, Inherit: m.Inherit}, "restarted "+s.Name)
		if !running {
			return restart
		}
		m.confirm("Stop "+s.Name+" and run it again?", "restarting "+s.Name+"…", restart)
	case !running && (key == "s" || key == "p" || key == "a"):
		m.notice = notice{text: s.Name + " is not running; r runs it again", failed: true}
	case key == "s":
		m.confirm("Stop "+s.Name+"?", "stopping "+s.Name+"…", call(m, api.SessionStop, api.StopParams{Session: s.ID}, "stopped "+s.Name))
	case key == "p" && s.Agent != "":
		m.dialog = &dialog{label: "prompt " + s.Name, hint: "submitted when it is idle", needsText: true, accept: func(text string) tea.Cmd {
			return call(m, api.AgentPrompt, api.PromptParams{Session: s.ID, Text: text}, "queued a prompt for "+s.Name)
		}}
	case key == "p":
		m.dialog = &dialog{label: "type into " + s.Name, hint: "sent with Enter", accept: func(text string) tea.Cmd {
			return call(m, api.SessionType, api.TypeParams{Session: s.ID, Text: text, Enter: true}, "typed into "+s.Name)
		}}
	case key == "a" && s.Question != nil:
		m.dialog = &dialog{label: "answer " + s.Name, hint: "a choice's number", needsText: true, accept: func(text string) tea.Cmd {
			return m.answer(s, text)
		}}
	case key == "a":
		m.notice = notice{text: s.Name + " offers no choices to pick from; Enter shows it", failed: true}
	}
	return nil
}

func (m *model) confirm(question, progress string, do tea.Cmd) {
	m.dialog = &dialog{label: question, yesOrNo: true, accept: func(string) tea.Cmd {
		m.notice = notice{text: progress}
		return do
	}}
}

// call returns a command that calls a method, and reports done or the failure.
func call[P, R any](m *model, method api.Method[P, R], params P, done string) tea.Cmd {
	return func() tea.Msg {
		if _, err := client.Do(m.ctx, m.Client, method, params); err != nil {
			return notice{text: err.Error(), failed: true}
		}
		return notice{text: done}
	}
}

func (m *model) answer(s api.Session, number string) tea.Cmd {
	n, _ := strconv.Atoi(strings.TrimSpace(number))
	if n < 1 || n > len(s.Question.Choices) {
		m.notice = notice{text: fmt.Sprintf("there is no choice %q; give a number from 1 to %d", number, len(s.Question.Choices)), failed: true}
		return nil
	}
	choice := s.Question.Choices[n-1]
	return call(m, api.AgentAnswer, api.AnswerParams{Session: s.ID, QuestionID: s.Question.ID, Choice: choice.ID}, "answered "+s.Name+": "+choice.Label)
}

// attach hands the terminal to berth attach. That is a process of its own,
// since it reads the terminal until it exits.
func (m *model) attach(s api.Session) tea.Cmd {
	var stderr strings.Builder
	cmd := exec.Command(m.Berth, slices.Concat(m.Flags, []string{"attach", "--", s.ID})...)
	cmd.Stderr = &stderr
	// Until it has made the terminal raw, the default detach key is a signal to both of us.
	quits := make(chan os.Signal, 1)
	signal.Notify(quits, syscall.SIGQUIT)
	m.resizes.takeOver()
	return tea.ExecProcess(cmd, func(err error) tea.Msg {
		signal.Stop(quits)
		if cmd.ProcessState == nil || stderr.Len() > 0 { // any other status is the session's own
			return failure(stderr.String(), err)
		}
		return notice{}
	})
}

// launch runs berth run, so that every one of its flags works here.
func (m *model) launch(line string) tea.Cmd {
	args, err := shellwords.Split(line)
	if err != nil {
		m.notice = failure("", err)
		return nil
	}
	m.notice = notice{text: "starting…"}
	return func() tea.Msg {
		var stderr strings.Builder
		cmd := exec.Command(m.Berth, slices.Concat(m.Flags, []string{"run", "--detach"}, args)...)
		cmd.Stderr = &stderr
		id, err := cmd.Output()
		if err != nil {
			return failure(stderr.String(), err)
		}
		return notice{session: strings.TrimSpace(string(id))}
	}
}

func failure(stderr string, err error) notice {
	return notice{text: cmp.Or(strings.TrimPrefix(strings.TrimSpace(stderr), "berth: "), fmt.Sprint(err)), failed: true}
}
