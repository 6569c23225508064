// Package secret keeps values that sandboxes may be given. A value is encrypted
// in the database, and leaves this package only through Get: it is in no
// event, error, result or record of an operation.
package secret

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the service's tables.
var Schema = store.Schema{Name: "secret", Steps: []string{`
	CREATE TABLE secrets (
		name    TEXT PRIMARY KEY,
		sealed  BLOB NOT NULL,
		updated INTEGER NOT NULL
	);
`}}

// A Service has the secrets of one home.
type Service struct {
	home   home.Home
	db     *store.DB
	events *events.Log

	making sync.Mutex // held while the key is made
}

// New returns the service.
func New(h home.Home, db *store.DB, log *events.Log) *Service {
	return &Service{home: h, db: db, events: log}
}

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.SecretSet, s.set)
	dispatch.Bind(t, api.SecretList, s.list)
	dispatch.Bind(t, api.SecretRemove, s.remove)
	dispatch.Mask(t, api.SecretSet, func(p api.SecretSetParams) (api.SecretSetParams, error) {
		k, err := s.makeKey()
		p.Value = k.digest(p.Value)
		return p, err
	})
}

// Get returns a secret's value.
func (s *Service) Get(name string) (value string, found bool, err error) {
	r, found, err := store.One(s.db, scan, "SELECT * FROM secrets WHERE name = ?", name)
	if err != nil || !found {
		return "", false, err
	}
	k, err := s.readKey()
	if err != nil {
		return "", true, err
	}
	value, ok := k.open(name, r.sealed)
	if !ok {
		return "", true, wire.Errorf(api.CodeStorageCorrupt,
			"the secret %s cannot be read, because the key that it was stored under is gone; restore %s, or store it again with berth secret set %s",
			name, s.keyPath(), name)
	}
	return value, true, nil
}

func (s *Service) set(ctx context.Context, p api.SecretSetParams) (api.Secret, error) {
	k, err := s.makeKey()
	if err != nil {
		return api.Secret{}, err
	}
	secret := api.Secret{Name: p.Name, UpdatedAt: store.Now()}
	return secret, s.db.Write(func(tx *store.Tx) error {
		others, _, err := store.One(tx, store.Value[int], "SELECT count(*) FROM secrets WHERE name != ?", p.Name)
		if err != nil {
			return err
		} else if others >= api.MaxSecrets {
			return wire.Errorf(wire.CodeLimit, "there are %d secrets, which is the limit; berth secret rm deletes one", others)
		}
		_, err = tx.Exec("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?)", p.Name, k.seal(p.Name, p.Value), secret.UpdatedAt.UnixMilli())
		return cmp.Or(err, s.events.Append(tx, api.EventSecretSet, secret.UpdatedAt, "", secret), dispatch.From(ctx).Op.Finish(tx, secret))
	})
}

func (s *Service) list(context.Context, api.Empty) ([]api.Secret, error) {
	k, _ := s.readKey() // without one, all are lost
	return store.All(s.db, func(columns store.Scan) (api.Secret, error) {
		r, err := scan(columns)
		_, ok := k.open(r.Name, r.sealed)
		r.Lost = !ok
		return r.Secret, err
	}, "SELECT * FROM secrets ORDER BY name")
}

func (s *Service) remove(ctx context.Context, p api.SecretRemoveParams) (secret api.Secret, err error) {
	err = s.db.Write(func(tx *store.Tx) error {
		r, found, err := store.One(tx, scan, "SELECT * FROM secrets WHERE name = ?", p.Name)
		if err != nil {
			return err
		} else if !found {
			return wire.Errorf(api.CodeNotFound, "there is no secret %s; berth secret ls lists them", p.Name)
		}
		secret = r.Secret
		_, err = tx.Exec("DELETE FROM secrets WHERE name = ?", p.Name)
		return cmp.Or(err, s.events.Append(tx, api.EventSecretRemoved, time.Now(), "", secret), dispatch.From(ctx).Op.Finish(tx, secret))
	})
	return secret, err
}

type row struct {
	api.Secret
	sealed []byte
}

func scan(scan store.Scan) (r row, err error) {
	var millis int64
	err = scan(&r.Name, &r.sealed, &millis)
	r.UpdatedAt = time.UnixMilli(millis).UTC()
	return r, err
}
