package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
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
	env := map[string]string{}
	for _, variable := range cmp.Or(like.Inherit, &api.Inherit{}).Env {
		name, value, _ := strings.Cut(string(variable), "=")
		env[name] = value
	}
	return a.place.run(ctx, runner.Command{Argv: slices.Concat(a.state.Load().Program, args), Cwd: like.Cwd, Env: env})
}
