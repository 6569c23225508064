package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/daemon"
	"github.com/berth/berth/internal/need"
)

// A fixture is a txtar of a user's folder as testdata/story.sh left it. Its last
// entries, whose names are prompt and a command, hold what that release showed.
const prompt = "$ "

func fixturePath(format int) string { return fmt.Sprintf("testdata/format-%d.txtar", format) }

// TestFixtures opens the home of each format with today's binary.
func TestFixtures(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/format-*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			need.Program(t, "git")
			b := newUser(t, berthtest.Binary(t))
			archive, err := txtar.ParseFile(path)
			check(t, err)
			move := relocation(fixtureHome, b.Dir, fixtureTime, time.Now())
			first := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, prompt) })
			unpack(t, b, archive.Files[:first], move)
			for _, view := range archive.Files[first:] {
				if diff := differs(move(decode(t, view.Data)), shell(t, b, strings.TrimPrefix(view.Name, prompt))); diff != "" {
					t.Errorf("%s\n%s", view.Name, diff)
				}
			}

			fresh := newUser(t, berthtest.Binary(t))
			fresh.Run("ls")
			const tables = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name"
			if got, want := query(t, b, tables), query(t, fresh, tables); !slices.Equal(got, want) {
				t.Errorf("a migrated database has\n%q\nwhere a new one has\n%q", without(got, want), without(want, got))
			}
		})
	}
}

// TestEveryFormatHasFixture writes a missing one under -update. It never replaces one.
func TestEveryFormatHasFixture(t *testing.T) {
	if *update {
		writeFixture(t)
	}
	wanted := map[int]string{}
	format := 0
	for _, schema := range daemon.Schemas() {
		format += len(schema.Steps)
	}
	wanted[format] = ""
	for _, r := range releases {
		wanted[r.format] = " -from " + r.String()
	}
	for format, source := range wanted {
		if _, err := os.Stat(fixturePath(format)); err != nil {
			t.Errorf("format %d has no fixture; write it with\n\tgo test ./e2e/compat -run TestEveryFormat -update%s", format, source)
		}
	}
}

// tellStory has a user fill a home, and returns the commands that show it.
func tellStory(t *testing.T) (*berthtest.Berth, []string) {
	need.Program(t, "git")
	b := newUser(t, subject(t))
	story, err := os.ReadFile("testdata/story.sh")
	check(t, err)
	return b, lines(shell(t, b, string(story)))
}

func writeFixture(t *testing.T) {
	b, views := tellStory(t)
	var format int
	_, err := fmt.Sscan(query(t, b, "PRAGMA user_version")[0], &format)
	check(t, err)
	if _, err := os.Stat(fixturePath(format)); err == nil {
		return
	}
	move := relocation(b.Dir, fixtureHome, time.Now(), fixtureTime)
	archive := txtar.Archive{
		Comment: fmt.Appendf(nil, "A home in format %d, and what its berth showed of it. story.sh made it. Never edit it.\n", format),
		Files:   pack(t, b, move),
	}
	for _, view := range views {
		archive.Files = append(archive.Files, txtar.File{Name: prompt + view, Data: encode(move(shell(t, b, view)))})
	}
	check(t, os.WriteFile(fixturePath(format), txtar.Format(&archive), 0o644))
}

// differs says how output has changed, or returns "". JSON objects may have gained fields.
func differs(was, now string) string {
	if old, ok := jsonValues(was); ok {
		if values, ok := jsonValues(now); ok {
			return lost("", old, values)
		}
	}
	if was == now {
		return ""
	}
	return fmt.Sprintf("it is %q, and was %q", now, was)
}

func jsonValues(text string) (values []any, ok bool) {
	stream := json.NewDecoder(strings.NewReader(text))
	stream.UseNumber()
	for stream.More() {
		var v any
		if stream.Decode(&v) != nil {
			return nil, false
		}
		values = append(values, v)
	}
	return values, true
}

func lost(path string, was, now any) (diff string) {
	switch was := was.(type) {
	case map[string]any:
		if now, ok := now.(map[string]any); ok {
			for key, old := range was {
				if value, ok := now[key]; ok {
					diff += lost(path+"."+key, old, value)
				} else {
					diff += path + "." + key + " is gone\n"
				}
			}
			return diff
		}
	case []any:
		if now, ok := now.([]any); ok && len(now) == len(was) {
			for i := range was {
				diff += lost(fmt.Sprintf("%s[%d]", path, i), was[i], now[i])
			}
			return diff
		}
	}
	if reflect.DeepEqual(was, now) {
		return ""
	}
	return fmt.Sprintf("%s is %v, and was %v\n", path, now, was)
}

func TestOnlyNewFieldsAreNoDifference(t *testing.T) {
	const was = `{"a": [{"b": null}], "c": 1}`
	for now, same := range map[string]bool{
		`{"a": [{"b": null, "new": 1}], "c": 1, "new": 2}`: true,
		`{"a": [{}], "c": 1}`:                              false,
		`{"a": [{"b": null}, {}], "c": 1}`:                 false,
		`{"a": [{"b": null}], "c": "1"}`:                   false,
		was + was:                                          false,
		"":                                                 false,
		"text":                                             false,
	} {
		if diff := differs(was, now); (diff == "") != same {
			t.Errorf("%s: %q", now, diff)
		}
	}
}
