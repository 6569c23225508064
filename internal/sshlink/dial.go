package sshlink

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

const (
	// A link is asked for a sign of life at each beat, and ends after so many without one.
	beat, silentBeats = 2 * time.Second, 5
	// maxNoise is how much a shell's start-up files may print before the greeting.
	maxNoise = 64 << 10
	// bulk is more than a beat writes.
	bulk = 1 << 10
)

// Options say how ssh may prove who the user is.
type Options struct {
	// Prompt lets it ask on the terminal.
	Prompt bool
	// Agent replaces SSH_AUTH_SOCK.
	Agent string
}

// A Link is a connection to another machine's daemon, after its handshake.
type Link struct {
	Peer *wire.Peer
	// Dir is the folder that a login starts in over there.
	Dir string
}

// Dial starts ssh, and with it the daemon over there if need be. ctx bounds only
// that. A machine that cannot be reached is api.CodeOffline.
func (t Target) Dial(ctx context.Context, o Options) (Link, error) {
	c, err := t.open(o)
	if err != nil {
		return Link{}, wire.Errorf(api.CodeUnavailable, "cannot run ssh (%v); install an OpenSSH client", err)
	}
	defer context.AfterFunc(ctx, func() { c.Close() })()
	hello, err := c.greeting()
	if err == nil && hello.Error != "" {
		c.Close()
		return Link{}, wire.Errorf(api.CodeOffline, "berth on %s says: %s", t.host, hello.Error)
	} else if err == nil {
		peer := wire.NewPeer(c, &wire.Options{Hello: wire.Hello{Name: "berth", Version: version.String()}})
		go c.watch(peer)
		if _, err = peer.Handshake(ctx); err == nil {
			return Link{peer, hello.Dir}, nil
		}
		peer.Close()
	}
	select { // for its status, and its last words
	case <-c.exited:
	case <-time.After(time.Second):
	}
	if c.Close(); ctx.Err() != nil {
		return Link{}, wire.Errorf(api.CodeOffline, "%s does not answer", t.host)
	}
	return Link{}, t.Explain(c.cmd.ProcessState.ExitCode(), cmp.Or(c.lastWords(), err.Error()))
}

// Explain says why an ssh that ran berth exited with status, having said so much.
func (t Target) Explain(status int, said string) error {
	switch status {
	case 126, 127:
		return wire.Errorf(api.CodeUnavailable, "there is no %s to run on %s; install it there, or add ?berth=PATH to the address", cmp.Or(t.berth, "berth"), t.host)
	case 2:
		return wire.Errorf(api.CodeUnavailable, "the berth on %s is too old to be reached over ssh (%s); upgrade it", t.host, said)
	}
	return wire.Errorf(api.CodeOffline, "cannot reach %s: %s", t.host, said)
}

// A conn is the standard streams of a running ssh.
type conn struct {
	cmd     *exec.Cmd
	in, out *os.File
	r       *bufio.Reader
	stderr  clip.Tail
	exited  chan struct{}
	moved   atomic.Bool // bytes have passed since the last beat
}

func (t Target) open(o Options) (*conn, error) {
	c := &conn{cmd: t.Command(context.Background(), o.Prompt, "daemon", "stdio"), stderr: clip.Tail{Limit: 512}, exited: make(chan struct{})}
	if o.Agent != "" {
		c.cmd.Env = append(os.Environ(), "SSH_AUTH_SOCK="+o.Agent)
	}
	// Off the terminal, a Ctrl-C that is meant for the session does not end the link.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !o.Prompt}
	stdin, in, err := os.Pipe()
	out, stdout, err2 := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	c.in, c.out, c.r = in, out, bufio.NewReaderSize(out, 4<<10)
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = stdin, stdout, &c.stderr
	c.cmd.WaitDelay = 100 * time.Millisecond // a ControlPersist master keeps stderr
	if err = cmp.Or(err, err2); err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	go func() {
		_ = c.cmd.Wait() // ProcessState has the outcome
		close(c.exited)
	}()
	return c, nil
}

func (c *conn) greeting() (g greeting, err error) {
	for read := 0; read < maxNoise; {
		line, err := c.r.ReadSlice('\n')
		if _, text, found := bytes.Cut(line, []byte(mark)); found {
			return g, json.Unmarshal(text, &g)
		} else if errors.Is(err, io.EOF) {
			return g, errors.New("ssh ended before berth answered")
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return g, err
		}
		read += len(line)
	}
	return g, errors.New("its shell prints without end")
}

func (c *conn) Read(p []byte) (int, error) {
	defer c.moved.Store(true)
	return c.r.Read(p)
}

func (c *conn) Write(p []byte) (int, error) {
	if len(p) >= bulk { // on a slow link, a beat waits behind these
		defer c.moved.Store(true)
	}
	return c.in.Write(p)
}

// Close gives ssh a moment to send what it has, and returns when it is gone.
func (c *conn) Close() error {
	c.in.Close()
	c.out.Close()
	select {
	case <-c.exited:
	case <-time.After(250 * time.Millisecond):
		_ = c.cmd.Process.Kill() // it may have just exited
		<-c.exited
	}
	return nil
}

// watch ends a link that has fallen silent. Its calls also tell the other end that this one is there.
func (c *conn) watch(peer *wire.Peer) {
	for silent := 0; silent < silentBeats; silent++ {
		ctx, cancel := context.WithTimeout(context.Background(), beat)
		_ = peer.Call(ctx, api.DaemonStatus.Name, nil, nil) // any byte will do for an answer
		select {
		case <-ctx.Done():
		case <-peer.Done():
		}
		if cancel(); peer.Err() != nil {
			break
		} else if c.moved.Swap(false) {
			silent = -1
		}
	}
	c.Close()
}

// lastWords returns the last line that ssh wrote to stderr.
func (c *conn) lastWords() string {
	text := strings.TrimSpace(string(c.stderr.Kept))
	return strings.ToValidUTF8(text[strings.LastIndexByte(text, '\n')+1:], "")
}
