// Package tether carries JSON values, each with at most one descriptor, over
// a Unix stream socket. It never reads ahead, so a process may exec between
// two messages, and it is safe to use with a sender that is not trusted.
package tether

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
)

// None stands for no descriptor.
const None = -1

const maxMessage = 8 << 20

// Pair returns a connection, and its other end for a child to inherit.
func Pair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	defer syscall.Close(fds[0])
	if ours, err = Copy(fds[0]); err != nil {
		syscall.Close(fds[1])
		return nil, nil, err
	}
	return ours, os.NewFile(uintptr(fds[1]), "tether"), nil
}

// Copy returns a connection on a copy of fd, which stays open.
func Copy(fd int) (*net.UnixConn, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Dup(fd)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	f := os.NewFile(uintptr(fd), "tether")
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	if conn, ok := conn.(*net.UnixConn); ok {
		return conn, nil
	}
	conn.Close()
	return nil, errors.New("not a Unix socket")
}

// Send sends v with a copy of fd. Calls on one connection must not overlap.
func Send(conn *net.UnixConn, v any, fd int) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	message := append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...)
	var rights []byte
	if fd != None {
		rights = syscall.UnixRights(fd)
	}
	n, _, err := conn.WriteMsgUnix(message, rights, nil)
	if err == nil && n < len(message) {
		_, err = conn.Write(message[n:])
	}
	return err
}

// SendSocket is Send with the descriptor of a connection or a listener.
func SendSocket(conn *net.UnixConn, v any, socket syscall.Conn) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	failed := raw.Control(func(fd uintptr) { err = Send(conn, v, int(fd)) })
	return errors.Join(failed, err)
}

// Receive decodes the next message into v, and returns its descriptor or None.
func Receive(conn *net.UnixConn, v any) (int, error) {
	var head [4]byte
	rights := make([]byte, syscall.CmsgSpace(4))
	n, size, _, _, err := conn.ReadMsgUnix(head[:], rights)
	if err != nil {
		return None, err
	}
	fd := first(rights[:size])
	if err := decode(conn, head[:], n, v); err != nil {
		if fd != None {
			syscall.Close(fd)
		}
		return None, err
	}
	return fd, nil
}

// first returns the first descriptor that came, and closes any other.
func first(rights []byte) int {
	kept := None
	messages, _ := syscall.ParseSocketControlMessage(rights)
	for _, m := range messages {
		fds, _ := syscall.ParseUnixRights(&m)
		for _, fd := range fds {
			if kept == None {
				kept = fd
			} else {
				syscall.Close(fd)
			}
		}
	}
	return kept
}

// decode reads the rest of a message, of whose head n bytes are there.
func decode(r io.Reader, head []byte, n int, v any) error {
	if _, err := io.ReadFull(r, head[n:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(head)
	if size > maxMessage {
		return fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxMessage)
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(r, text); err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}
