package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// lastWords is how long a bridge whose agent has ended tries to reach the daemon.
const lastWords = 10 * time.Second

// A driver speaks one protocol to one process, and tells its talk what happens.
type driver interface {
	// args adds what the protocol needs to the user's arguments.
	args(user []string) ([]string, error)
	// run opens the conversation, and listens until the agent's output ends.
	run() error
	// submit writes inputs to the agent, in order, once the talk is open. All
	// but the first n certainly did not reach it.
	submit(inputs []input) (n int, err error)
}

// A link is what a driver works with.
type link struct {
	*talk
	*pipes
	resume string // the conversation to go on with, if any
}

var drivers = map[string]func(link) driver{api.AgentClaude: newClaude, api.AgentCodex: newCodex, api.AgentACP: newACP}

// errNoResume is a driver's error for a conversation that the agent cannot go on with.
var errNoResume = errors.New("cannot resume the conversation")

// Options say which agent to run.
type Options struct {
	Kind    string
	Command []string
	// Resume is the agent's id of a conversation to go on with.
	Resume string
	// Session is the id of the session that the bridge runs in.
	Session string
	Client  *client.Client
	// Stdin has a prompt on each line. Its end ends the agent, once that is idle.
	Stdin  io.Reader
	Stdout io.Writer
	Stderr *os.File
}

// Run returns when the agent has ended, with its exit status, which is 128+N
// after signal N. An error says why the conversation broke off. A read of Stdin
// may still be under way.
func Run(ctx context.Context, o Options) (status int, err error) {
	if drivers[o.Kind] == nil {
		return 0, wire.Errorf(wire.CodeInvalidArgument, "no agent of the kind %q; use claude, codex or acp", o.Kind)
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()

	out := &transcript{out: o.Stdout, errOut: o.Stderr, session: o.Session}
	d := &daemon{client: o.Client, session: o.Session, out: out}
	t := &talk{daemon: d, out: out}
	workers.Go(func() { d.sendReports(ctx) })
	go readPrompts(ctx, o.Stdin, t)

	status, err = host(ctx, o, t)
	if errors.Is(err, errNoResume) {
		out.warn(fmt.Errorf("%w; starting a new one in place of %s", err, o.Resume))
		o.Resume = ""
		status, err = host(ctx, o, t)
	}

	last, stop := context.WithTimeout(ctx, lastWords)
	defer stop()
	if d.flush(last) != nil {
		out.warn(errors.New("the daemon missed the last news of this agent; see berth doctor"))
	}
	return status, err
}

// mcpEnv names the variables that berth mcp needs, for agents that pass on no others.
var mcpEnv = []string{"BERTH_HOME", "BERTH_SESSION", "BERTH_RUN", "BERTH_ISSUE", "HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", box.SocketVariable}
