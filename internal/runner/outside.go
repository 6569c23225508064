package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/wire"
)

// answerWait is how long a runner that has nothing left to wait for may stay
// silent, before it is killed.
const answerWait = 5 * time.Second

// ErrUnreached marks a failure that came before a runner was given its program,
// so that trying again is safe.
var ErrUnreached = errors.New("cannot start anything in the sandbox")

// A contact is a runner that has answered.
type contact struct {
	line  line
	hello envelope
	guest *proctree.Guest
}

// dial has the keeper start a runner. The caller closes the line and hello.
func dial(ctx context.Context, socket string, greeting order) (*contact, error) {
	conn, err := box.Connect(ctx, socket, box.ForRunner)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreached, err)
	}
	c := &contact{line: line{UnixConn: conn, limit: maxReport}}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var hello report
	if err = control(conn, askForCredentials); err == nil {
		err = c.line.send(greeting)
	}
	if err == nil {
		c.hello, err = c.line.receive(&hello)
	}
	if err != nil {
		err = errors.New("it has stopped, is frozen, or is at its limit of processes or memory")
	} else if err = hello.err(); err == nil {
		c.guest, err = proctree.NewGuest(c.hello.pid)
	}
	if err != nil {
		c.hello.close()
		conn.Close()
		return nil, wire.Errorf(api.CodeUnavailable, "%w: %v", ErrUnreached, err)
	}
	return c, nil
}

// err returns the failure that a report tells of, if any.
func (r report) err() error {
	if r.Failure == "" {
		return nil
	}
	return wire.Errorf(api.CodeStartFailed, "%.2000s", r.Failure)
}

// start sends the program its way. Its stdio becomes the sandbox's user's, who
// could otherwise not open /dev/stdout when berth is root.
func (c *contact) start(p Program, stdio [3]*os.File) error {
	for _, f := range stdio {
		if c.hello.uid != os.Geteuid() {
			if err := f.Chown(c.hello.uid, c.hello.gid); err != nil {
				return err
			}
		}
	}
	if c.line.send(order{Start: &p}, stdio[:]...) != nil {
		return errLost()
	}
	return nil
}

func errLost() error {
	return wire.Errorf(api.CodeUnavailable, "the sandbox was stopped, or the program's runner in it was killed, as happens at the sandbox's limit of processes or memory (--processes, --memory)")
}
