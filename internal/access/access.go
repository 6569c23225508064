// Package access keeps the credentials of callers that come over a network,
// and says which caller each stands for. A secret is shown once, when it is
// made: only its hash is kept. Revoking a credential ends what it let in.
package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the credentials, each under the SHA-256 of its secret.
var Schema = store.Schema{Name: "access", Steps: []string{`
	CREATE TABLE credentials (
		hash    BLOB PRIMARY KEY,
		id      TEXT NOT NULL,
		kind    TEXT NOT NULL,
		subject TEXT NOT NULL,
		created INTEGER NOT NULL,
		used    INTEGER NOT NULL, -- 0 for never
		expires INTEGER NOT NULL  -- 0 for never
	);
`}}

// Count returns how many credentials a database holds, expired ones included.
func Count(db *store.DB) (int, error) {
	n, _, err := store.One(db, store.Value[int], "SELECT count(*) FROM credentials")
	return n, err
}

// useGrain keeps a busy credential from costing a write for each request.
const useGrain = time.Hour

// lifetimes has the kinds of credential that expire.
var lifetimes = map[string]time.Duration{api.CredentialLink: api.LinkLifetime, api.CredentialCookie: api.CookieLifetime}

type hash = [sha256.Size]byte

// A Grant is what a valid credential gives.
type Grant struct {
	// ID is the credential's.
	ID     string
	Caller dispatch.Caller
	// Valid ends when the credential expires or is revoked, or when what its member may do changes.
	Valid context.Context
}

type credential struct {
	api.Credential
	hash  hash
	valid context.Context // nil until it is presented
	end   context.CancelFunc
}

// Members knows the subjects other than the owner.
type Members interface {
	// CallerFor returns the caller that a member is now, and a context that ends when that changes.
	CallerFor(id string) (_ dispatch.Caller, until context.Context, ok bool)
}

// A Keyring is the credentials of one database. It is safe for concurrent use.
type Keyring struct {
	// Members may be set before the first call. Without it, only the owner gets in.
	Members Members

	db *store.DB

	mu   sync.Mutex
	held map[hash]*credential
}

// Open reads the credentials in db.
func Open(db *store.DB) (*Keyring, error) {
	all, err := store.All(db, scan, "SELECT hash, id, kind, subject, created, used, expires FROM credentials")
	k := &Keyring{db: db, held: map[hash]*credential{}}
	for _, c := range all {
		k.held[c.hash] = c
	}
	return k, err
}

// renew gives a credential a context that ends with until, unless it has one that has not ended.
func (c *credential) renew(until context.Context) {
	switch {
	case c.valid != nil && c.valid.Err() == nil:
	case c.ExpiresAt == nil:
		c.valid, c.end = context.WithCancel(until)
	default:
		c.valid, c.end = context.WithDeadline(until, *c.ExpiresAt)
	}
}

// expired asks the wall clock, which unlike a timer goes on while the machine sleeps.
func (c *credential) expired() bool { return c.ExpiresAt != nil && !time.Now().Before(*c.ExpiresAt) }

// callerFor returns the caller that a credential's subject is now.
func (k *Keyring) callerFor(subject string) (_ dispatch.Caller, until context.Context, ok bool) {
	if subject != dispatch.Owner.ID && k.Members != nil {
		return k.Members.CallerFor(subject)
	}
	return dispatch.Owner, context.Background(), subject == dispatch.Owner.ID
}

// Issue makes a credential that stands for subject, and returns its secret.
func (k *Keyring) Issue(kind, subject string) (secret string, _ api.Credential, _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.issue(kind, known(subject))
}

// IssueTo is Issue for the subject that admit returns. What admit writes commits with the credential.
func (k *Keyring) IssueTo(kind string, admit func(*store.Tx) (string, error)) (secret string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	secret, _, err = k.issue(kind, admit)
	return secret, err
}

func known(subject string) func(*store.Tx) (string, error) {
	return func(*store.Tx) (string, error) { return subject, nil }
}

