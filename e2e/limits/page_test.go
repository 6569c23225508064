package limits

// Reading the page, and holding it against the probes and the lists.

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

type row struct{ limit string }

// page returns the rows by their first cells, without backticks.
func page(t *testing.T) map[string]row {
	text, err := os.ReadFile("../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]row{}
	for line := range strings.Lines(strings.ReplaceAll(string(text), "`", "")) {
		cells := strings.Split(line, "|")
		if !strings.HasPrefix(line, "|") || cells[2] == " limit " || cells[2] == " --- " {
			continue
		}
		what := strings.TrimSpace(cells[1])
		if _, twice := rows[what]; twice || len(cells) != 5 {
			t.Fatalf("the row %q needs a name of its own, and three cells", what)
		}
		rows[what] = row{strings.TrimSpace(cells[2])}
	}
	return rows
}

// Sizes are in bytes, and times in milliseconds.
var units = map[string]int{"KiB": kib, "MiB": mib, "GiB": gib, "s": 1e3, "minute": 60e3, "hour": 3600e3, "day": 86400e3}

var quantity, aside = regexp.MustCompile(`\b(\d+(?:,\d{3})*)(?: (KiB|MiB|GiB|s|minute|hour|day)s?)?\b`), regexp.MustCompile(`\(.*?\)`)

// numbers returns those of the limit, but for any in parentheses.
func (r row) numbers() []int { return quantities(aside.ReplaceAllString(r.limit, "")) }

func quantities(text string) (all []int) {
	for _, found := range quantity.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(strings.ReplaceAll(found[1], ",", ""))
		all = append(all, n*max(units[found[2]], 1))
	}
	return all
}

func TestEveryRowIsAccountedFor(t *testing.T) {
	rows, claims, counts := page(t), map[string]int{}, map[string]int{}
	claim := func(kind, what string) {
		claims[what]++
		counts[kind]++
		if _, ok := rows[what]; !ok {
			t.Errorf("%q is %s, but is no row of docs/limits.md", what, kind)
		}
	}
	for kind, tables := range map[string]map[string]table{"quick": quickTables, "heavy": heavyTables, "slow": slowTables} {
		for _, probes := range tables {
			for what := range probes {
				claim(kind, what)
			}
		}
	}
	for file, whats := range inTypeScript {
		for _, what := range whats {
			claim("TypeScript", what)
			if !regexp.MustCompile(`['"]` + regexp.QuoteMeta(what) + `['"]`).Match(must(os.ReadFile("../../" + file))) {
				t.Errorf("%s does not read the row %q", file, what)
			}
		}
	}
	for what, test := range elsewhere {
		claim("elsewhere", what)
		if !strings.Contains(test.source(t), test.evidence) {
			t.Errorf("%s is said to try %q, but %s has no such test with %q", test.name, what, test.file, test.evidence)
		}
	}
	for _, whats := range untried {
		for _, what := range whats {
			claim("untried", what)
		}
	}
	for what := range rows {
		if claims[what] != 1 {
			t.Errorf("the row %q needs one probe, or one entry in elsewhere or untried; it has %d", what, claims[what])
		}
	}
	t.Log(len(rows), "rows:", counts)
}

// An otherTest is one outside this package. Its evidence is the text in it that tries the limit.
type otherTest struct{ file, name, evidence string }

// source returns the text of the test, in Go or TypeScript, or "" if there is none.
func (o otherTest) source(t *testing.T) string {
	text, err := os.ReadFile("../../" + o.file)
	if err != nil {
		t.Error(err)
	}
	name := regexp.QuoteMeta(o.name)
	return string(regexp.MustCompile(`(?ms)^func ` + name + `\(.*?^}$|(?:test|\]\))\('` + name + `'.*?^ {0,2}}\);\n(?:\n|\z|})`).Find(text))
}
