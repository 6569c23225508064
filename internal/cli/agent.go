package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

// statusBlocked is the exit status when the agent waited for needs someone.
const statusBlocked = 3

func (a *app) agentCommands() []*cobra.Command {
	return []*cobra.Command{a.promptCommand(), a.historyCommand(), a.answerCommand(), a.hookCommand(), a.agentMCPCommand()}
}

// blocked returns the error for an agent that is blocked, or nil.
func blocked(s api.Session) error {
	if s.Activity != api.Blocked {
		return nil
	}
	way := "berth attach " + s.Name + " shows it"
	if s.Question != nil {
		way = "berth show " + s.Name + " lists the choices for berth answer"
	}
	return exit{statusBlocked, wire.Errorf(api.CodeBlocked, "%s is blocked: %s; %s", s.Name, s.ActivityReason, way)}
}

// paragraphs returns an agent's text as lines that a terminal does not obey.
func paragraphs(text, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i := range cells {
			cells[i] = plain(cells[i])
		}
		b.WriteString(indent + strings.Join(cells, "\t") + "\n")
	}
	return b.String()
}

func (a *app) promptCommand() *cobra.Command {
	var wait bool
	var timeout duration
	cmd := a.changing("prompt SESSION TEXT", "Submit text to an agent, as its user", func(ctx context.Context, args []string) error {
		start := time.Now()
		text, err := textArgument(args[1], api.MaxPrompt)
		if err != nil {
			return err
		}
		prompt, err := client.Do(ctx, a.client, api.AgentPrompt, api.PromptParams{Op: a.operation(), Session: args[0], Text: string(text)})
		if err == nil && !wait && timeout.value == nil {
			return a.print(prompt, nil)
		} else if err == nil {
			_, node := api.SplitNode(args[0])
			prompt.SessionID = api.AtNode(prompt.SessionID, node)
			err = timeout.within(ctx, start, minWait, args[0], func(ctx context.Context) error { return a.awaitPrompt(ctx, prompt, wait) })
		}
		if code := wire.CodeOf(err); code == api.CodeSessionEnded || code == api.CodeSessionLost {
			if wait || prompt.ID != "" {
				return exit{statusEnded, err}
			}
		}
		return err
	})
	cmd.Long = `Submit text to an agent, as its user, exactly once. TEXT may be - for standard input.

The prompt is stored, and submitted when the agent is idle, with no dialog and
nobody's draft in the way. It stays queued if this command gives up.

With --wait, print the final answer of that prompt's turn. With only --timeout,
wait until the agent has the prompt. The exit status is 3 if the agent is
blocked, 4 if it ends first, and 124 if --timeout runs out.`
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the turn, and print its final answer")
	cmd.Flags().Var(&timeout, "timeout", "give up waiting after this long")
	return cmd
}

// awaitPrompt waits until the agent has a prompt, or with answer, has answered it.
func (a *app) awaitPrompt(ctx context.Context, prompt api.Prompt, answer bool) error {
	turn, err := client.Do(ctx, a.client, api.AgentWait, api.AgentWaitParams{Session: prompt.SessionID, PromptID: prompt.ID, Submitted: !answer})
	switch {
	case err != nil:
		return err
	case !turn.Done:
		if err := blocked(turn.Session); err != nil {
			return fmt.Errorf("%w. The prompt is not lost, so do not repeat it: berth wait %s --idle waits for it", err, turn.Session.Name)
		}
		return nil
	case !answer:
		prompt.State = "received"
		return a.print(prompt, nil)
	case turn.Error != "":
		return wire.Errorf(api.CodeTurnFailed, "the turn of %s did not finish: %s", turn.Session.Name, turn.Error)
	}
	return a.print(turn, func() string { return paragraphs(turn.Answer, "") })
}

func (a *app) historyCommand() *cobra.Command {
	p := api.HistoryParams{Limit: api.MaxHistoryPage}
	cmd := a.command("history SESSION", "Print a session's conversation", func(ctx context.Context, args []string) error {
		p.Session = args[0]
		entries := []api.Entry{}
		for {
			page, err := client.Do(ctx, a.client, api.AgentHistory, p)
			if err != nil {
				return err
			}
			entries = slices.Insert(entries, 0, page.Entries...)
			if p.BeforeSeq = page.NextBeforeSeq; p.BeforeSeq == 0 {
				return a.print(entries, func() string { return conversation(entries) })
			}
		}
	})
	cmd.Long = `Print a session's conversation: from its agent's transcript, or else from its
screen and scrollback.`
	cmd.Flags().StringVar(&p.Search, "search", "", "print only the entries that hold `TEXT`, whatever its case")
	return cmd
}

func conversation(entries []api.Entry) string {
	var b strings.Builder
	for _, e := range entries {
		if e.Role == "screen" {
			b.WriteString(paragraphs(e.Text, ""))
		} else {
			fmt.Fprintf(&b, "%d %s:\n%s", e.Seq, plain(e.Role), paragraphs(e.Text, "  "))
		}
	}
	return b.String()
}

func (a *app) answerCommand() *cobra.Command {
	cmd := a.changing("answer SESSION CHOICE", "Answer a headless or ACP agent's permission request", func(ctx context.Context, args []string) error {
		return do(ctx, a, api.AgentAnswer, api.AnswerParams{Op: a.operation(), Session: args[0], Choice: args[1]})
	})
	cmd.Long = `Answer a headless or ACP agent's permission request.

CHOICE is allow, deny, or the id, label, kind or number of one of the choices
that berth show lists.`
	return cmd
}
