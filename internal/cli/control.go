package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

// each acts on several sessions or sandboxes at once, and prints those that it worked for.
// One failure does not spare the others, unless it shows that --op was used for
// something else.
func each[T any](a *app, refs []string, do func(ref string, op api.Op) (T, error), text func([]T) string) error {
	results, errs := make([]T, len(refs)), make([]error, len(refs))
	var scope string
	if a.op != "" && len(refs) > 1 {
		scope = fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(refs, "\x00"))))
	}
	var calls sync.WaitGroup
	slots := make(chan struct{}, 256) // well under a connection's limit on calls
	for i, ref := range refs {
		slots <- struct{}{}
		calls.Go(func() {
			op := a.step(strconv.Itoa(i))
			op.OperationScope = scope
			results[i], errs[i] = do(ref, op)
			<-slots
		})
		if i == 0 && a.op != "" {
			if calls.Wait(); wire.CodeOf(errs[0]) == wire.CodeConflictOperation {
				return errs[0]
			}
		}
	}
	calls.Wait()

	done := []T{}
	var failure error
	for i, err := range errs {
		if err == nil {
			done = append(done, results[i])
			continue
		}
		if failure != nil {
			a.warn(failure)
		}
		failure = err
	}
	if len(done) > 0 || failure == nil {
		if err := a.print(done, func() string { return text(done) }); err != nil {
			return err
		}
	}
	return failure
}

func silent[T any]([]T) string { return "" }

func names(sessions []api.Session) string {
	var b strings.Builder
	for _, s := range sessions {
		b.WriteString(plain(s.Name) + "\n")
	}
	return b.String()
}

func (a *app) stopCommand() *cobra.Command {
	var p api.StopParams
	var grace duration
	cmd := a.changing("stop SESSION…", "End sessions, with every process in them", func(ctx context.Context, args []string) error {
		return each(a, args, func(ref string, op api.Op) (api.Session, error) {
			return client.Do(ctx, a.client, api.SessionStop, api.StopParams{
				Op: op, Session: ref, Signal: p.Signal, Hangup: p.Hangup, GraceMs: grace.millis(),
			})
		}, silent)
	})
	cmd.Long = `End sessions. Every process gets SIGTERM (an interactive shell is hung up on),
and what is left after the grace is killed. It returns when all are gone.`
	cmd.Flags().StringVar(&p.Signal, "signal", "", "send `SIGNAL` first, in place of SIGTERM")
	cmd.Flags().BoolVar(&p.Hangup, "hangup", false, "act as if its terminal had closed")
	cmd.Flags().Var(&grace, "grace", "how long to wait before killing (default 5s)")
	return cmd
}

func (a *app) signalCommand() *cobra.Command {
	var group bool
	cmd := a.changing("signal SESSION SIGNAL", "Send a signal to a session's program", func(ctx context.Context, args []string) error {
		return do(ctx, a, api.SessionSignal, api.SignalParams{Op: a.operation(), Session: args[0], Signal: args[1], Group: group})
	})
	cmd.Flags().BoolVar(&group, "group", false, "send it to the program's whole process group")
	return cmd
}

// do makes a call whose result is printed only as JSON.
func do[P, R any](ctx context.Context, a *app, method api.Method[P, R], params P) error {
	result, err := client.Do(ctx, a.client, method, params)
	if err != nil {
		return err
	}
	return a.print(result, nil)
}

func (a *app) restartCommand() *cobra.Command {
	var lost bool
	cmd := a.changing("restart [SESSION…]", "Run sessions again, under the same id and name", func(ctx context.Context, args []string) error {
		if lost == (len(args) > 0) {
			return usage("name the sessions to restart, or give --lost")
		}
		text, in := silent[api.Session], a.inherit()
		if lost {
			text = names
			sessions, err := client.Do(ctx, a.client, api.SessionList, api.ListParams{})
			if err != nil {
				return err
			}
			for _, s := range sessions {
				if s.Status == api.Lost {
					args = append(args, s.ID)
				}
			}
		}
		return each(a, args, func(ref string, op api.Op) (api.Session, error) {
			if lost { // a retry finds fewer, so their order cannot name them
				op = a.step(ref)
			}
			return client.Do(ctx, a.client, api.SessionRestart, api.RestartParams{Op: op, Session: ref, Inherit: in, IfLost: lost})
		}, text)
	})
	cmd.Flags().BoolVar(&lost, "lost", false, "restart every session whose status is unknown, as after a reboot")
	return cmd
}

func (a *app) rmCommand() *cobra.Command {
	var force bool
	cmd := a.changing("rm SESSION…", "Delete sessions and their output", func(ctx context.Context, args []string) error {
		return each(a, args, func(ref string, op api.Op) (api.Session, error) {
			return client.Do(ctx, a.client, api.SessionRemove, api.RemoveParams{Op: op, Session: ref, Force: force})
		}, silent)
	})
	cmd.Flags().BoolVarP(&force, "force", "f", false, "stop those that are running, and discard unmerged work")
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	cmd := a.changing("prune", "Delete every ended session that has no unmerged work", func(ctx context.Context, _ []string) error {
		removed, err := client.Do(ctx, a.client, api.SessionPrune, a.operation())
		if err != nil {
			return err
		}
		return a.print(removed, func() string { return names(removed) })
	})
	cmd.Long = `Delete every ended session that has no unmerged work, and then at once all else
that retention lets go. [retention] in config.toml can delete sessions by age.`
	return cmd
}
