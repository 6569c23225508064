package mail

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	// scanRows is how many messages the search for chains reads at once.
	scanRows = 500
	// maxBrief is the length of a message's text in an overview.
	maxBrief = 200
)

func onlyOwner(ctx context.Context) error {
	if callerOf(ctx) != api.Owner {
		return wire.Errorf(api.CodeForbidden, "only the owner has an overview of mail; berth mail ls lists your own")
	}
	return nil
}

func (m *message) brief() api.Message {
	v := m.view()
	v.Subject, v.Text, v.References, v.Paths = excerpt(v.Subject, maxSubject), excerpt(v.Text, maxBrief), []api.Reference{}, []string{}
	return v
}

// unreadByOwner is the messages that the owner's inbox would give, in SQL.
const unreadByOwner = "INDEXED BY mail_open WHERE done = 0 AND status = 'pending' AND recipient = '" + api.Owner + "' AND " + unparked

func (s *Service) unread(ctx context.Context, p api.UnreadParams) (api.Unread, error) {
	if err := onlyOwner(ctx); err != nil {
		return api.Unread{}, err
	}
	v := s.view()
	count := v.number("SELECT count(*) FROM (SELECT 1 FROM mail "+unreadByOwner+" LIMIT ?+0)", api.MaxUnreadCount)
	unread := api.Unread{Count: int(count), Messages: []api.Message{}}
	for _, m := range v.load(unreadByOwner+" ORDER BY seq DESC LIMIT ?+0", p.Limit) {
		unread.Messages = append(unread.Messages, m.brief())
	}
	return unread, v.err
}

// chains walks the messages from the newest down, and lists a chain where it first meets it.
// So a send pays for no index of chains.
func (s *Service) chains(ctx context.Context, p api.ChainsParams) (api.ChainPage, error) {
	page, v := api.ChainPage{Chains: []api.ChainSummary{}}, s.view()
	if err := onlyOwner(ctx); err != nil {
		return page, err
	}
	f, err := s.filter(ctx, v, api.MailListParams{Session: p.Session})
	if err != nil {
		return page, err
	}
	start, err := parseCursor(p.Cursor)
	if err != nil {
		return page, err
	}
	below, seen := start, map[int64]bool{}
	for range api.MaxChainScan / scanRows {
		query, args := f.query(below, scanRows)
		rows, err := store.All(v.q, func(scan store.Scan) (m struct{ seq, root int64 }, err error) {
			err = scan(&m.seq, &m.root)
			return m, err
		}, "SELECT seq, root FROM mail WHERE seq IN ("+query+") ORDER BY seq DESC LIMIT ?8+0", args...)
		for _, m := range rows {
			if !seen[m.root] && !v.listedBefore(m.root, start, f.party) {
				if len(page.Chains) == cmp.Or(p.Limit, usualPage) {
					page.NextCursor = strconv.FormatInt(below, 10)
					return page, v.err
				} else if summary, ok := v.summarize(m.root); ok {
					page.Chains = append(page.Chains, summary)
				}
			}
			seen[m.root], below = true, m.seq
		}
		if len(rows) < scanRows {
			return page, cmp.Or(err, v.err)
		}
	}
	page.NextCursor = strconv.FormatInt(below, 10)
	return page, v.err
}

// listedBefore reports whether a chain has a message of a party's on the pages before a cursor.
func (v *view) listedBefore(root, cursor int64, party string) bool {
	return cursor != never && v.number(`SELECT 1 FROM mail INDEXED BY mail_by_root
		WHERE root != seq AND root = ? AND seq >= ? AND ? IN ('', sender, recipient) LIMIT 1`, root, cursor, party) == 1
}

// summarize describes a chain, unless that has just been removed.
func (v *view) summarize(root int64) (summary api.ChainSummary, ok bool) {
	first := v.get(root)
	if first == nil || v.err != nil {
		return summary, false
	}
	var members []*message // without their content
	members, v.err = store.All(v.q, func(scan store.Scan) (*message, error) {
		m := new(message)
		return m, scan(&m.seq, &m.from.id, &m.from.name, &m.to.id, &m.to.name, &m.status, &m.replyStatus)
	}, `SELECT seq, sender, sender_name, recipient, recipient_name, status, reply_status
		FROM mail INDEXED BY mail_by_root WHERE root != seq AND root = ? ORDER BY seq DESC LIMIT ?+0`, root, api.MaxChainDigest)
	if summary.More = len(members) == api.MaxChainDigest; !summary.More {
		members = append(members, first)
	}
	last := v.get(members[0].seq)
	if last == nil {
		return summary, false
	}
	summary.Chain, summary.Subject, summary.Last, summary.Messages = v.chain(first).Chain, first.brief().Subject, last.brief(), len(members)
	for _, m := range slices.Backward(members) {
		for _, p := range []party{m.from, m.to} {
			if p != postmaster && !slices.Contains(summary.Parties, p.name) {
				summary.Parties = append(summary.Parties, p.name)
			}
		}
		if m.to == owner && m.status == api.MailPending && (summary.State != api.ChainPaused || m.from == postmaster) {
			summary.Unread++
		}
		if m.status == api.MailUnknown {
			summary.Unknown++
		}
		if m.replyStatus == api.ReplyWaiting {
			summary.Waiting++
		}
	}
	return summary, true
}
