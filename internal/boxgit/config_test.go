package boxgit

import (
	"bufio"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/need"
)

func asGitReads(t *testing.T, text string) (c config) {
	cmd := exec.CommandContext(t.Context(), need.Program(t, "git"), "config", "--file", "-", "--list", "-z")
	cmd.Stdin = strings.NewReader(text)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git cannot read %q: %v", text, err)
	}
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		key, value, valued := strings.Cut(entry, "\n")
		if !valued {
			value = "true"
		}
		c = append(c, setting{key, value})
	}
	return c
}

func TestConfigIsReadAsGitReadsIt(t *testing.T) {
	const text = "\ufeff# note\n[User] Name = Ada  King ; note\r\n\temail=\" a#b \"c\\\n d  \n[core]\nbare\n[remote \"A.b\\\"\"]\nurl = x\\ty\\\\\n[Old.Style]\nempty ="
	if got, want := parseConfig(text), asGitReads(t, text); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoValueEscapesItsSetting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) string {
		b := make([]byte, random.IntN(12))
		for i := range b {
			b[i] = letters[random.IntN(len(letters))]
		}
		return string(b)
	}
	const letters = "ab. \t\"\\#;[]=\xff"
	var c config
	for range 500 {
		c = append(c, setting{"remote." + word(letters) + ".url", word(letters + "\n")})
		parseConfig(word(letters + "\n")) // it ends, whatever it is given
	}
	if text := c.String(); !slices.Equal(asGitReads(t, text), c) || !slices.Equal(parseConfig(text), c) {
		t.Errorf("these settings do not come back as they were:\n%s", text)
	}
}

func TestURLsLoseTheirCredentials(t *testing.T) {
	for url, want := range map[string]string{
		"https://token@example.com/a@b":       "https://example.com/a@b",
		"https://ada:p@ss@example.com/a?k=v":  "https://example.com/a",
		"ssh://git@example.com/a":             "ssh://git@example.com/a",
		"ssh://git:secret@example.com/a":      "ssh://example.com/a",
		"git@example.com:a":                   "git@example.com:a",
		"helper::https://token@example.com/a": "helper::https://example.com/a",
	} {
		if got := anonymous(url); got != want {
			t.Errorf("%s became %s, want %s", url, got, want)
		}
	}
}

func TestBundleHeader(t *testing.T) {
	id, other := strings.Repeat("a", 40), strings.Repeat("b", 40)
	for header, want := range map[string]string{
		"# v2 git bundle\n-" + other + " " + strings.Repeat("long ", 2000) + "\n" + id + " HEAD\n" + other + " refs/tags/v1\n\n": id,
		"# v2 git bundle\n" + other + " refs/tags/v1\n\n":                                                                        "",
		"# v2 git bundle\n--all HEAD\n\n":                                                                                        "",
		"# v2 git bundle\n" + id + " HEAD\n":                                                                                     "",
		id + " HEAD\n\n":                                                                                                         "",
	} {
		if got, err := readHeader(bufio.NewReader(strings.NewReader(header)), "HEAD"); got != want || (err == nil) != (want != "") {
			t.Errorf("%.80q gave %q and %v, want %q", header, got, err, want)
		}
	}
}
