package cli

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

// Even --timeout 0 has time to find the sessions, for which the daemon may have
// to start, and to search what they have printed.
const minLookup, minWait = 2 * time.Second, 100 * time.Millisecond

type waitFlags struct {
	any, idle bool
	pattern   *string
	from      offset
	timeout   duration
}

// waited is a session for which the wait is over.
type waited struct {
	api.Session
	Match *api.Match `json:"match,omitempty"`
}

func (a *app) waitCommand() *cobra.Command {
	var f waitFlags
	var pattern string
	cmd := a.command("wait SESSION…", "Wait for sessions to end, to print something, or to be idle", func(ctx context.Context, args []string) error {
		switch {
		case f.pattern != nil && f.idle:
			return usage("give --for or --idle, not both")
		case f.pattern == nil && f.from.value != nil:
			return usage("--from goes with --for")
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return usage("--for: %v", err)
		}
		start, what := time.Now(), strings.Join(args, ", ")
		sessions := make([]waited, len(args))
		err := f.timeout.within(ctx, start, minLookup, what, func(ctx context.Context) (err error) {
			for i := 0; i < len(args) && err == nil; i++ { // a wrong name is reported at once, and ids outlast names
				sessions[i].Session, err = a.show(ctx, args[i])
			}
			return err
		})
		if err != nil {
			return err
		}
		return f.timeout.within(ctx, start, minWait, what, func(ctx context.Context) error { return a.wait(ctx, f, sessions) })
	})
	cmd.Long = `Wait for sessions to end, and exit as the first of them that failed did.

With --for, wait for text instead: output since the last input, less its escape
sequences, must match REGEX, in which ^ and $ match at each line. The exit
status is 4 if the session ends first, and 124 if --timeout runs out.

With --idle, wait for agents to finish their turns, and every prompt given so
far. The exit status is 3 as soon as one is blocked, as by a permission dialog.`
	cmd.PreRun = func(cmd *cobra.Command, args []string) {
		if cmd.Flags().Changed("for") {
			f.pattern = &pattern
		} else if !f.idle {
			a.passesStatus(cmd, args)
		}
	}
	cmd.Flags().BoolVar(&f.any, "any", false, "return for the first of them, and print its name")
	cmd.Flags().StringVar(&pattern, "for", "", "wait for output that matches `REGEX`")
	cmd.Flags().Var(&f.from, "from", "with --for, search from this byte offset")
	cmd.Flags().BoolVar(&f.idle, "idle", false, "wait for an agent to finish its turn")
	cmd.Flags().Var(&f.timeout, "timeout", "give up after this long")
	return cmd
}

func (a *app) wait(ctx context.Context, f waitFlags, results []waited) error {
	type outcome struct {
		index  int
		result waited
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan outcome, len(results))
	for i, w := range results {
		go func() {
			result, err := a.waitOne(ctx, f, w.Session)
			outcomes <- outcome{i, result, err}
		}()
	}
	for left := len(results); left > 0; left-- {
		got := <-outcomes
		if code := wire.CodeOf(got.err); code == api.CodeSessionEnded || code == api.CodeSessionLost {
			if f.any && left > 1 { // another may still get there
				continue
			}
			return exit{statusEnded, got.err}
		} else if got.err != nil {
			return got.err
		}
		if results[got.index] = got.result; f.any {
			results = []waited{got.result}
			break
		} else if f.idle && got.result.Activity == api.Blocked { // the others may be waiting for it
			results = []waited{got.result}
			break
		}
	}

	err := a.print(results, func() string {
		if f.any {
			return plain(api.AtNode(results[0].Name, results[0].Node)) + "\n"
		}
		return ""
	})
	for _, w := range results {
		if err == nil && f.pattern == nil && !f.idle {
			err = passOn(w.Session)
		} else if err == nil && f.idle {
			err = blocked(w.Session)
		}
	}
	return err
}

func (a *app) waitOne(ctx context.Context, f waitFlags, s api.Session) (w waited, err error) {
	w.Session = s
	switch {
	case f.pattern != nil:
		w.Match, err = a.expect(ctx, s, *f.pattern, f.from.value)
	case f.idle:
		var turn api.Turn
		turn, err = client.Do(ctx, a.client, api.AgentWait, api.AgentWaitParams{Session: s.Ref()})
		w.Session = turn.Session
	case s.Status == api.Running:
		w.Session, err = client.Do(ctx, a.client, api.SessionWait, api.WaitParams{Session: s.Ref(), Run: s.Run})
	}
	return w, err
}

// expect fixes the offsets first, so that a retry searches the same text.
func (a *app) expect(ctx context.Context, s api.Session, pattern string, from *int64) (*api.Match, error) {
	p := api.ExpectParams{Session: s.Ref(), Pattern: pattern, From: from}
	if from == nil {
		offsets, err := client.Do(ctx, a.client, api.SessionOffsets, api.Target{Session: s.Ref()})
		if err != nil {
			return nil, err
		}
		p.From, p.StderrFrom, p.SkipDropped = &offsets.Stdout.Input, &offsets.Stderr.Input, true
	}
	match, err := client.Do(ctx, a.client, api.SessionExpect, p)
	return &match, err
}
