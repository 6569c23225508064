package environment

// Running a command in a lease. The protocol has no signals and no end of input, and
// a channel has no folder, variables or second output, so a script supplies those.

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/pluginhost"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/shellwords"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	inputChunk = 128 << 10
	// stderrWait is how long the error output may go on after the command's end.
	stderrWait = 5 * time.Second
)

// Each script has berth's folder as $1.
const (
	// marked lists the processes that have the command's variable, as /proc/PID/environ.
	marked = `grep -lsF "BERTH_LEASE=${1##*/}" /proc/[0-9]*/environ`

	// notify sends the signal $2. Those of Ctrl-C and stop are for all that the command started, since a shell passes neither on.
	notify = `case $2 in INT|TERM) rest=$(` + marked + `);; *) rest=;; esac
read -r pid <"$1/pid" && kill -s "$2" "$pid" || exit
for p in $rest; do p=${p#/proc/}; [ "${p%/*}" = "$pid" ] || kill -s "$2" "${p%/*}" || :; done`

	// sweep kills all that the command started. It knows that by a variable, and by an open
	// folder, since a process shows no variables while it changes its program.
	sweep = `for pass in 1 2 3 4 5 6 7 8; do
	found=$(` + marked + `; for p in /proc/[0-9]*; do [ ! "$p/fd/9" -ef "$1" ] || echo "$p"; done)
	[ -n "$found" ] || break
	for p in $found; do p=${p#/proc/}; kill -KILL "${p%/*}" 2>/dev/null; done
done
`

	// launch runs the command. Its input is the file in, or else frames: a line with a length, and so
	// many bytes, until a length of 0. Those and the errors may have named pipes. The input's own pipe
	// has no name, or opening /dev/stdin after its end would hang. The traps outlast the command's kill 0.
	launch = `dir=$1; shift; cd "$dir" || exit 125
exec 4>&2 2>/dev/null
[ ! -p frames ] || exec 0<>frames
[ ! -p err ] || exec 4>err
trap : HUP INT QUIT TERM
sh -c 'trap "" HUP INT QUIT TERM; echo $$; [ ! -f in ] || exec cat in
while read -r n && [ "$n" -gt 0 ] && dd bs="$n" count=1 iflag=fullblock; do :; done' 4>&- 9<. | {
trap : HUP INT QUIT TERM; read -r feeder
BERTH_LEASE=${dir##*/} sh -c 'exec 2>&4 4>&- 9<.; echo $$ >pid; eval "$(cat env; rm env)"; cd work && exec "$@"' berth "$@"
status=$?; rm -f pid; kill -KILL "$feeder"; set -- "$dir"; ` + sweep + `exit $status
}`
)

// A remote is a lease with its provider.
type remote struct {
	provider
	*lease
}

// script returns the parameters of an execute that runs one of berth's scripts.
func (r remote) script(text string, limit time.Duration, args ...string) plugin.ExecuteParams {
	return plugin.ExecuteParams{
		Environment: r.env, Lease: *r.Remote, Command: "sh", Args: append([]string{"-c", text, "sh", r.Dir}, args...),
		Cwd: "/", TimeoutMs: limit.Milliseconds(), BypassSession: true,
	}
}

func (r remote) execute(ctx context.Context, p plugin.ExecuteParams) (plugin.ExecuteResult, error) {
	limit := time.Duration(p.TimeoutMs) * time.Millisecond
	end, err := pluginhost.Ask(ctx, r.Driver, plugin.EnvironmentExecute, p, limit+callTimeout)
	if err == nil && end.TimedOut {
		err = wire.Errorf(wire.CodeDeadline, "the driver %s ended a command that ran out of time", r.DriverKey)
	}
	return end, err
}

// shell runs a script that must succeed, and returns what it prints.
func (r remote) shell(ctx context.Context, stdin *string, text string, args ...string) (string, error) {
	p := r.script(text, syncTimeout, args...)
	p.Stdin = stdin
	end, err := r.execute(ctx, p)
	if status := statusOf(end.ExitCode, end.Signal); err == nil && status != 0 {
		err = wire.Errorf(api.CodePluginError, "a step in the sandbox exited with status %d: %.1000s", status, strings.TrimSpace(end.Stderr))
	}
	return end.Stdout, err
}

// statusOf returns an end as a shell would.
func statusOf(code *int, signal string) int {
	if code == nil {
		number, _ := proctree.ParseSignal(signal) // it need not say which
		return 128 + int(cmp.Or(number, syscall.SIGKILL))
	} else if *code < 0 || *code > 255 {
		return 255
	}
	return *code
}

// A command is what a session runs.
type command struct {
	argv  []string
	env   map[string]string
	input *string // all of it; nil if it comes as a stream
}

func (r remote) hasChannels() bool { return r.has(duplex) && r.Remote.ProviderLeaseID != nil }

func (r remote) streamsInput(c command) bool {
	return c.input == nil && (r.hasChannels() || r.has(control))
}

