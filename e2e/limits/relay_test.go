package limits

// This test's binary is also a relay. Run as a session, an agent or a worker, it lets a probe be that.

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
)

func dial(address string) (net.Conn, error) {
	network, address, _ := strings.Cut(address, ":")
	return net.Dial(network, address)
}

// relay joins its standard streams, or each connection that it accepts, to a connection of its own.
func relay(from, to string) {
	join := func(in io.Reader, out io.WriteCloser) {
		defer out.Close()
		conn, err := dial(to)
		if err != nil {
			log.Print(err)
			return
		}
		defer conn.Close()
		go func() {
			_, _ = io.Copy(conn, in) // either end is the end
			_ = conn.(interface{ CloseWrite() error }).CloseWrite()
		}()
		_, _ = io.Copy(out, conn)
	}
	if from == "stdio" {
		join(os.Stdin, os.Stdout)
		return
	}
	network, address, _ := strings.Cut(from, ":")
	_ = os.Remove(address) // an earlier run's socket, if any
	l := must(net.Listen(network, address))
	must(os.Create("listening")).Close()
	for {
		conn := must(l.Accept())
		go join(conn, conn)
	}
}

var self = must(os.Executable())

// door starts a session that relays to an address, which its shell expands. It returns
// the session and where to dial. With sandbox among the parameters, it is in a new one.
func (t *trial) door(to string, more obj) (session, address string) {
	dir := t.folder()
	address = "unix:" + dir + "/door"
	if box, ok := more["sandbox"].(obj); ok {
		box["mounts"] = []obj{{"path": self}}
	}
	session = t.run(fmt.Sprintf(`'%s' relay %s "%s"; exit`, self, address, to), with(obj{"cwd": dir}, more))
	t.listens(dir)
	return session, address
}

// listens waits for a relay that has started in a folder.
func (t *trial) listens(dir string) {
	t.until("the relay", func() bool { return os.Remove(dir+"/listening") == nil })
}

// inside returns a new session, and the trial as that session makes it.
func (t *trial) inside(more obj) (string, *trial) {
	session, address := t.door("unix:${BERTH_SOCKET:-"+t.socket()+"}", more)
	return session, t.through(t.greet(t.dial(address)))
}

// puppet returns a shell command whose standard streams lead to the listener.
func (t *trial) puppet() (command string, l net.Listener) {
	l = must(net.Listen("unix", filepath.Join(t.folder(), "s")))
	t.Cleanup(func() { l.Close() })
	deadline, _ := t.ctx.Deadline()
	t.ok(l.(*net.UnixListener).SetDeadline(deadline))
	return fmt.Sprintf(`'%s' relay stdio 'unix:%s'`, self, l.Addr()), l
}
