package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

func (r *rig) daemon() (daemon api.Daemon) {
	check(json.Unmarshal([]byte(run(r.berth("daemon", "status", "--json"))), &daemon))
	return daemon
}

func (r *rig) socket() string { return r.daemon().Socket }

// clientOn returns a client that has one connection, and fails when that does.
func clientOn(conn net.Conn) *client.Client {
	peer := wire.NewPeer(conn, nil)
	must(peer.Handshake(context.Background()))
	return client.New(&client.Options{Connect: func(context.Context) (*wire.Peer, error) {
		if peer.Err() != nil {
			return nil, fmt.Errorf("the daemon hung up")
		}
		return peer, nil
	}})
}

// owner returns a client of the owner's, in a home whose mail has room for any suite.
func (r *rig) owner() *client.Client {
	c := clientOn(must(net.Dial("unix", r.socket())))
	do(c, api.MailConfigure, api.ConfigureParams{MaxQueuedBytes: new(int64(1 << 40)), MaxStoredBytes: new(int64(1 << 40))})
	return c
}

// lender is where a session passes its connection to the benchmark, in the rig's folder.
const lender = "lender.sock"

// session starts a session, and returns a client that calls as that session.
func (r *rig) session(name string) *client.Client {
	listener := must(net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(r.dir, lender)}))
	defer listener.Close()
	check(listener.SetDeadline(time.Now().Add(time.Minute)))
	run(r.berth("run", "-d", "--name", name, "--", must(os.Executable()), "-lend", r.socket()))
	conn := must(listener.AcceptUnix())
	defer conn.Close()
	rights := make([]byte, syscall.CmsgSpace(4))
	_, _, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	check(err)
	file := os.NewFile(uintptr(must(syscall.ParseUnixRights(&must(syscall.ParseSocketControlMessage(rights))[0]))[0]), name)
	defer file.Close()
	return clientOn(must(net.FileConn(file)))
}

// lendConnection is that session's program.
func lendConnection(socket string) {
	daemon := must(must(net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})).File())
	conn := must(net.DialUnix("unix", nil, &net.UnixAddr{Name: lender}))
	_, _, err := conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(daemon.Fd())), nil)
	check(err)
	must(io.Copy(io.Discard, os.Stdin))
}

// A jetStream is a NATS server on loopback, with one stream that it syncs before each acknowledgement.
type jetStream struct {
	cmd   *exec.Cmd
	url   string
	conns []*nats.Conn
}

func (r *rig) startJetStream() *jetStream {
	lines := strings.Split(run(exec.Command("go", "tool", "-n", "nats-server")), "\n") // after any downloads
	config := fmt.Sprintf("listen: \"127.0.0.1:-1\"\nports_file_dir: %q\njetstream { store_dir: %[1]q, sync_interval: always }\n", r.dir)
	check(os.WriteFile(filepath.Join(r.dir, "nats.conf"), []byte(config), 0o600))
	s := &jetStream{cmd: r.command(lines[len(lines)-1], "-c", "nats.conf")}
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(s.cmd.Start())
	var ports struct{ NATS []string }
	for start := time.Now(); len(ports.NATS) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			panic("nats-server did not start")
		}
		text, _ := os.ReadFile(filepath.Join(r.dir, fmt.Sprintf("nats-server_%d.ports", s.cmd.Process.Pid)))
		_ = json.Unmarshal(text, &ports) // until it has been written
	}
	s.url = ports.NATS[0]
	must(s.connect().CreateStream(context.Background(), jetstream.StreamConfig{Name: "mail", Subjects: []string{"mail"}, Storage: jetstream.FileStorage}))
	return s
}

func (s *jetStream) connect() jetstream.JetStream {
	conn := must(nats.Connect(s.url))
	s.conns = append(s.conns, conn)
	return must(jetstream.New(conn))
}

// publisher returns a function that publishes on a connection of its own, and waits for the acknowledgement.
func (s *jetStream) publisher(body []byte) func() {
	js := s.connect()
	return func() { must(js.Publish(context.Background(), "mail", body)) }
}

func (s *jetStream) stop() {
	for _, conn := range s.conns {
		conn.Close()
	}
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait() // the kill is how it ends
}
