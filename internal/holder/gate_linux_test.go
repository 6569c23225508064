package holder

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/unixsock"
)

func TestSandboxGatePassesOnlyBytes(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(t.TempDir()) // so that the test's own addresses are short
	daemon, err := unixsock.Listen("daemon")
	must(err)
	defer daemon.Close()
	folder := strings.Repeat("long", 50)
	g, err := openGate(box.Address{Gate: folder, Daemon: "daemon"}, "id")
	must(err)
	must(os.Symlink(filepath.Join(folder, box.SocketName), "gate"))

	// through sends a descriptor to a socket, and returns what the daemon gets.
	through := func(socket string) (text string, descriptor bool, client *net.UnixConn) {
		client, err := unixsock.Dial(t.Context(), socket)
		must(err)
		_, _, err = client.WriteMsgUnix([]byte("hello"), syscall.UnixRights(0), nil)
		must(errors.Join(err, client.CloseWrite()))
		conn, err := daemon.AcceptUnix()
		must(err)
		t.Cleanup(func() { must(errors.Join(conn.Close(), client.Close())) })
		for {
			var data, control [64]byte
			n, controlLen, _, _, err := conn.ReadMsgUnix(data[:], control[:])
			if err != nil {
				return text, descriptor, client
			}
			text, descriptor = text+string(data[:n]), descriptor || controlLen > 0
		}
	}
	if text, descriptor, _ := through("daemon"); text != "hello" || !descriptor {
		t.Errorf("without the gate: %q, descriptor %v", text, descriptor)
	}
	text, descriptor, client := through("gate")
	if text != "id\nhello" || descriptor {
		t.Errorf("through the gate: %q, descriptor %v", text, descriptor)
	}

	g.close()
	if _, err := client.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("a connection outlived the gate: %v", err)
	}
	if _, err := os.Stat("gate"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket outlived the gate: %v", err)
	}
}
