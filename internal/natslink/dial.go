package natslink

import (
	"net"

	"github.com/berth/berth/internal/rawio"
)

// A dialer opens sockets whose reads and writes do not wake the runtime's
// monitor thread, which would be a quarter of what a keystroke costs a daemon.
type dialer struct{}

func (dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, patience)
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn, err
	}
	raw, _ := tcp.SyscallConn() // it fails only for a nil connection
	return &socket{conn, rawio.NewReader(raw), rawio.NewWriter(raw)}, nil
}

// A socket is read by one goroutine, and written under the NATS connection's lock.
type socket struct {
	net.Conn
	r *rawio.Reader
	w *rawio.Writer
}

func (s *socket) Read(p []byte) (int, error)  { return s.r.Read(p) }
func (s *socket) Write(p []byte) (int, error) { return s.w.Write(p) }
