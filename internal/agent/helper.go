package agent

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/internal/runner"
)

// helperWait bounds a run of an agent's program that is not a session.
const helperWait = 15 * time.Second

// runProgram runs the agent's program with arguments, in the variables that the session started with.
func (a *agent) runProgram(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, helperWait)
	defer cancel()
	like, err := a.sessions.Like(ctx, a.id)
	if err != nil {
		return err
	}
	return a.place.run(ctx, runner.Command{Argv: slices.Concat(a.state.Load().Program, args), Cwd: like.Cwd, Env: inherited(&like)})
}
