package clip

import (
	"io"
	"testing"
)

func TestTextIsCutBetweenCharacters(t *testing.T) {
	for _, c := range []struct{ have, want string }{
		{Text("a漢b", 3), "a"}, {Text("a漢b", 4), "a漢"}, {Text("a\xffb", 9), "ab"},
		{Marked("a漢漢", 7), "a漢漢"}, {Marked("a漢漢b", 7), "a漢…"}, {Marked("a漢漢", 6), "a…"},
		{string(WholeCharacters([]byte("a漢")[:3])), "a"}, {string(WholeCharacters([]byte("漢\xff"))), "漢\xff"},
	} {
		if c.have != c.want {
			t.Errorf("got %q, want %q", c.have, c.want)
		}
	}
}

func TestWritersKeepTheirEnd(t *testing.T) {
	head, tail := &Head{Limit: 4}, &Tail{Limit: 4}
	for i, text := range []string{"ab", "cd", "efg"} {
		if _, err := io.WriteString(io.MultiWriter(head, tail), text); err != nil || head.Cut != (i == 2) {
			t.Fatalf("after %q, the error is %v and Cut is %v", text, err, head.Cut)
		}
	}
	if string(head.Kept) != "abcd" || string(tail.Kept) != "defg" {
		t.Errorf("kept %q and %q", head.Kept, tail.Kept)
	}
}
