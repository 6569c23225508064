package mail

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// Schema is the service's tables. Ids hold their row's number, so they need no
// index, and a chain has a row only once it has been stopped. Times are Unix
// milliseconds, and 0 is none.
var Schema = store.Schema{Name: "mail", Steps: []string{`
	CREATE TABLE mail (
		seq            INTEGER PRIMARY KEY,
		id             TEXT NOT NULL,
		chain          TEXT NOT NULL,
		root           INTEGER NOT NULL,
		parent         TEXT NOT NULL,
		hop            INTEGER NOT NULL,
		kind           TEXT NOT NULL,
		sender         TEXT NOT NULL,
		sender_name    TEXT NOT NULL,
		recipient      TEXT NOT NULL,
		recipient_name TEXT NOT NULL,
		created        INTEGER NOT NULL,
		timeout        INTEGER NOT NULL,
		late           INTEGER NOT NULL,
		size           INTEGER NOT NULL,
		status         TEXT NOT NULL,
		expires        INTEGER NOT NULL,
		due            INTEGER NOT NULL,
		receipt        TEXT NOT NULL DEFAULT 'not_sent',
		reply_status   TEXT NOT NULL DEFAULT 'none',
		revision       INTEGER NOT NULL DEFAULT 1,
		moved          INTEGER NOT NULL DEFAULT 0,
		carrier        TEXT NOT NULL DEFAULT '',
		batch          TEXT NOT NULL DEFAULT '',
		slot           INTEGER NOT NULL DEFAULT 0,
		reply          INTEGER NOT NULL DEFAULT 0,
		notice         INTEGER NOT NULL DEFAULT 0,
		reason         TEXT NOT NULL DEFAULT '',
		done           INTEGER NOT NULL DEFAULT 0,
		age            INTEGER NOT NULL DEFAULT 0,
		content        BLOB
	);
	CREATE INDEX mail_by_sender ON mail (sender);
	CREATE INDEX mail_by_recipient ON mail (recipient);
	CREATE INDEX mail_open ON mail (status, recipient) WHERE done = 0;
	CREATE INDEX mail_by_status ON mail (status) WHERE status != 'accepted';
	CREATE INDEX mail_by_root ON mail (root) WHERE root != seq;
	CREATE INDEX mail_by_parent ON mail (parent) WHERE parent != '';
	CREATE INDEX mail_by_due ON mail (due) WHERE due > 0;
	CREATE INDEX mail_by_age ON mail (age, done) WHERE done > 0;

	CREATE TABLE mail_chains (
		root       INTEGER PRIMARY KEY,
		state      TEXT NOT NULL,
		stopped_by TEXT NOT NULL,
		revision   INTEGER NOT NULL,
		base       INTEGER NOT NULL
	);
	CREATE TABLE mail_ended (session TEXT PRIMARY KEY) WITHOUT ROWID;
	CREATE TABLE mail_ledger (value TEXT NOT NULL);
	INSERT INTO mail_ledger VALUES ('{}');
`, `
	ALTER TABLE mail ADD COLUMN posted INTEGER NOT NULL DEFAULT 0;
	ALTER TABLE mail ADD COLUMN origin TEXT NOT NULL DEFAULT '';
	ALTER TABLE mail ADD COLUMN origin_chain TEXT NOT NULL DEFAULT '';
	CREATE INDEX mail_by_origin ON mail (origin_chain, origin) WHERE origin_chain != '';
`}}

// A party is a sender or a recipient, with the name that it had at the time. On another node, both end in @NODE.
type party struct{ id, name string }

var (
	owner      = party{api.Owner, api.Owner}
	postmaster = party{api.Postmaster, api.Postmaster}
)

// A message is a row of mail.
type message struct {
	seq, root         int64 // root is the seq of its chain's first message
	id, chain, parent string
	hop               int
	kind              api.MessageKind
	from, to          party
	created           int64
	timeout           int64 // a request's own reply timeout
	late              bool
	size              int64
	content           []byte // an api.Content
	state

	// Of a message to another node:
	posted    int64  // its number in the outbox, once it has been put there
	inTransit bool   // it is still there
	refusal   string // why that node has just refused it
	// Of one from another node, its id there, and its chain's with @NODE.
	origin, originChain string
}

// state is what changes in a message.
type state struct {
	stage
	replyStatus string
	revision    int64
	moved       int64  // when it was last taken or received
	carrier     string // who took it: byAgent, or a reader
	batch       string // the key that it was taken under; or if it has left, who cancelled it
	slot        bool   // it counts towards maxConcurrent
	expires     int64  // when a request is given up on
	reply       int64  // the seq of a request's first reply that may yet arrive, or has
	notice      int64  // the seq of the last notice about a request
	reason      string // what that said
	done        int64  // since when nothing more is to happen to it
	age         int
}

