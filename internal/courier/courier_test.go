package courier

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// taken returns how many of a packet's items a link takes, whose own outbox has a backlog.
func taken(t *testing.T, backlog int64, items []item) (n int) {
	s := &Service{Receive: func(a Arrival) error { n = len(a.Items); return nil }}
	text, err := json.Marshal(packet{Epoch: "theirs", To: "ours", Items: items})
	must(t, err)
	must(t, s.take(&link{ends: ends{epoch: "ours", peer: "theirs"}, backlog: backlog}, text))
	return n
}

func TestAPacketHasOnlySoManyItems(t *testing.T) {
	const limit = 512
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), Schema)
	must(t, err)
	defer db.Close()
	s := New(db, nil)
	must(t, db.Write(func(tx *store.Tx) (err error) {
		for i := 0; i <= limit && err == nil; i++ {
			_, err = s.Post(tx, "n", i)
		}
		return err
	}))
	first, err := s.items("n", 0)
	must(t, err)
	next, err := s.items("n", first[len(first)-1].Seq)
	must(t, err)
	if len(first) != limit || len(next) != 1 {
		t.Errorf("the packets have %d and %d items", len(first), len(next))
	}
	if at, over := taken(t, 0, first), taken(t, 0, append(first, next...)); at != limit || over != 0 {
		t.Errorf("%d items are taken of a full packet, and %d of one with more", at, over)
	}
}

func TestANodeThatAcknowledgesNothingIsNotHeard(t *testing.T) {
	for backlog, want := range map[int64]int{999_999: 1, 1_000_000: 0} {
		if got := taken(t, backlog, []item{{Seq: 1}}); got != want {
			t.Errorf("with %d unacknowledged, %d items are taken", backlog, got)
		}
	}
}
