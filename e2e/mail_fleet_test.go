package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/natslink"
	"github.com/berth/berth/internal/natstest"
)

// A mailStream is numbered messages from the owner of one node to the reader on another.
type mailStream struct {
	from, to string
	sent     atomic.Int64
}

// arrived returns the texts that the stream's reader has read.
func (s *mailStream) arrived(to *berthtest.Berth) (texts []string) {
	read, _ := os.ReadFile(filepath.Join(to.Dir, "read"))
	for line := range bytes.Lines(read) {
		var messages []api.Message
		_ = json.Unmarshal(line, &messages) // the last line may be half written
		for _, m := range messages {
			if m.From == "owner@"+s.from {
				texts = append(texts, m.Text)
			}
		}
	}
	return texts
}

func TestFleetMailArrivesOnceAndInOrderThroughFaults(t *testing.T) {
	t.Parallel()
	names := []string{"laptop", "big", "small"}
	f := natstest.New(t, 3, names...)
	nodes := map[string]*berthtest.Berth{}
	for _, name := range names {
		nodes[name] = berthtest.New(t)
		nodes[name].Run("run", "-d", "--name", "reader", "--", "sh", "-c", `while :; do berth inbox --wait --json >>read; done`)
		f.Join(nodes[name], name, "--allow-control="+strconv.FormatBool(name == "big"))
	}
	laptop, big := nodes["laptop"], nodes["big"]
	big.Run("run", "-d", "--name", "review", "--", "sh", "-c", "echo reviewing; "+answerer)
	awaitListed(t, laptop, "review@big")

	var streams []*mailStream
	for _, from := range names {
		for _, to := range names {
			if from != to {
				awaitListed(t, nodes[from], "reader@"+to)
				streams = append(streams, &mailStream{from: from, to: to})
			}
		}
	}
	var sending sync.WaitGroup
	var enough atomic.Bool
	stop := func() {
		enough.Store(true)
		sending.Wait()
	}
	defer stop()
	for _, s := range streams {
		sending.Go(func() {
			for ; !enough.Load(); time.Sleep(150 * time.Millisecond) {
				if _, stderr, status := nodes[s.from].Try("send", "reader@"+s.to, strconv.FormatInt(s.sent.Load(), 10)); status != 0 {
					t.Errorf("a send from %s failed: %s", s.from, stderr)
					return
				}
				s.sent.Add(1)
			}
		})
	}
	// flows waits until a message that is sent from now on has arrived, in each stream that avoids a node.
	flows := func(when, avoiding string) {
		t.Helper()
		var marks []int
		for _, s := range streams {
			marks = append(marks, int(s.sent.Load())+1)
		}
		for i, s := range streams {
			berthtest.Eventually(t, "mail from "+s.from+" to "+s.to+" "+when, func() bool {
				return s.from == avoiding || s.to == avoiding || len(s.arrived(nodes[s.to])) > marks[i]
			})
		}
	}

	flows("at first", "")
	f.Kill(0)
	laptop.KillDaemon()
	flows("without a server", "")
	f.Start(0)

	f.Cut("big")
	cutAt := time.Now()
	natstest.Await(t, laptop, "big", api.NodeOffline)
	berthtest.Eventually(t, "the servers to forget what they have seen", func() bool { return time.Since(cutAt) > 2*natslink.DuplicateWindow })
	f.Kill(1)
	nodes["small"].KillDaemon()
	flows("without another server, and without big", "big")
	askWhileAway(t, laptop, big, func() {
		big.KillDaemon()
		f.Start(1)
		f.Restore("big")
	})
	flows("once big is back", "")

	for i := range 3 {
		f.Kill(i)
	}
	before := streams[0].sent.Load()
	berthtest.Eventually(t, "sends with no server at all", func() bool { return streams[0].sent.Load() > before+2 })
	stop()
	for i := range 3 {
		f.Start(i)
	}

	for name, b := range nodes {
		berthtest.Eventually(t, "a receipt for all of "+name+"'s mail", func() bool {
			return !slices.ContainsFunc(berthtest.JSON[[]api.Message](b, "mail", "ls", "-a"), func(m api.Message) bool { return m.Receipt != api.ReceiptReceived })
		})
	}
	for _, s := range streams {
		var want []string
		for i := range s.sent.Load() {
			want = append(want, strconv.FormatInt(i, 10))
		}
		if got := s.arrived(nodes[s.to]); !slices.Equal(got, want) {
			t.Errorf("of %d messages from %s, %s got %v", len(want), s.from, s.to, got)
		}
	}
	natstest.Await(t, laptop, "big", api.NodeOnline)
	laptop.Terminal(berthtest.Window{}, "attach", "review@big").Expect("reviewing")
}
