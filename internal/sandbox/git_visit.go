package sandbox

import (
	"context"
	"sync"

	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/internal/worktree"
)

// A visit is a run of commands in a sandbox, which is not started before the first, and does not stop before leave.
type visit struct {
	enter func(context.Context) (wayIn, error)
	after func()

	mu  sync.Mutex
	way wayIn
}

func (s *Service) visit(r record) *visit {
	r.Secrets = nil // git has no use for them
	return &visit{enter: func(ctx context.Context) (wayIn, error) { return s.enterAs(ctx, r) }, after: func() {}}
}

func (v *visit) run(ctx context.Context, c worktree.Command) (status int, err error) {
	v.mu.Lock()
	if v.way.keeper == nil {
		v.way, err = v.enter(ctx)
	}
	way := v.way
	v.mu.Unlock()
	if err != nil {
		return 0, err
	}
	command := runner.Command{Argv: c.Argv, Env: environ.Map(c.Env), Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
	result, err := runner.Exec(ctx, way.socket, command.In("/", way.env))
	return result.Code, err
}

func (v *visit) leave() {
	if v.way.keeper != nil {
		v.way.keeper.Close()
	}
	v.after()
}