// issue removes spent in the same write, with those that have expired or must make way.
func (k *Keyring) issue(kind string, subject func(*store.Tx) (string, error), spent ...*credential) (string, api.Credential, error) {
	secret, now := rand.Text()+rand.Text(), time.UnixMilli(time.Now().UnixMilli()).UTC()
	c := &credential{hash: sha256.Sum256([]byte(secret))}
	c.Credential = api.Credential{ID: strings.ToLower(rand.Text()[:10]), Kind: kind, CreatedAt: now}
	if lifetime, ok := lifetimes[kind]; ok {
		c.ExpiresAt = new(now.Add(lifetime))
	}
	spent = append(spent, k.where((*credential).expired)...)
	err := k.remove(&spent, func(tx *store.Tx) (err error) {
		if c.Subject, err = subject(tx); err != nil {
			return err
		}
		alike := k.where(func(other *credential) bool {
			return other.Kind == kind && other.Subject == c.Subject && !other.expired()
		})
		if len(alike) >= api.MaxCredentials {
			spent = append(spent, slices.MinFunc(alike, func(a, b *credential) int {
				return cmp.Compare(millis(a.UsedAt), millis(b.UsedAt)) // the oldest of those never used, if there is one
			}))
		}
		_, err = tx.Exec("INSERT INTO credentials VALUES (?, ?, ?, ?, ?, 0, ?)", c.hash[:], c.ID, kind, c.Subject, now.UnixMilli(), millis(c.ExpiresAt))
		return err
	})
	if err != nil {
		return "", api.Credential{}, err
	}
	k.held[c.hash] = c
	return secret, c.Credential, nil
}

// Redeem spends a link's secret, and returns that of a new cookie for the same
// subject. That is "" if the link is not valid.
func (k *Keyring) Redeem(link string) (cookie string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if c := k.find(api.CredentialLink, link); c != nil {
		cookie, _, err = k.issue(api.CredentialCookie, known(c.Subject), c)
	}
	return cookie, err
}

// Check returns what a secret gives, if it is a valid one of that kind.
func (k *Keyring) Check(kind, secret string) (Grant, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := k.find(kind, secret)
	if c == nil {
		return Grant{}, false
	}
	caller, until, ok := k.callerFor(c.Subject)
	if !ok {
		return Grant{}, false
	}
	if c.UsedAt == nil || time.Since(*c.UsedAt) > useGrain {
		c.UsedAt = moment(time.Now().UnixMilli())
		if err := k.db.Write(func(tx *store.Tx) error {
			_, err := tx.Exec("UPDATE credentials SET used = ? WHERE hash = ?", millis(c.UsedAt), c.hash[:])
			return err
		}); err != nil { // on a full disk the owner must still get in
			slog.Warn("cannot record the use of a credential", "error", err)
		}
	}
	c.renew(until)
	return Grant{c.ID, caller, c.valid}, true
}

func (k *Keyring) find(kind, secret string) *credential {
	if c := k.held[sha256.Sum256([]byte(secret))]; c != nil && c.Kind == kind && !c.expired() {
		return c
	}
	return nil
}

// List returns the valid credentials, oldest first.
func (k *Keyring) List() []api.Credential {
	k.mu.Lock()
	defer k.mu.Unlock()
	return describe(k.where(func(c *credential) bool { return !c.expired() }))
}

// Revoke implements web.revoke.
func (k *Keyring) Revoke(ctx context.Context, p api.WebRevokeParams) ([]api.Credential, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	named := k.where(func(c *credential) bool { return !c.expired() && (p.All || c.ID == p.ID) })
	if len(named) == 0 && !p.All {
		return nil, wire.Errorf(api.CodeNotFound, "no credential has that id; berth web status lists them") // it may be a secret
	}
	revoked := describe(named)
	return revoked, k.remove(&named, func(tx *store.Tx) error { return dispatch.From(ctx).Op.Finish(tx, revoked) })
}

// remove deletes credentials in one write with first, which may add to them, and then ends their grants.
func (k *Keyring) remove(gone *[]*credential, first func(*store.Tx) error) error {
	err := k.db.Write(func(tx *store.Tx) error {
		if err := first(tx); err != nil {
			return err
		}
		for _, c := range *gone {
			if _, err := tx.Exec("DELETE FROM credentials WHERE hash = ?", c.hash[:]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, c := range *gone {
		if delete(k.held, c.hash); c.end != nil {
			c.end()
		}
	}
	return nil
}

// where returns the credentials that match, oldest first.
func (k *Keyring) where(match func(*credential) bool) (found []*credential) {
	for _, c := range k.held {
		if match(c) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *credential) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return found
}

func describe(credentials []*credential) []api.Credential {
	list := make([]api.Credential, len(credentials))
	for i, c := range credentials {
		list[i] = c.Credential
	}
	return list
}

func scan(scan store.Scan) (*credential, error) {
	var (
		c                      credential
		sum                    []byte
		created, used, expires int64
	)
	err := scan(&sum, &c.ID, &c.Kind, &c.Subject, &created, &used, &expires)
	copy(c.hash[:], sum)
	c.CreatedAt, c.UsedAt, c.ExpiresAt = time.UnixMilli(created).UTC(), moment(used), moment(expires)
	return &c, err
}

func millis(t *time.Time) int64 {
	if t == nil {
		return 0
	}
	return t.UnixMilli()
}

func moment(millis int64) *time.Time {
	if millis == 0 {
		return nil
	}
	return new(time.UnixMilli(millis).UTC())
}
