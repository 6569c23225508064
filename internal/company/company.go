// Package company keeps the companies. The oldest is the default one, which
// always exists.
package company

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the service's tables.
var Schema = store.Schema{Name: "company", Steps: []string{`
	CREATE TABLE companies (
		seq          INTEGER PRIMARY KEY,
		id           TEXT NOT NULL UNIQUE,
		name         TEXT NOT NULL UNIQUE,
		description  TEXT,
		status       TEXT NOT NULL,
		issue_prefix TEXT NOT NULL UNIQUE,
		created      INTEGER NOT NULL,
		updated      INTEGER NOT NULL
	);
	INSERT INTO companies VALUES (1, ` + randomUUID + `, 'default', NULL, 'active', 'BER', unixepoch() * 1000, unixepoch() * 1000);
`}}

const randomUUID = `lower(printf('%s-%s-4%.3s-8%.3s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(2)), hex(randomblob(6))))`

const selectAll = "SELECT seq = 1, id, name, description, status, issue_prefix, created, updated FROM companies ORDER BY seq"

// A Service has the companies of one home.
type Service struct {
	db     *store.DB
	events *events.Log
}

// New returns the service.
func New(db *store.DB, log *events.Log) *Service { return &Service{db, log} }

// Bind puts the service's methods in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.CompanyAdd, s.add)
	dispatch.Bind(t, api.CompanyList, s.list)
}

// List returns the companies, oldest first.
func (s *Service) List() ([]api.Company, error) { return store.All(s.db, scan, selectAll) }

func (s *Service) list(ctx context.Context, _ api.Empty) ([]api.Company, error) {
	all, err := s.List()
	own := dispatch.From(ctx).Caller.Company
	return slices.DeleteFunc(all, func(c api.Company) bool { return own != "" && c.ID != own }), err
}

// Save stores a company's name, description and status.
func (s *Service) Save(tx *store.Tx, c api.Company) error {
	all, err := store.All(tx, scan, selectAll)
	if err = cmp.Or(err, checkFree(c, all)); err == nil {
		_, err = tx.Exec("UPDATE companies SET name = ?, description = ?, status = ?, updated = ? WHERE id = ?",
			c.Name, c.Description, c.Status, c.UpdatedAt.UnixMilli(), c.ID)
	}
	return err
}

func checkFree(c api.Company, all []api.Company) error {
	if slices.ContainsFunc(all, func(other api.Company) bool { return other.Name == c.Name && other.ID != c.ID }) {
		return wire.Errorf(api.CodeNameTaken, "there is a company named %q already; choose another name", c.Name)
	}
	return nil
}

// Find returns the company that has an id or else a name, or for "", the default one.
func (s *Service) Find(ref string) (api.Company, error) {
	all, err := s.List()
	if err != nil {
		return api.Company{}, err
	}
	i := slices.IndexFunc(all, func(c api.Company) bool { return ref == "" || c.ID == ref })
	if i < 0 {
		i = slices.IndexFunc(all, func(c api.Company) bool { return c.Name == ref })
	}
	if i < 0 {
		return api.Company{}, wire.Errorf(api.CodeNotFound, "there is no company %.80q; berth company ls lists them", ref)
	}
	return all[i], nil
}

func (s *Service) add(ctx context.Context, p api.CompanyAddParams) (c api.Company, err error) {
	call := dispatch.From(ctx)
	err = s.db.Write(func(tx *store.Tx) error {
		all, err := store.All(tx, scan, selectAll)
		if err != nil {
			return err
		} else if len(all) >= api.MaxCompanies {
			return wire.Errorf(wire.CodeLimit, "there are %d companies, which is the limit", len(all))
		}
		if err := checkFree(api.Company{Name: p.Name}, all); err != nil {
			return err
		}
		if c, err = insert(tx, p.Name, p.Description, freePrefix(p.Name, all)); err != nil {
			return err
		}
		created := api.CompanyEvent{
			CompanyID: c.ID, EntityType: "company", EntityID: c.ID,
			ActorType: "user", ActorID: call.Caller.ID, Payload: map[string]any{"name": c.Name},
		}
		return cmp.Or(s.events.Append(tx, api.EventCompanyCreated, c.CreatedAt, "", created), call.Op.Finish(tx, c))
	})
	return c, err
}

func insert(tx *store.Tx, name, description, prefix string) (api.Company, error) {
	now := store.Now()
	c := api.Company{ID: uuid.NewString(), Name: name, Status: "active", IssuePrefix: prefix, CreatedAt: now, UpdatedAt: now}
	if description != "" {
		c.Description = &description
	}
	_, err := tx.Exec("INSERT INTO companies (id, name, description, status, issue_prefix, created, updated) VALUES (?, ?, ?, ?, ?, ?6, ?6)",
		c.ID, c.Name, c.Description, c.Status, c.IssuePrefix, now.UnixMilli())
	return c, err
}

// freePrefix is a name's first three ASCII letters, and as many As as set it apart from the others'.
func freePrefix(name string, others []api.Company) string {
	letters := strings.Map(func(r rune) rune {
		if r < 'A' || r > 'Z' {
			return -1
		}
		return r
	}, strings.ToUpper(name))
	prefix := cmp.Or(letters[:min(len(letters), 3)], "CMP")
	for slices.ContainsFunc(others, func(c api.Company) bool { return c.IssuePrefix == prefix }) {
		prefix += "A"
	}
	return prefix
}

func scan(scan store.Scan) (c api.Company, err error) {
	var created, updated int64
	err = scan(&c.Default, &c.ID, &c.Name, &c.Description, &c.Status, &c.IssuePrefix, &created, &updated)
	c.CreatedAt, c.UpdatedAt = time.UnixMilli(created).UTC(), time.UnixMilli(updated).UTC()
	return c, err
}
