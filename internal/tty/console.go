package tty

import (
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/berth/berth/internal/keys"
	"github.com/berth/berth/internal/rawio"
)

// lateAnswers is how long after the probe its answers are still waited for on
// Close, since the next program would take them for typing.
const lateAnswers = 500 * time.Millisecond

// A Console is the user's terminal for the length of an attach: raw, probed,
// and watched for the detach key. Where the input is not a terminal it is
// passed on as it is, and its end means nothing.
type Console struct {
	in       io.Reader
	out      io.Writer
	terminal bool // in is one
	restore  func()
	probed   time.Time
	reported chan struct{}
	detached chan struct{}
	report   func() // closes reported
	detach   func() // closes detached

	mu     sync.Mutex // guards input, and is never held across a write
	input  *Input
	sendMu sync.Mutex // keeps input in order, and guards the fields below
	to     io.Writer
	early  []byte // typed before Forward
}

// Open takes the terminal over until Close. termProgram is $TERM_PROGRAM.
func Open(in, out *os.File, detach keys.Key, termProgram string) (*Console, error) {
	c := &Console{
		in: in, out: out, terminal: term.IsTerminal(int(in.Fd())), input: NewInput(detach), restore: func() {},
		reported: make(chan struct{}), detached: make(chan struct{}),
	}
	c.report = sync.OnceFunc(func() { close(c.reported) })
	c.detach = sync.OnceFunc(func() { close(c.detached) })
	fd := int(in.Fd())
	if !c.terminal {
		c.report()
		return c, nil
	}
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	c.restore = func() { _ = term.Restore(fd, cooked) } // the terminal may be gone
	if term.IsTerminal(int(out.Fd())) {
		c.probed = time.Now()
		_, err = io.WriteString(out, ProbeFor(termProgram))
	} else {
		c.report()
	}
	if err != nil {
		c.restore()
		return nil, err
	}
	// With both directions in the poller, one thread serves them without waking another.
	if r, w := reopen(in, os.O_RDONLY), reopen(out, os.O_WRONLY); r != nil && w != nil {
		c.in, c.out = rawio.NewReader(r), &lockedWriter{w: rawio.NewWriter(w)}
		runtime.GOMAXPROCS(1)
	}
	go c.read() // it stays in its read until the process exits
	return c, nil
}

// Close gives the terminal back.
func (c *Console) Close() {
	select {
	case <-c.reported:
	case <-time.After(time.Until(c.probed.Add(lateAnswers))):
	}
	c.restore()
}

// Write shows p.
func (c *Console) Write(p []byte) (int, error) { return c.out.Write(p) }

// TryWrite shows as much of p as the terminal takes at once, and returns how much that is.
func (c *Console) TryWrite(p []byte) int {
	if out, ok := c.out.(*lockedWriter); ok {
		return out.TryWrite(p)
	}
	return 0
}

// Reported is closed once the terminal has answered the probe, or cannot.
func (c *Console) Reported() <-chan struct{} { return c.reported }

// Detached is closed when the user presses the detach key, or the terminal closes.
func (c *Console) Detached() <-chan struct{} { return c.detached }

// Report returns what the terminal has answered so far.
func (c *Console) Report() Report {
	c.mu.Lock()
	defer c.mu.Unlock()
	report, _ := c.input.Report()
	return report
}

// Forward sends all input to w, starting with what was typed since Open. Input
// that w refuses is dropped, and the detach key still works.
func (c *Console) Forward(w io.Writer) {
	if !c.terminal {
		go io.Copy(w, c.in) //nolint:errcheck // the session's end is reported by its output
		return
	}
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.to = w
	c.send(c.early)
}

// send passes input on. The caller holds sendMu.
func (c *Console) send(p []byte) {
	if c.to == nil {
		c.early = append(c.early, p...)
	} else if len(p) > 0 {
		_, _ = c.to.Write(p)
	}
}

func (c *Console) read() {
	flush := time.AfterFunc(time.Hour, func() { c.pass(func() ([]byte, bool) { return c.input.Flush(), false }) })
	flush.Stop()
	for buf, holding := make([]byte, 16<<10), false; ; {
		n, err := c.in.Read(buf)
		if holding {
			flush.Stop()
		}
		if holding = c.pass(func() ([]byte, bool) { return c.input.Filter(buf[:n]) }); holding {
			flush.Reset(Wait)
		}
		if err != nil {
			c.report()
			c.detach()
			return
		}
	}
}

// pass forwards what filter gives, and reports whether something is held back.
func (c *Console) pass(filter func() (forward []byte, detach bool)) (holding bool) {
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	c.mu.Lock()
	forward, detach := filter()
	complete := c.input.answers.complete
	holding = c.input.Holding()
	c.mu.Unlock()
	if complete {
		c.report()
	}
	c.send(forward)
	if detach {
		if c.to != nil {
			c.to = io.Discard // what follows is not for the session
		}
		c.detach()
	}
	return holding
}
