package fleet

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var big = api.Node{Name: "big", Via: api.ViaNATS, State: api.NodeOnline}

// withBig returns a service that has the node big, which answers each dial with the error "dialled".
func withBig(t *testing.T) *Service {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), events.Schema, Schema)
	if err != nil {
		t.Fatal(err)
	}
	s := New(db, events.New(db))
	s.Register(api.ViaNATS, func(context.Context, string) (*wire.Peer, error) { return nil, wire.Errorf("dialled", "dialled") })
	t.Cleanup(func() {
		s.Close()
		db.Close()
	})
	if err := s.Start(); err != nil {
		t.Fatal(err)
	} else if err := s.Update(big, nil); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOnlyTheOwnerIsRelayed(t *testing.T) {
	s, all := withBig(t), dispatch.Owner.May
	for want, callers := range map[string][]dispatch.Caller{
		"dialled": {dispatch.Owner, {ID: "a session", May: all}},
		api.CodeForbidden: {
			dispatch.Confined("a session", "a sandbox"),
			{ID: "a member", May: all, Member: &dispatch.Member{}},
			{ID: "a node", May: all, Node: "small"},
			{ID: "a plugin", May: func(p api.Permission) bool { return p != api.PermAdmin }},
		},
	} {
		for _, caller := range callers {
			for method, params := range map[string]string{
				"session.show": `{"session":"x@big"}`, "session.type": `{"session":"x\u0040big"}`,
				"session.run": `{"node":"big"}`, "session.previews": `{"sessions":[{"session":"x@big"}]}`,
			} {
				if _, _, err := s.route(t.Context(), caller, &wire.Request{Method: method, Params: []byte(params)}); wire.CodeOf(err) != want {
					t.Errorf("%s by %s: %v, want %s", method, caller.ID, err, want)
				}
			}
		}
	}
}

func TestAReportIsVetted(t *testing.T) {
	s := withBig(t)
	report := []api.Session{
		{ID: "1", Name: "short-id", Status: api.Running},
		{ID: uuid.NewString(), Name: "x@other", Status: api.Running},
		{ID: uuid.NewString(), Name: "good", Status: api.Running, Node: "other", Cwd: strings.Repeat("x", 1<<20)},
	}
	for range api.MaxNodeSessions {
		report = append(report, api.Session{ID: uuid.NewString(), Name: "old", Status: api.Exited})
	}
	for range 2 {
		if err := s.Update(big, report); err != nil {
			t.Fatal(err)
		}
	}
	got := s.List(api.NodeListParams{Sessions: true, All: true}).Sessions
	if first := got[0]; len(got) != api.MaxNodeSessions || first.Name != "good" || first.Node != "big" || len(first.Cwd) > 2000 {
		t.Errorf("kept %d sessions, the first being %.300v", len(got), first)
	}
	if end, _ := s.log.End(); end != 2 {
		t.Errorf("%d events, want one for the node and one for its sessions", end)
	}
}
