package mail_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func (c conn) follow(parent, text string, to ...string) {
	c.t.Helper()
	call(c, api.MailSend, api.SendParams{Targets: to, ParentMessageID: parent, Content: api.Content{Text: text}})
}

// subjects reads every page of chains.
func (r *rig) subjects(p api.ChainsParams) (subjects []string, pages int) {
	for pages == 0 || p.Cursor != "" {
		page := call(r.as(api.Owner), api.MailChains, p)
		for _, chain := range page.Chains {
			subjects = append(subjects, chain.Subject)
		}
		p.Cursor, pages = page.NextCursor, pages+1
	}
	return subjects, pages
}

func TestChainsComeOnceEachByTheirNewestMessage(t *testing.T) {
	r := newRig(t, "a", "b", "c")
	a, b := r.as("a"), r.as("b")
	first := a.send(api.Request, "b", "first")
	a.send(api.Notification, "c", "second")
	b.send(api.Notification, "c", "third")
	b.ack(b.read()...)
	b.follow(first, strings.Repeat("long ", 1000), api.Owner)

	for session, want := range map[string][]string{"": {"first", "third", "second"}, "a": {"second", "first"}, api.Owner: {"first"}} {
		for _, limit := range []int{0, 1, 2} {
			if got, _ := r.subjects(api.ChainsParams{Session: session, Limit: limit}); !slices.Equal(got, want) {
				t.Errorf("%q, in pages of %d, has %q", session, limit, got)
			}
		}
	}
	got := call(r.as(api.Owner), api.MailChains, api.ChainsParams{}).Chains[0]
	if !slices.Equal(got.Parties, []string{"a", "b", api.Owner}) || got.Messages != 2 || got.Unread != 1 || got.Waiting != 1 ||
		got.Last.From != "b" || len(got.Last.Text) > 210 {
		t.Errorf("the summary is %+v", got)
	}
}

func TestALongChainBoundsAPagesWorkAndHidesNoOther(t *testing.T) {
	var crowd []string
	for i := range api.MaxTargets - 1 {
		crowd = append(crowd, fmt.Sprint("s", i))
	}
	r := newRig(t, append(crowd, "a")...)
	a, owner := r.as("a"), r.as(api.Owner)
	a.send(api.Notification, "s0", "old")
	root := owner.send(api.Notification, "a", "long")
	a.ack(a.read()...)
	for range api.MaxChainScan/len(crowd) + 1 {
		a.follow(root, "more", crowd...)
	}
	if got, pages := r.subjects(api.ChainsParams{}); !slices.Equal(got, []string{"long", "old"}) || pages != 2 {
		t.Errorf("%d pages have %q", pages, got)
	}
	if got := call(owner, api.MailChains, api.ChainsParams{}).Chains[0]; got.Messages != api.MaxChainDigest || !got.More {
		t.Errorf("the summary is %+v", got)
	}
}

func TestTheOwnerCountsWhatItsInboxWouldGive(t *testing.T) {
	r := newRig(t, "a")
	a, owner := r.as("a"), r.as(api.Owner)
	older, parked, newer := a.send(api.Request, api.Owner, "1"), a.send(api.Request, api.Owner, "2"), a.send(api.Request, api.Owner, "3")
	owner.send(api.Notification, "a", "outbound")
	call(owner, api.MailControl, api.ControlParams{Action: "pause", ID: parked})

	if got := call(owner, api.MailUnread, api.UnreadParams{Limit: 1}); got.Count != 2 || len(got.Messages) != 1 || got.Messages[0].ID != newer {
		t.Errorf("unread is %+v", got)
	}
	if got := owner.read(); !slices.Equal(got, []string{older, newer}) {
		t.Errorf("the inbox has %q", got)
	}
	for caller, want := range map[string]int{api.Owner: 3, "a": 1} {
		if got := call(r.as(caller), api.MailList, api.MailListParams{Inbound: true, Count: true}); got.Total != want || len(got.Messages) != want {
			t.Errorf("%s has the inbound mail %+v", caller, got)
		}
	}
}

func TestASessionHasNoOverview(t *testing.T) {
	a := newRig(t, "a").as("a")
	_, chains := try(a, api.MailChains, api.ChainsParams{})
	_, unread := try(a, api.MailUnread, api.UnreadParams{})
	for _, err := range []error{chains, unread} {
		if e, ok := errors.AsType[*wire.Error](err); !ok || e.Code != api.CodeForbidden {
			t.Errorf("got %v", err)
		}
	}
}
