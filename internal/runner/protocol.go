// Package runner runs one command or session in a sandbox. Its inner half is a
// process that the keeper starts, the subreaper and tracer of that program. Its
// outer half is for holders and for sandbox exec.
//
// The outer half trusts nothing that a runner says. It learns pids from the
// kernel, makes the terminal and the pipes itself, and lists, signals and ends
// processes from outside, so that no runner can hold up a stop.
//
// A conversation goes:
//
//	order                  report
//	greeting               hello, with the sandbox's devpts if asked
//	start, with stdio      failure, or started
//	met                    (a session's answer to each found, with its pidfd)
//	touch, signal          event, exit, and at last gone
//
// If the connection ends before the exit, the runner ends the tree. A sandbox
// outlives upgrades, so messages only ever gain fields.
package runner

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/proctree"
)

// The most bytes in one message. An order holds any arguments that the kernel
// takes, and a report those of one event.
const maxOrder, maxReport = 16 << 20, 1 << 20

// An order goes to a runner.
type order struct {
	Devpts bool           `json:"devpts,omitempty"` // in the greeting
	Start  *Program       `json:"start,omitempty"`
	Met    bool           `json:"met,omitempty"`
	Touch  bool           `json:"touch,omitempty"`
	Signal syscall.Signal `json:"signal,omitempty"` // for the leader's process group
}

// A Program is what a runner starts. Nothing in it need be UTF-8.
type Program struct {
	Path    []byte   `json:"path"` // looked up in Env's PATH if it has no slash
	Argv    [][]byte `json:"argv"`
	Env     [][]byte `json:"env"`
	Cwd     []byte   `json:"cwd"`
	Umask   int      `json:"umask"`
	TTY     bool     `json:"tty,omitempty"`
	Trace   bool     `json:"trace,omitempty"`
	Session bool     `json:"session,omitempty"` // its processes are reported, and awaited
}

// Bytes converts strings for a Program.
func Bytes(list []string) (out [][]byte) {
	for _, s := range list {
		out = append(out, []byte(s))
	}
	return out
}

// A report comes from a runner.
type report struct {
	Failure string  `json:"failure,omitempty"`
	Started bool    `json:"started,omitempty"`
	Found   bool    `json:"found,omitempty"`
	Event   *event  `json:"event,omitempty"`
	Exit    *status `json:"exit,omitempty"`
	Gone    bool    `json:"gone,omitempty"` // no process is left
}

// An event is a proctree.Event, in the sandbox's numbers.
type event struct {
	PID       int      `json:"pid"`
	ParentPID int      `json:"parentPid"`
	PGID      int      `json:"pgid"`
	Argv      []string `json:"argv"`
	Exited    bool     `json:"exited,omitempty"`
	Status    *status  `json:"status,omitempty"`
}

type status struct {
	Code   int            `json:"code"`
	Signal syscall.Signal `json:"signal,omitempty"`
}

// killed is the status of a program whose runner did not live to tell.
var killed = proctree.Status{Signal: syscall.SIGKILL}

// checked returns s, if a process can end that way.
func (s status) checked() proctree.Status {
	const lastSignal = 64
	if s.Code < 0 || s.Code > 255 || s.Signal < 0 || s.Signal > lastSignal {
		return killed
	}
	return proctree.Status(s)
}

// A line carries messages: each is a length, JSON, and up to three descriptors.
type line struct {
	*net.UnixConn
	limit   int // of a message that is received
	sending sync.Mutex
}

// An envelope is what the kernel delivers with a message.
type envelope struct {
	files         []*os.File
	pid, uid, gid int // the sender's, once asked for
}

func (e envelope) close() {
	for _, f := range e.files {
		f.Close()
	}
}

// send sends a message, and files, which it makes blocking.
func (l *line) send(message any, files ...*os.File) error {
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	text = append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...)
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, f := range files {
			fds[i] = int(f.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	defer runtime.KeepAlive(files)
	l.sending.Lock()
	defer l.sending.Unlock()
	n, _, err := l.WriteMsgUnix(text, rights, nil)
	if err == nil && n < len(text) {
		_, err = l.Write(text[n:])
	}
	return err
}

// receive decodes the next message. The caller closes the envelope.
func (l *line) receive(message any) (e envelope, err error) {
	var head [4]byte
	var control [64]byte // credentials and three descriptors; the kernel closes any more
	n, controlLen, _, _, err := l.ReadMsgUnix(head[:], control[:])
	if err != nil {
		return e, err
	}
	parts, _ := unix.ParseSocketControlMessage(control[:controlLen]) // the kernel wrote them
	for _, part := range parts {
		e.readCredentials(&part)
		fds, _ := unix.ParseUnixRights(&part) // other parts have none
		for _, fd := range fds {
			e.files = append(e.files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if _, err = io.ReadFull(l, head[n:]); err == nil {
		err = l.decode(binary.BigEndian.Uint32(head[:]), message)
	}
	if err != nil {
		e.close()
		return envelope{}, err
	}
	return e, nil
}

func (l *line) decode(size uint32, message any) error {
	if size > uint32(l.limit) {
		return fmt.Errorf("a message has %d bytes; the limit is %d", size, l.limit)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(l, text); err != nil {
		return err
	}
	return json.Unmarshal(text, message)
}

// control runs do with the descriptor of a file or connection, and leaves its mode alone.
func control(c syscall.Conn, do func(fd int) error) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) { err = do(int(fd)) })
	return errors.Join(closed, err)
}