// furnish makes berth's folder afresh, with the files that launch looks for. Values go by standard input, which no list of processes shows.
func (r remote) furnish(ctx context.Context, c command) error {
	var env strings.Builder
	for name, value := range c.env {
		fmt.Fprintf(&env, "export %s\n", shellwords.Quote(name+"="+value))
	}
	steps := []string{"printf %s " + shellwords.Quote(env.String()) + " >env"}
	if !r.streamsInput(c) {
		steps = append(steps, "printf %s "+shellwords.Quote(*cmp.Or(c.input, new("")))+" >in")
	} else if !r.hasChannels() {
		steps = append(steps, "mkfifo frames")
	}
	if r.hasChannels() {
		steps = append(steps, "mkfifo err")
	}
	_, err := r.shell(ctx, new(strings.Join(steps, "\n")),
		`set -e; [ ! -e "$1" ] || chmod -R u+rwX "$1"; rm -rf "$1"; mkdir -p "$1/work"; cd "$1"; chmod 700 .; eval "$(cat)"`)
	return err
}

// run returns a command's status. It may leave a Read of stdin under way.
func (r remote) run(ctx context.Context, c command, t *terminal) (status int, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	feed := func(send func(context.Context, []byte) error) {
		if !r.streamsInput(c) {
			return
		}
		go func() {
			err := frames(t.stdin, func(frame []byte) error { return send(ctx, frame) })
			if err != nil { // it is only of note if the command was not about to end
				time.AfterFunc(stderrWait, func() { cancel(fmt.Errorf("the command's input was cut off: %w", err)) })
			}
		}()
	}
	if r.hasChannels() {
		status, err = r.overChannels(ctx, c, t, feed)
	} else {
		status, err = r.byExecute(ctx, c, t, feed)
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return status, err
}

type feeder func(send func(context.Context, []byte) error)

// frames sends all of a reader as launch wants it.
func frames(r io.Reader, send func([]byte) error) error {
	for buf := make([]byte, inputChunk); ; {
		n, err := r.Read(buf)
		if n > 0 {
			if err := send(append(fmt.Appendln(nil, n), buf[:n]...)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return send([]byte("0\n"))
		} else if err != nil {
			return err
		}
	}
}

func (r remote) overChannels(ctx context.Context, c command, t *terminal, feed feeder) (int, error) {
	open := func(to *outlet, argv ...string) (*pluginhost.Channel, error) {
		return r.OpenChannel(ctx, plugin.DuplexOpenParams{
			DriverKey: r.DriverKey, CompanyID: r.env.CompanyID, EnvironmentID: r.env.EnvironmentID, ProviderLeaseID: *r.Remote.ProviderLeaseID, Command: argv,
		}, to.put)
	}
	stderr, err := open(t.stderr, "cat", r.Dir+"/err")
	if err != nil {
		return 0, err
	}
	defer stderr.Close()
	main, err := open(t.stdout, append([]string{"sh", "-c", launch, "sh", r.Dir}, c.argv...)...)
	if err != nil {
		return 0, err
	}
	defer main.Close()
	feed(main.Send)
	code, err := main.Wait(ctx)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, stderrWait)
		defer cancel()
		_, _ = stderr.Wait(ctx) // the status is known, whatever became of this
	}
	return statusOf(code, ""), err
}

func (r remote) byExecute(ctx context.Context, c command, t *terminal, feed feeder) (int, error) {
	feed(func(ctx context.Context, frame []byte) error {
		p := r.script(`trap "" INT TERM; base64 -d >"$1/frames"`, runTimeout)
		p.Stdin = new(base64.StdEncoding.EncodeToString(frame))
		p.Env = plugin.Strings{"BERTH_LEASE": path.Base(r.Dir)} // to be swept, should it come too late for a reader
		end, err := r.execute(ctx, p)
		if status := statusOf(end.ExitCode, end.Signal); err == nil && status != 0 {
			err = fmt.Errorf("base64 exited with status %d", status)
		}
		return err
	})
	outlets := map[bool]*outlet{false: t.stdout, true: t.stderr}
	logged := map[bool]*atomic.Int64{false: {}, true: {}}
	p := r.script(launch, runTimeout, c.argv...)
	p.BypassSession = false
	end, err := r.execute(pluginhost.WithLog(ctx, func(stderr bool, chunk string) {
		logged[stderr].Add(int64(len(chunk)))
		outlets[stderr].put([]byte(chunk))
	}), p)
	for stderr, all := range map[bool]string{false: end.Stdout, true: end.Stderr} { // the result repeats the log, if there was one
		outlets[stderr].put([]byte(all[min(int(logged[stderr].Load()), len(all)):]))
	}
	return statusOf(end.ExitCode, end.Signal), err
}

// signal fails if the command does not run.
func (r remote) signal(ctx context.Context, name string) error {
	if !r.hasChannels() && !r.has(control) {
		return r.need(control)
	}
	_, err := r.shell(ctx, nil, notify, strings.TrimPrefix(name, "SIG"))
	return err
}
