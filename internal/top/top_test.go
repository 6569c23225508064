package top

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/api"
)

var sgr = regexp.MustCompile("\x1b\\[[0-9;]*m")

func TestEveryViewFitsItsWindowAndIsText(t *testing.T) {
	text := strings.Repeat("漢\x1b]0;x\a é\r\u009b", 9)
	m := &model{preview: preview{Preview: api.Preview{Title: text, Lines: []string{text, text}}}}
	m.list.set([]api.Session{{ID: "b", Name: "b"}, {
		ID: "a", Name: "a", Status: api.Running, Activity: api.Blocked, ActivityReason: text, Branch: text, Cwd: text,
		Question: &api.Question{Text: text, Choices: []api.Choice{{Label: text}}},
	}})
	for i, change := range []func(){
		func() {},
		func() { m.notice = notice{text: text} },
		func() { m.page, m.dialog = outputPage, &dialog{label: text, text: []rune(text), cursor: 70} },
		func() { m.page, m.dialog = helpPage, &dialog{label: text, yesOrNo: true} },
	} {
		change()
		for _, m.width = range []int{0, 1, 2, 3, 7, 29, 40, 73, 200} {
			for m.height = 1; m.height < 20; m.height++ {
				rows := strings.Split(sgr.ReplaceAllString(m.View().Content, ""), "\n")
				bad := func(row string) bool {
					return displaywidth.String(row) > m.width || strings.ContainsFunc(row, unicode.IsControl)
				}
				if len(rows) != m.height || slices.ContainsFunc(rows, bad) {
					t.Fatalf("view %d at %dx%d is %q", i, m.width, m.height, rows)
				}
			}
		}
	}
}

func TestWideCharactersKeepTheColumns(t *testing.T) {
	m := &model{width: 80, height: 24}
	for _, branch := range []string{"", "plain", "修正/漢字", "x" + strings.Repeat("漢", 40)} {
		m.list.set(append(m.list.all, api.Session{ID: branch, Name: "s", Branch: branch, Command: []string{"DETAIL"}}))
	}
	var starts []int
	for row := range strings.Lines(sgr.ReplaceAllString(m.View().Content, "")) {
		if before, _, found := strings.Cut(row, "DETAIL"); found {
			starts = append(starts, displaywidth.String(before))
		}
	}
	if len(starts) != 5 || slices.Min(starts) != slices.Max(starts) {
		t.Errorf("the last column starts at %v", starts)
	}
}
