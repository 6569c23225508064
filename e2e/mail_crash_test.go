package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/wire"
)

// A crashingConn kills the daemon at one message of the connection, which is lost.
type crashingConn struct {
	net.Conn
	lines   *bufio.Reader
	rest    []byte
	crosses func() bool // called for each message
}

func (c *crashingConn) Write(p []byte) (int, error) {
	if !c.crosses() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

func (c *crashingConn) Read(p []byte) (n int, err error) {
	if len(c.rest) == 0 {
		if c.rest, err = c.lines.ReadBytes('\n'); err != nil || !c.crosses() {
			return 0, net.ErrClosed
		}
	}
	n = copy(p, c.rest)
	c.rest = c.rest[n:]
	return n, nil
}

func TestMailSurvivesACrashAtEachStep(t *testing.T) {
	t.Parallel()
	steps := []string{
		"the send", "its answer", "the read of the inbox", "its answer with the message", "the acknowledgement", "its last answer",
	}
	for crashAt, step := range steps {
		t.Run("losing "+step, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			as := creator(b)
			var mu sync.Mutex
			count := 0
			crosses := func() bool {
				mu.Lock()
				defer mu.Unlock()
				count++
				return count-1 != crashAt || !b.KillDaemon()
			}
			var peer *wire.Peer
			call := func(method string, params, result any) {
				for {
					if peer == nil {
						conn, err := net.Dial("unix", berthtest.JSON[api.Daemon](b, "daemon", "start").Socket)
						if err != nil {
							t.Fatal(err)
						}
						peer = wire.NewPeer(&crashingConn{Conn: conn, lines: bufio.NewReader(conn), crosses: crosses}, nil)
					}
					if err := peer.Call(t.Context(), method, params, result); err == nil {
						return
					} else if wire.CodeOf(err) != wire.CodeClosed {
						t.Fatal(err)
					}
					peer = nil
				}
			}

			as("lead", "berth", "send", "owner", "incoming")
			call(api.MailSend.Name, api.SendParams{Op: api.Op{OperationID: "one"}, Targets: []string{"lead"}, Content: api.Content{Text: "outgoing"}}, nil)
			var inbox api.Inbox
			if call(api.MailInbox.Name, api.InboxParams{Key: "k"}, &inbox); len(inbox.Messages) != 1 {
				t.Fatalf("the inbox has %d messages", len(inbox.Messages))
			}
			call(api.MailAck.Name, api.MailAckParams{IDs: []string{inbox.Messages[0].ID}}, nil)
			peer.Close()

			if mu.Lock(); count <= len(steps) {
				t.Errorf("nothing was retried, in %d messages", count)
			}
			mu.Unlock()
			if got := as("lead", "berth", "inbox"); strings.Count(got, "outgoing") != 1 {
				t.Errorf("the session got %q", got)
			}
			b.KillDaemon()
			if again := b.Run("inbox"); again != "" {
				t.Errorf("the owner got it twice: %q", again)
			}
			for _, m := range berthtest.JSON[[]api.Message](b, "mail", "ls") {
				if m.Receipt != api.ReceiptReceived {
					t.Errorf("%q is %s, %s", m.Text, m.Status, m.Receipt)
				}
			}
		})
	}
}

func TestWhatOutlivesItsHolderGetsNobodyElsesMail(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows a process's environment")
	}
	b := berthtest.New(t)
	// The daemon that this starts, and so each later holder, descends from its holder.
	b.Run("run", "-d", "--pipe", "--name", "elder", "--", "sh", "-c", "until [ -e go ]; do sleep 0.05; done; berth daemon restart; mkdir restarted; cat")
	b.Work("go")
	await := func(name string) {
		berthtest.Eventually(t, name, func() bool {
			_, err := os.Stat(filepath.Join(b.Dir, name))
			return err == nil
		})
	}
	await("restarted")
	b.Run("run", "-d", "--pipe", "--name", "stray", "--", "sh", "-c", "trap '' HUP; echo up; until [ -e lost ]; do sleep 0.05; done; berth inbox >read.new; mv read.new read")
	b.Run("wait", "stray", "--for", "up", "--from", "0")
	b.Run("send", "elder", "for the elder")
	b.Run("send", "stray", "for the stray")
	if err := syscall.Kill(*b.Show("stray").HolderPID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	berthtest.Eventually(t, "the loss", func() bool { return b.Show("stray").Status == api.Lost })
	b.Work("lost")
	await("read")
	if read, _ := os.ReadFile(filepath.Join(b.Dir, "read")); !bytes.Contains(read, []byte("for the stray")) || bytes.Contains(read, []byte("for the elder")) {
		t.Errorf("it read %q", read)
	}
}

func TestMailArrivesOnceAndInOrderWhileTheDaemonKeepsDying(t *testing.T) {
	t.Parallel()
	const senders, each = 3, 12
	b := berthtest.New(t)
	b.Run("run", "-d", "--name", "reader", "--", "sh", "-ec", `until grep -qs '"text":"end"' read; do berth inbox --wait --json >>read; done`)
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				if _, stderr, status := b.Try("send", "reader", fmt.Sprint(sender, i)); status != 0 {
					t.Errorf("a send failed: %s", stderr)
				}
				if i%senders == sender { // under the others' sends, and the reader's read of this one
					b.KillDaemon()
				}
			}
		})
	}
	sending.Wait()
	b.Run("send", "reader", "end")
	b.Run("wait", "reader")

	read, _ := os.ReadFile(filepath.Join(b.Dir, "read"))
	got, want := make([][]string, senders), []string{}
	for line := range bytes.Lines(read) {
		var messages []api.Message
		if err := json.Unmarshal(line, &messages); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		for _, m := range messages {
			if sender, i, ok := strings.Cut(m.Text, " "); ok {
				got[sender[0]-'0'] = append(got[sender[0]-'0'], i)
			}
		}
	}
	for i := range each {
		want = append(want, strconv.Itoa(i))
	}
	for sender := range senders {
		if !slices.Equal(got[sender], want) {
			t.Errorf("from sender %d came %v", sender, got[sender])
		}
	}
}
