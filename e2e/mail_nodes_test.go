package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// answerer is a session that replies to each request with its text after "re ".
const answerer = `while :; do m=$(berth inbox --wait --limit 1 --json) || continue
	berth reply "$(echo "$m" | cut -d'"' -f4)" "re $(echo "$m" | sed 's/.*"text":"\([^"]*\)".*/\1/')"; done`

// inTransit waits until b has a message with a text in its outbox, and returns it.
func inTransit(t *testing.T, b *berthtest.Berth, text string) (found api.Message) {
	t.Helper()
	berthtest.Eventually(t, text+" to be in the outbox", func() bool {
		for _, m := range berthtest.JSON[[]api.Message](b, "mail", "ls") {
			if m.Text == text {
				found = m
			}
		}
		return found.InTransit
	})
	return found
}

// askWhileAway has api on laptop ask review@big, and checks that it gets one answer once mend has been called.
func askWhileAway(t *testing.T, laptop, big *berthtest.Berth, mend func()) {
	t.Helper()
	laptop.Run("run", "-d", "--name", "api", "--", "sh", "-c", `berth ask review@big safe && echo asked && exec cat`)
	request := inTransit(t, laptop, "safe")
	mend()
	laptop.Run("wait", "api", "--for", "asked", "--from", "0")
	sshSays(t, laptop.Run("screen", "api"), "re safe")
	for b, other := range map[*berthtest.Berth]string{laptop: "review@big", big: "review"} {
		berthtest.Eventually(t, "one question and one answer, both received", func() bool {
			var seen []string
			for _, m := range berthtest.JSON[[]api.Message](b, "mail", "ls", "--session", other) {
				seen = append(seen, fmt.Sprint(m.Text, ", ", m.Receipt, ", ", m.ReplyStatus))
			}
			return slices.Equal(seen, []string{"re safe, received, none", "safe, received, answered"})
		})
	}
	sshSays(t, laptop.Run("mail", "ls", "--chain", request.ID), "review@big")
}

func TestMailCrossesAnSSHLinkBothWays(t *testing.T) {
	t.Parallel()
	laptop, big, cable, url := twoMachines(t)
	big.Run("run", "-d", "--name", "review", "--", "sh", "-c", answerer)
	big.Run("run", "-d", "--name", "other", "--", "cat")
	laptop.Run("host", "add", "big", url)
	cable.Cut()
	askWhileAway(t, laptop, big, func() {
		laptop.KillDaemon()
		big.KillDaemon()
		cable.Mend()
		laptop.Run("ls", "--fleet")
	})

	// The host writes to its guest under the name that it knows that by.
	from := berthtest.JSON[[]api.Message](big, "mail", "ls")[0].To
	_, guest := api.SplitNode(from)
	laptop.Run("run", "-d", "--name", "echo", "--", "sh", "-c", answerer)
	sshSays(t, big.Run("ask", "echo@"+guest, "back"), "re back")
	sshSays(t, big.Run("mail", "ls", "--session", "echo@"+guest), "re back", "answered")
	sshFails(t, big, 4, "it has no such session", "ask", "nobody@"+guest, "hello")
	sshFails(t, laptop, 1, "no node", "send", "review@nowhere", "hello")
	sshFails(t, laptop, 1, "node big has no session nobody", "send", "review@big,nobody@big", "hello")
	sshSays(t, laptop.Run("mail", "cancel", strings.TrimSpace(laptop.Run("send", "other@big", "never mind"))), "is cancelled")

	u := newToolUser(t, laptop, "model")
	listed := u.call("list", toolArgs{"query": "review"}).Sessions
	if len(listed) != 1 || listed[0].Title != "review@big" {
		t.Fatalf("the tool lists %+v", listed)
	}
	sent := u.call("send", toolArgs{"targets": []string{listed[0].SessionID}, "kind": "request", "text": "by tool"})
	sshSays(t, u.call("wait", toolArgs{"messageId": sent.Results[0].ID}).Messages[0].Text, "re by tool", "from review@big")
}

func TestMailGrantOfASandboxHoldsAcrossNodes(t *testing.T) {
	t.Parallel()
	laptop, big, _, url := twoMachines(t)
	big.Run("run", "-d", "--name", "review", "--", "sh", "-c", answerer)
	other := newPuppet(t, big, "other")
	laptop.Run("host", "add", "big", url)
	laptop.Run("run", "-d", "--name", "review", "--", "cat")
	in := newPuppet(t, laptop, "in", "--sandbox", "--mail-to", "review@big")

	sshSays(t, in.does("berth ask review@big granted"), "re granted")
	if seen := in.sees(); !slices.Equal(seen, []string{"in", "review@big"}) {
		t.Errorf("it sees %q", seen)
	}
	for _, target := range []string{"other@big", "nobody@big", "owner@big", "review", "review@nowhere", big.Show("other").ID + "@big"} {
		in.cannot("berth send "+target+" hello", "--mail-to")
	}
	in.cannot("berth screen review@big", "sandbox")

	// A request from one that it was not granted has one reply.
	_, guest := api.SplitNode(berthtest.JSON[[]api.Message](big, "mail", "ls")[0].To)
	other.does("berth send --request in@" + guest + " who")
	request := in.does(`berth inbox --wait --json | cut -d'"' -f4`)
	in.does("berth reply " + request + " me")
	in.cannot("berth reply "+request+" again", "has had its reply")
	sshSays(t, other.does("berth inbox --wait"), "a reply from in@"+guest)

	// The grant does not pass to a later holder of the name.
	big.Run("stop", "review")
	big.Run("run", "-d", "--name", "review", "--", "sh", "-c", answerer)
	laptop.Run("ls", "--fleet")
	in.cannot("berth send review@big hello", "--mail-to")
	laptop.Run("sandbox", "mail-to", "in", "review@big")
	sshSays(t, in.does("berth ask review@big anew"), "re anew")
	laptop.Run("sandbox", "mail-to", "in", "review@big", "--remove")
	in.cannot("berth send review@big hello", "--mail-to")
}
