package e2e

// Keys and echoes take a shorter way than pastes and floods, until something is full.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func TestKeysThatFillTheTerminalArriveOnce(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `stty raw -echo; mkfifo go; echo ready; read line <go; exec cat >input`)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	peer := dialPeer(t.Context(), t, b)

	// The second viewer takes over from the first, and sends what the holder has not taken.
	keys := linesCounting(1, 20_000) + "."
	for _, again := range []bool{false, true} {
		input, err := peer.Open(nil)
		must(err)
		var at api.Attachment
		p := api.AttachParams{Session: "s", Input: new(input.ID()), Resume: &api.Resume{Key: strings.Repeat("k", 26), Again: again}}
		must(peer.Call(t.Context(), api.SessionAttach.Name, p, &at))
		if again && (*at.Typed == 0 || int(*at.Typed) == len(keys)) {
			t.Fatalf("the holder has taken %d bytes of %d, want a part", *at.Typed, len(keys))
		}
		for piece := range slices.Chunk([]byte(keys[*at.Typed:]), 999) {
			_, err := input.Write(piece)
			must(err)
			must(peer.Call(t.Context(), api.SessionScreen.Name, api.ScreenParams{Session: "s"}, nil)) // so that each goes alone
		}
	}
	must(os.WriteFile(filepath.Join(b.Dir, "go"), []byte("\n"), 0o600))
	if got := recorded(t, b, "."); got != keys {
		t.Errorf("the program got %d bytes that are not the %d typed", len(got), len(keys))
	}
}

func TestEchoesThatFillTheTerminalArriveOnce(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `stty raw -echo; printf ready; exec tee input`)
	u := attachReady(b, berthtest.Window{})
	resume := u.Stall()
	text := linesCounting(1, 16_000) + "." // more than a terminal holds, and less than a viewer may fall behind
	for piece := range slices.Chunk([]byte(text), 999) {
		u.Type(string(piece))
		recorded(t, b, string(piece)) // so that each echo goes alone
	}
	resume()
	berthtest.Eventually(t, "the last echo", func() bool { return strings.HasSuffix(u.Received(), ".") })
	if !strings.HasSuffix(u.Received(), text) {
		t.Error("the terminal did not get each echo once, in order")
	}
}
