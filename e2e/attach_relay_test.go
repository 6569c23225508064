package e2e

import (
	"bytes"
	"errors"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// The console attaches anew to change its size or skip a flood, at any moment of the user's typing.
func TestRelayDeliversInputOfViewerThatLeft(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "-d", "--name", "s", "--", "sh", "-c", "stty raw -echo; echo ready; head -c 200000 | wc -c; exec cat")
	b.Run("wait", "s", "--for", "ready")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	peer := dialPeer(t.Context(), t, b)
	for range 20 {
		input, err := peer.Open(nil)
		must(err)
		var at api.Attachment
		must(peer.Call(t.Context(), api.SessionAttach.Name, api.AttachParams{Session: "s", Input: new(input.ID())}, &at))
		must(peer.Inbound(at.Stdout.Stream).Close())
		_, err = input.Write(bytes.Repeat([]byte("x"), 10_000))
		must(errors.Join(err, input.Close()))
	}
	b.Run("wait", "s", "--from", "0", "--for", "200000")
}
