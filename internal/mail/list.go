package mail

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const usualPage = 50

func noMessage(ref string) error {
	return wire.Errorf(api.CodeNotFound, "there is no message %.80q; berth mail ls lists them", ref)
}

// visible returns a message that the caller may see: its own, or for the owner any.
func (v *view) visible(caller, ref string) (*message, error) {
	if m := v.find(ref); m != nil && (caller == api.Owner || m.involves(caller)) {
		return m, nil
	}
	return nil, cmp.Or(v.err, noMessage(ref))
}

func (s *Service) show(ctx context.Context, p api.MessageRef) (api.Letter, error) {
	m, err := s.view().visible(callerOf(ctx), p.MessageID)
	if err != nil {
		return api.Letter{}, err
	}
	return m.letter(), nil
}

// A filter is what a list asks for. A zero field matches all.
type filter struct {
	caller, party, status, parent string
	seq, root                     int64
	inbound                       bool // party is the recipient
}

// matches is a filter in SQL, for the arguments that filter.query gives.
const matches = `?1 IN ('', sender, recipient) AND ?2 IN ('', sender, recipient) AND ?3 IN ('', status)
	AND ?4 IN ('', parent) AND ?5 IN (0, seq) AND ?6 IN (0, root) AND seq < ?7`

// query selects the numbers of the newest matches below a number: up to limit
// from each index range that it reads, or with -1 all.
func (f filter) query(below int64, limit int) (string, []any) {
	ranges := []string{"NOT INDEXED WHERE true"}
	switch {
	case f.seq != 0:
		ranges = []string{"WHERE seq = ?5"}
	case f.parent != "":
		ranges = []string{"INDEXED BY mail_by_parent WHERE parent != '' AND parent = ?4"}
	case f.root != 0:
		ranges = []string{"WHERE seq = ?6", "INDEXED BY mail_by_root WHERE root != seq AND root = ?6"}
	case f.status != "" && f.status != api.MailAccepted:
		ranges = []string{"INDEXED BY mail_by_status WHERE status != 'accepted' AND status = ?3"}
	case f.inbound:
		ranges = []string{"INDEXED BY mail_by_recipient WHERE recipient = ?2"}
	case f.party != "":
		ranges = []string{"INDEXED BY mail_by_sender WHERE sender = ?2", "INDEXED BY mail_by_recipient WHERE recipient = ?2"}
	}
	for i, r := range ranges {
		if f.inbound {
			r += " AND recipient = ?2"
		}
		ranges[i] = "SELECT seq FROM (SELECT seq FROM mail " + r + " AND " + matches + " ORDER BY seq DESC LIMIT ?8+0)"
	}
	return strings.Join(ranges, " UNION ALL "), []any{f.caller, f.party, f.status, f.parent, f.seq, f.root, below, limit}
}

func (s *Service) filter(ctx context.Context, v *view, p api.MailListParams) (f filter, err error) {
	caller := callerOf(ctx)
	p.Session = s.here(p.Session)
	if f.status, f.party = p.Status, p.Session; p.Session != "" && p.Session != api.Owner {
		ids, err := s.granted(ctx, []string{p.Session})
		if err != nil {
			return f, err
		}
		var session api.Session
		if nodeOf(ids[0]) != "" {
			session.ID = s.knownAs(v, ids[0])
		} else if session, err = s.sessions.Show(ctx, api.Target{Session: ids[0]}); err != nil {
			return f, err
		}
		f.party = session.ID
	}
	if caller != api.Owner {
		f.caller, f.party = caller, cmp.Or(f.party, caller)
	}
	if f.inbound = p.Inbound; f.inbound {
		f.party = cmp.Or(f.party, caller)
	}
	if p.MessageID != "" {
		m, err := v.visible(caller, p.MessageID)
		if err != nil {
			return f, err
		}
		f.seq = m.seq
	}
	if p.ParentID != "" {
		m, err := v.visible(caller, p.ParentID)
		if err != nil {
			return f, err
		}
		f.parent = m.id
	}
	if p.ChainID != "" {
		var ch chain
		ch, err = v.findChain(p.ChainID)
		f.root, err = ch.root, cmp.Or(err, s.checkChain(ctx, p.ChainID))
	}
	return f, err
}

func (s *Service) list(ctx context.Context, p api.MailListParams) (api.MessagePage, error) {
	page, v := api.MessagePage{Messages: []api.Message{}, Chains: []api.Chain{}}, s.view()
	f, err := s.filter(ctx, v, p)
	if err != nil {
		return page, err
	}
	below, err := parseCursor(p.Cursor)
	if err != nil {
		return page, err
	}
	limit := cmp.Or(p.Limit, usualPage)
	query, args := f.query(below, limit+1)
	size, seen := 0, map[int64]bool{}
	for _, m := range v.load("WHERE seq IN ("+query+") ORDER BY seq DESC LIMIT ?8+0", args...) {
		if len(page.Messages) == limit || size > maxPageBytes {
			page.NextCursor = strconv.FormatInt(below, 10)
			break
		}
		page.Messages, below, size = append(page.Messages, m.view()), m.seq, size+len(m.content)
		if !seen[m.root] {
			seen[m.root], page.Chains = true, append(page.Chains, v.chain(m).Chain)
		}
	}
	if p.Count {
		query, args = f.query(never, -1)
		page.Total = int(v.number("SELECT count(*) FROM ("+query+")", args...))
	}
	return page, v.err
}

// parseCursor returns the number below which a page starts.
func parseCursor(cursor string) (int64, error) {
	if cursor == "" {
		return never, nil
	}
	below, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || below < 1 {
		return 0, badCursor(cursor)
	}
	return below, nil
}

func badCursor(cursor string) error {
	return wire.Errorf(wire.CodeInvalidArgument, "%.80q is not a cursor; give a page's nextCursor", cursor)
}
