package runner

import (
	"context"
	"errors"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/environ"
)

// locateTries allows for a sandbox that stops between being located and being reached.
const locateTries = 3

// ExecAt is Exec in the sandbox that locate finds, with that sandbox's folder and environment under c's own.
func ExecAt(ctx context.Context, locate func() (api.SandboxLocation, error), c Command) (Result, error) {
	for try := 1; ; try++ {
		way, err := locate()
		if err != nil {
			return Result{}, err
		}
		result, err := Exec(ctx, way.Socket, c.In(way.Dir, environ.Map(way.Env)))
		if !errors.Is(err, ErrUnreached) || try == locateTries {
			return result, err
		}
	}
}
