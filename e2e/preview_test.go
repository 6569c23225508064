package e2e

import (
	"encoding/json"
	"slices"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func TestPreviews(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	startScript(b, `printf '\033]2;the title\aone\n\n\033[31mtwo\033[m\n\nready'; cat`)
	b.Run("run", "--name", "piped", "--", "sh", "-c", `seq 9; printf '10%%\r\033[1m100%%\n' >&2`)
	b.Run("run", "-d", "--name", "ended", "--", "echo", "last words")
	b.Run("wait", "ended")
	b.Run("run", "-d", "--name", "quiet", "--pipe", "--", "sh", "-c", `read word; echo "$word" >&2; cat`)

	p := api.PreviewsParams{Lines: 3}
	for _, name := range []string{"s", "piped", "ended", "quiet", "missing"} {
		p.Sessions = append(p.Sessions, api.PreviewTarget{Session: name})
	}
	// expect calls the method, does something meanwhile, and notes what it has seen.
	expect := func(meanwhile func(), want map[string][]string) []api.Preview {
		t.Helper()
		params, _ := json.Marshal(p)
		output := make(chan []byte, 1)
		cmd := b.Command("call", api.SessionPreviews.Name, string(params))
		go func() {
			out, _ := cmd.CombinedOutput()
			output <- out
		}()
		meanwhile()
		var got []api.Preview
		if out := <-output; json.Unmarshal(out, &got) != nil || len(got) != len(want) {
			t.Fatalf("got %s, want %q", out, want)
		}
		for _, one := range got {
			if lines, wanted := want[one.Session]; !wanted || !slices.Equal(one.Lines, lines) {
				t.Fatalf("got %+v, want %q", one, want)
			}
			p.Sessions[slices.IndexFunc(p.Sessions, func(t api.PreviewTarget) bool { return t.Session == one.Session })].Seen = &one.Offset
		}
		return got
	}
	all := map[string][]string{"s": {"one", "two", "ready"}, "piped": {"8", "9", "100%"}, "ended": {"last words"}, "quiet": {}}
	if title := expect(func() {}, all)[0].Title; title != "the title" {
		t.Errorf("the title is %q", title)
	}
	signalHolder(t, b, syscall.SIGSTOP)
	expect(func() {}, all)

	p.Wait, p.Sessions = true, p.Sessions[:4]
	expect(func() { b.Run("type", "quiet", "hello\n") }, map[string][]string{"quiet": {"hello"}})
	expect(func() { b.Run("restart", "ended") }, map[string][]string{"ended": {"last words"}})
}
