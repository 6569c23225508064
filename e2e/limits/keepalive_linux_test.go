package limits

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"

	"golang.org/x/sys/unix"
)

// deafen has the kernel drop all that comes for a connection, and send nothing of its own accord.
func (t *trial) deafen(conn *net.TCPConn) {
	t.ok(conn.SetKeepAlive(false))
	t.ok(must(conn.SyscallConn()).Control(func(fd uintptr) {
		t.ok(unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET}}))
	}))
}

var _ = slow("keepalive", table{
	"the silence of a peer that answers no TCP keepalive": func(t *trial) {
		address, admit := t.web()
		socket := func() *net.TCPConn {
			conn := t.dial(address)
			t.ok(exchange(conn, "GET /wire HTTP/1.1\r\n"+admit+
				"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"))
			return conn.(*net.TCPConn)
		}
		open := func(n string) bool {
			conn := t.dial(address)
			defer conn.Close()
			must(io.WriteString(conn, "GET /metrics HTTP/1.1\r\n"+admit+"\r\n"))
			response := must(http.ReadResponse(bufio.NewReader(conn), nil))
			defer response.Body.Close()
			return strings.Contains(string(must(io.ReadAll(response.Body))), "\nberth_http_websockets "+n+"\n")
		}
		t.ok(socket().SetKeepAlive(false)) // it is as silent, but answers
		t.lasts(t.time(0), func() {
			t.deafen(socket())
			t.until("both", func() bool { return open("2") })
			t.until("the end of one", func() bool { return !open("2") })
		})
		t.equal("the other is open", open("1"), true)
	},
})