// byAgent is the carrier of what Take gave out.
const byAgent = "agent"

// The ages of a message that is done.
const (
	whole     = iota
	blanked   // its content is gone
	removable // it goes with the rest of its chain
)

const columns = `seq, root, id, chain, parent, hop, kind, sender, sender_name, recipient, recipient_name, created, timeout, late, size,
	status, receipt, reply_status, revision, moved, carrier, batch, slot, expires, reply, notice, reason, done, age, content,
	posted, origin, origin_chain`

func scanMessage(scan store.Scan) (*message, error) {
	m := new(message)
	return m, scan(&m.seq, &m.root, &m.id, &m.chain, &m.parent, &m.hop, &m.kind, &m.from.id, &m.from.name, &m.to.id, &m.to.name,
		&m.created, &m.timeout, &m.late, &m.size, &m.status, &m.receipt, &m.replyStatus, &m.revision, &m.moved, &m.carrier, &m.batch,
		&m.slot, &m.expires, &m.reply, &m.notice, &m.reason, &m.done, &m.age, &m.content, &m.posted, &m.origin, &m.originChain)
}

func (m *message) insert(tx *store.Tx) error {
	_, err := tx.Exec(`
		INSERT INTO mail (seq, root, id, chain, parent, hop, kind, sender, sender_name, recipient, recipient_name,
			created, timeout, late, size, status, expires, due, content, posted, origin, origin_chain)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		m.seq, m.root, m.id, m.chain, m.parent, int64(m.hop), string(m.kind), m.from.id, m.from.name, m.to.id, m.to.name,
		m.created, m.timeout, m.late, m.size, m.status, m.expires, m.due(), m.content, m.posted, m.origin, m.originChain)
	return err
}

func (m *message) update(tx *store.Tx) error {
	_, err := tx.Exec(`
		UPDATE mail SET status = ?, receipt = ?, reply_status = ?, revision = ?, moved = ?, carrier = ?, batch = ?, slot = ?,
			expires = ?, reply = ?, notice = ?, reason = ?, done = ?, age = ?, due = ?, content = iif(?, content, NULL)
		WHERE seq = ?`,
		m.status, m.receipt, m.replyStatus, m.revision, m.moved, m.carrier, m.batch, m.slot,
		m.expires, m.reply, m.notice, m.reason, m.done, m.age, m.due(), m.age == whole, m.seq)
	return err
}

// An id starts with its row's number, scrambled so that neighbours do not look
// alike. The rest is random, so that nobody can name a message before it exists.
const (
	shortID, idLength    = 8, 24
	scramble, unscramble = 0x9e3779b1, 0x0e8b2f51 // their product is 1, in 32 bits
	chainPrefix          = "c-"
)

func newID(seq int64) string { return fmt.Sprintf("%08x%016x", uint32(seq)*scramble, rand.Uint64()) }

// seqOf returns the number, up to last, that an id or its start holds; or 0.
func seqOf(ref string, last int64) int64 {
	n, err := strconv.ParseUint(ref[:min(len(ref), shortID)], 16, 32)
	if err != nil || len(ref) < shortID {
		return 0
	}
	return last - int64(uint32(last)-uint32(n)*unscramble)
}

func (m *message) involves(caller string) bool { return caller == m.from.id || caller == m.to.id }

func (m *message) body() (c api.Content) {
	_ = json.Unmarshal(m.content, &c) // there is none once it has expired
	return c
}

func (m *message) view() api.Message {
	c := m.body()
	v := api.Message{
		ID: m.id, ChainID: m.chain, From: m.from.name, To: m.to.name, FromID: m.from.id, ToID: m.to.id, Kind: m.kind,
		Subject: cmp.Or(c.Subject, excerpt(c.Text, maxSubject)), Text: c.Text,
		References: append([]api.Reference{}, c.References...), Paths: append([]string{}, c.Paths...),
		Status: m.status, Receipt: m.receipt, ReplyStatus: m.replyStatus, CreatedAt: time.UnixMilli(m.created).UTC(),
		Hop: m.hop, Revision: m.revision, Reason: m.reason, Late: m.late, Expired: m.age != whole,
		InTransit: m.inTransit && m.stage == pending, OriginID: m.origin,
	}
	if m.parent != "" {
		v.ParentID = new(m.parent)
	}
	if m.stage == received {
		v.ReceivedAt = new(time.UnixMilli(m.moved).UTC())
	}
	return v
}

func (m *message) letter() api.Letter { return api.Letter{Message: m.view(), Fenced: m.fence(0)} }

// maxSubject is the length of a subject that is made from the text.
const maxSubject = 120

// excerpt returns the start of text, as one line of at most limit characters.
func excerpt(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		if line = append(line, []rune(word[:min(len(word), 4*limit+4)])...); len(line) > limit {
			return string(line[:limit-1]) + "…"
		}
	}
	return string(line)
}
