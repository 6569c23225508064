package attention

// The command gets a session's text only as data: in variables and on stdin.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/program"
)

// maxText bounds a variable's value, and the stderr that is logged.
const maxText = 1024

// run runs the command in the user's home folder, since a session's own may hold anything.
func run(ctx context.Context, c config.Attention, env map[string]string, s api.Session) error {
	dir := cmp.Or(env["HOME"], "/")
	path, err := program.Host.Find(c.Command[0], dir, env["PATH"])
	if err != nil {
		return err
	}
	input, err := json.Marshal(s)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout.Duration)
	defer cancel()
	stderr := clip.Head{Limit: maxText}
	cmd := exec.CommandContext(ctx, path, c.Command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(append(input, '\n')), &stderr
	maps.Copy(env, variables(s))
	cmd.Env = environ.List[string](env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 100 * time.Millisecond // it may leave a background job on our pipe
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s was killed after %v; raise timeout under [attention] if it needs longer", c.Command[0], c.Timeout)
	default:
		return fmt.Errorf("%s: %w: %s", c.Command[0], err, line(string(stderr.Kept)))
	}
}

func variables(s api.Session) map[string]string {
	reason := s.ActivityReason
	if s.Status == api.Lost {
		reason = "its holder vanished"
	}
	return map[string]string{
		"BERTH_ATTENTION": need(s), "BERTH_ATTENTION_ID": s.ID, "BERTH_ATTENTION_NAME": s.Name,
		"BERTH_ATTENTION_REASON": line(reason), "BERTH_ATTENTION_BRANCH": line(s.Branch),
	}
}

// line returns the start of text as one line that a terminal does not obey.
func line(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, clip.Text(text, maxText)))
}
