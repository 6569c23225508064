package natslink

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
)

func TestDirectoryFitsAndKeepsTheLiveSessions(t *testing.T) {
	sessions := slices.Repeat([]api.Session{{Status: "exited", Cwd: strings.Repeat("x", 1000)}}, 3*api.MaxNodeSessions)
	sessions[0] = api.Session{Name: "oldest", Status: api.Running}
	sessions[len(sessions)-1].Name = "newest"
	for _, control := range []bool{false, true} {
		text := directory(sessions, control)
		var got []api.Session
		if err := json.Unmarshal(text, &got); err != nil || len(text) > maxValue || len(got) > api.MaxNodeSessions {
			t.Fatalf("%d sessions in %d bytes: %v", len(got), len(text), err)
		}
		if first, last := got[0].Name, got[len(got)-1].Name; first != "oldest" || last != "newest" {
			t.Errorf("the list runs from %q to %q", first, last)
		}
	}
}
