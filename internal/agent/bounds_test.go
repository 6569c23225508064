package agent

import (
	"strings"
	"testing"

	"github.com/berth/berth/api"
)

func TestNestedSettingsDoNotSwell(t *testing.T) {
	g := guest{private: true, folders: []string{"/workspace"}}
	nested := `{"a":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + "}"
	if n := len(claudeState(g, "", []byte(nested))); n < len(nested) || n > 2*len(nested) {
		t.Errorf("%d bytes of JSON became %d", len(nested), n)
	}
	for name, edited := range map[string]bool{"short": true, strings.Repeat("long", 5000): false} {
		tables := name + " = [" + strings.Repeat("{a=1},", 2000) + "]"
		if got := codexConfig(g, "", []byte(tables)); (got != nil) != edited {
			t.Errorf("%d bytes of TOML became %d", len(tables), len(got))
		}
	}
}

func TestReportListsAreBounded(t *testing.T) {
	for n, fits := range map[int]bool{maxReported: true, maxReported + 1: false} {
		for _, r := range []api.Report{{Said: make([]api.Entry, n)}, {Received: make([]string, n)}} {
			if err := bound(&r); (err == nil) != fits {
				t.Errorf("a list of %d: %v", n, err)
			}
		}
	}
}
