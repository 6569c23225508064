package mail

import (
	"cmp"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A chain is a first message, which is its root, and all that followed from it.
type chain struct {
	api.Chain
	root     int64
	beginner string // the id of its RootOwner
	base     int    // the hop from which the limit counts
}

// chain returns the chain that m is in.
func (v *view) chain(m *message) (ch chain) {
	if v.err == nil {
		ch, _, v.err = store.One(v.q, func(scan store.Scan) (ch chain, err error) {
			err = scan(&ch.beginner, &ch.RootOwner, &ch.State, &ch.StoppedBy, &ch.Revision, &ch.base)
			return ch, err
		}, `SELECT sender, sender_name, coalesce(state, 'open'), coalesce(stopped_by, ''), coalesce(c.revision, 1), coalesce(base, 0)
			FROM mail LEFT JOIN mail_chains c ON c.root = seq WHERE seq = ?`, m.root)
	}
	ch.ID, ch.root = m.chain, m.root
	return ch
}

// findChain returns the chain with an id, or that of a message.
func (v *view) findChain(ref string) (chain, error) {
	if m := v.find(strings.TrimPrefix(ref, chainPrefix)); m != nil {
		return v.chain(m), v.err
	}
	return chain{}, cmp.Or(v.err, noChain(ref))
}

func noChain(ref string) error {
	return wire.Errorf(api.CodeChainMissing, "there is no chain %.80q; berth mail ls lists them", ref)
}

// members returns a chain's messages that meet a condition, oldest first.
func (v *view) members(root int64, condition string) []*message {
	return append(v.load("WHERE seq = ? AND "+condition, root),
		v.load("INDEXED BY mail_by_root WHERE root != seq AND root = ? AND "+condition+" ORDER BY seq", root)...)
}

// parked reports whether m's chain keeps it from being delivered. unparked is its opposite, in SQL.
func (v *view) parked(m *message) bool {
	return m.from != postmaster && v.chain(m).State == api.ChainPaused
}

const unparked = "(sender = '" + api.Postmaster + "' OR NOT EXISTS (SELECT 1 FROM mail_chains c WHERE c.root = mail.root AND state = 'paused'))"

func (ch chain) closedError() error {
	return wire.Errorf(api.CodeChainClosed, "chain %s was closed by %s, for good; send without a parent to begin another", ch.ID, ch.StoppedBy)
}

// steer pauses, resumes or closes a chain for the actor, and returns how many messages that cancelled.
func (c *change) steer(ch *chain, to string) (int, error) {
	byOwner := c.actor == api.Owner
	lockedByOwner := ch.StoppedBy == api.Owner || ch.StoppedBy == api.Postmaster
	switch {
	case !byOwner && c.actor != ch.beginner:
		return 0, wire.Errorf(api.CodeForbidden, "only the owner and %s, which began it, can control chain %s", ch.RootOwner, ch.ID)
	case ch.State == api.ChainClosed && to != api.ChainClosed:
		return 0, ch.closedError()
	case to == api.ChainOpen && (lockedByOwner || nodeOf(ch.StoppedBy) != "") && !byOwner:
		return 0, wire.Errorf(api.CodeForbidden, "chain %s was paused by %s, so only the owner can resume it", ch.ID, ch.StoppedBy)
	case to == ch.State && (to != api.ChainPaused || lockedByOwner || !byOwner):
		return 0, nil
	}
	by := ch.RootOwner
	if to == api.ChainOpen {
		by = ""
	} else if byOwner {
		by = api.Owner
	}
	return c.turn(ch, to, by), nil
}

// turn puts a chain in a state, with all that follows for its messages, and returns how many it cancelled.
func (c *change) turn(ch *chain, to, by string) int {
	c.saveChain(ch, to, by)
	members, count := c.members(ch.root, "done = 0"), 0
	for _, m := range members {
		switch c.rung = append(c.rung, m.to.id); {
		case to == api.ChainOpen && !c.ledger.holds():
			c.move(m, release)
		case to == api.ChainClosed && m.from != postmaster && c.move(m, cancel):
			count++
		}
	}
	for _, m := range members {
		if to == api.ChainClosed && m.reply == 0 {
			c.giveUp(m, api.ReasonChainClosed)
		}
	}
	return count
}

func (c *change) saveChain(ch *chain, state, by string) {
	ch.State, ch.StoppedBy = state, by
	ch.Revision++
	c.exec("INSERT OR REPLACE INTO mail_chains VALUES (?, ?, ?, ?, ?)", ch.root, ch.State, ch.StoppedBy, ch.Revision, ch.base)
	c.event(api.EventMailChain, "", ch.Chain)
	c.share(ch)
}

// limitHops pauses the chain of a new message that is past the hop limit, and reports whether it did.
func (c *change) limitHops(m *message) bool {
	limit := c.ledger.Settings.MaxHops
	if limit == 0 || m.hop <= limit || m.from == owner {
		return false
	}
	ch := c.chain(m)
	if m.hop-ch.base <= limit {
		return false
	}
	ch.base = m.hop
	c.saveChain(&ch, api.ChainPaused, api.Postmaster)
	c.notify(owner, m, "Chain %s passed the hop limit of %d, with a message from %s to %s, and is paused. berth mail resume %[1]s lets it go on; berth mail close %[1]s ends it.",
		ch.ID, limit, m.from.name, m.to.name)
	return true
}
