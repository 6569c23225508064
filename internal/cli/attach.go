package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/wire"
)

type attachFlags struct {
	readOnly         bool
	from, stderrFrom offset
	launched         bool // by this command, which then stands in for the program
	noStdin          bool // a piped session's stdin ends at once
	keepSize         bool // the viewer does not set the size
}

// errDetached ends an attachment that leaves its session running.
var errDetached = errors.New("detached")

func (a *app) attachCommand() *cobra.Command {
	var f attachFlags
	cmd := a.command("attach [SESSION]", "Show a session, and type into it", func(ctx context.Context, args []string) error {
		session, err := a.attachTarget(ctx, args)
		if err != nil {
			return err
		}
		if session.Mode == api.TTY && (f.from.value != nil || f.stderrFrom.value != nil) {
			return usage("offsets are for piped sessions; use berth logs --from")
		}
		if session.ID == os.Getenv("BERTH_SESSION") && session.Status == api.Running {
			return wire.Errorf(api.CodeConflict, "this is inside %s, which cannot show itself; detach first", session.Name)
		}
		return a.attach(ctx, session, f)
	})
	cmd.Long = `Show a session, and type into it. Ctrl-\ detaches. With no SESSION it is the
running one that started last. berth exits with the program's status.

For a piped session, stdin, stdout and stderr pass through. A lossless one
resumes after the last byte that its reader took.`
	cmd.PreRun = a.passesStatus
	cmd.Flags().BoolVar(&f.readOnly, "read-only", false, "only watch: send no input, and leave the size alone")
	cmd.Flags().Var(&f.from, "from", "where a piped session's stdout starts")
	cmd.Flags().Var(&f.stderrFrom, "stderr-from", "where its stderr starts")
	return cmd
}

func (a *app) attachTarget(ctx context.Context, args []string) (api.Session, error) {
	if len(args) == 1 {
		return a.show(ctx, args[0])
	}
	sessions, err := client.Do(ctx, a.client, api.SessionList, api.ListParams{})
	if err != nil {
		return api.Session{}, err
	}
	sessions = slices.DeleteFunc(sessions, func(s api.Session) bool {
		return s.Status != api.Running || s.Mode != api.TTY || s.ID == os.Getenv("BERTH_SESSION")
	})
	if len(sessions) == 0 {
		return api.Session{}, wire.Errorf(api.CodeNotFound, "no terminal session is running; berth run starts one, and berth ls -a lists them all")
	}
	return slices.MaxFunc(sessions, func(a, b api.Session) int { return a.StartedAt.Compare(b.StartedAt) }), nil
}

// attach joins this process to a session, and then exits as its program did.
func (a *app) attach(ctx context.Context, session api.Session, f attachFlags) error {
	opts := client.AttachOptions{
		ReadOnly: f.readOnly, From: f.from.value, StderrFrom: f.stderrFrom.value, SSHAuthSock: os.Getenv("SSH_AUTH_SOCK"),
		OnMissing: a.noteMissing,
	}
	join := a.attachPipes
	if session.Mode == api.TTY {
		join = a.attachTerminal
	}
	at, err := join(ctx, session, f, opts)
	if errors.Is(err, errDetached) {
		if isTerminal(os.Stderr) {
			within(detachWait, func() {
				fmt.Fprintf(os.Stderr, "[detached; berth attach %s returns]\n", plain(api.AtNode(session.Name, session.Node)))
			})
		}
		return nil
	} else if err != nil {
		return err
	}
	if session, err = at.Wait(ctx); err != nil {
		return err
	}
	return passOn(session)
}

// noteMissing says that output is missing, and lets the reading go on.
func (a *app) noteMissing(_ api.Span, err error) error {
	a.warn(err)
	return nil
}

// attachPipes passes the three standard streams through. A command that
// launched the session stands in for it in a pipeline: interrupting the
// command, or closing its output, reaches the program. Otherwise those detach.
func (a *app) attachPipes(ctx context.Context, session api.Session, f attachFlags, opts client.AttachOptions) (*client.Attachment, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	defer signal.Stop(signals)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that the write fails instead

	at, err := a.client.Attach(ctx, session.Ref(), &opts)
	if err != nil {
		return nil, err
	}
	defer at.Close()
	if !f.readOnly {
		go func() { // it stays in its read until the process exits
			if _, err := io.Copy(at, pipedInput(f.noStdin)); err == nil || errors.Is(err, syscall.EBADF) {
				_ = at.CloseInput() // the program may have closed it first
			}
		}()
	}
	copied := make(chan error, 1)
	go func() { copied <- at.Copy(ctx, os.Stdout, os.Stderr) }()
	for {
		select {
		case err := <-copied:
			if _, unwritten := errors.AsType[*os.PathError](err); unwritten && f.launched {
				_, failed := client.Do(ctx, a.client, api.SessionStop, api.StopParams{Session: session.Ref(), Signal: "PIPE"})
				if errors.Is(err, syscall.EPIPE) {
					return at, failed
				}
				return at, fmt.Errorf("%w; %s is stopped, and berth attach %[2]s prints the rest", err, session.Name)
			} else if errors.Is(err, syscall.EPIPE) {
				return nil, errDetached
			}
			return at, err
		case sig := <-signals:
			if !f.launched || sig == syscall.SIGHUP || sig == syscall.SIGQUIT {
				return nil, errDetached
			}
			number := sig.(syscall.Signal)
			_, err := client.Do(ctx, a.client, api.SessionSignal, api.SignalParams{Session: session.Ref(), Signal: proctree.SignalName(number), Group: true})
			if err != nil { // it has ended, and only our own reader is holding things up
				return nil, exit{status: statusSignal + int(number)}
			}
		}
	}
}

// pipedInput returns what to send to a piped session.
func pipedInput(none bool) io.Reader {
	if none {
		return strings.NewReader("")
	} else if !isTerminal(os.Stdin) {
		return os.Stdin
	}
	signal.Ignore(syscall.SIGTTIN)
	return foregroundInput{}
}

// foregroundInput reads the terminal only while this is its foreground job. The
// program may never read its input, and then must not be stopped for it.
type foregroundInput struct{}

func (foregroundInput) Read(p []byte) (int, error) {
	for {
		n, err := os.Stdin.Read(p)
		if !errors.Is(err, syscall.EIO) || !isTerminal(os.Stdin) {
			return n, err
		}
		time.Sleep(200 * time.Millisecond) // nothing tells a running job that it has the terminal
	}
}
