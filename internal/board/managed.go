package board

// Rows that a plugin's manifest declares. Only a link makes a row a plugin's: never its name.
// Links outlast the plugin, so that it finds its rows when it is installed again.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func managedSchema() store.Schema {
	return store.Schema{Name: "managed", Steps: []string{`
	CREATE TABLE managed_links (
		company TEXT NOT NULL, plugin TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,
		row TEXT NOT NULL UNIQUE, installation TEXT NOT NULL,
		PRIMARY KEY (company, plugin, kind, key)
	);`}}
}

// An Installation is a plugin as one company has it.
type Installation struct {
	ID       string // differs after a removal
	Manifest *plugin.Manifest
	Granted  []string
	Folders  map[string]string // paths by key
}

// SetPlugins says where a plugin that is enabled for a company is found. Call it before any method.
func (b *Board) SetPlugins(find func(id, company string) (Installation, error)) { b.installed = find }

// A step is how far a request goes: each does what the one before it does.
type step int

const (
	look step = iota
	reconcile
	reset
)

// A request is about one plugin's declarations.
type request struct {
	*scope
	Installation
	overrides overrides
}

func bindManaged(b binder) {
	query(b, api.ManagedList, listManaged)
	query(b, api.ManagedGet, func(s *scope, p api.ManagedRef) (api.Managed, error) {
		return s.manage(api.ManagedParams{ManagedKey: p.ManagedKey}, look)
	})
	command(b, api.ManagedReconcile, func(s *scope, p api.ManagedParams) (api.Managed, error) { return s.manage(p, reconcile) })
	command(b, api.ManagedReset, func(s *scope, p api.ManagedParams) (api.Managed, error) { return s.manage(p, reset) })
	command(b, api.ManagedBind, bindStandIn)
}

// request lets a plugin reach its own declarations, and nobody else but the owner change anything by them.
func (s *scope) request(id string, how step) (*request, error) {
	own := s.actor.Type == api.ActorPlugin && s.actor.ID == id
	if !own && (s.actor.Type == api.ActorPlugin || how != look && !s.caller.May(api.PermAdmin)) {
		return nil, wire.Errorf(api.CodeForbidden, "pluginKey: only the owner and the plugin %.80q can do that", id)
	}
	installed, err := s.installed(id, s.company.ID)
	return &request{scope: s, Installation: installed}, about("pluginKey", err)
}

func (s *scope) manage(p api.ManagedParams, how step) (api.Managed, error) {
	r, err := s.request(p.PluginKey, how)
	if err != nil {
		return api.Managed{}, err
	}
	r.overrides = overrides{p.AssigneeAgentID, p.ProjectID}
	return r.resolve(p.ResourceKind, p.ResourceKey, how)
}

func (r *request) resolve(kind, key string, how step) (api.Managed, error) {
	all := r.declarations()
	if i := slices.IndexFunc(all, func(d declaration) bool { return d.kind == kind && d.key == key }); i >= 0 {
		return all[i].resolve(how)
	} else if _, err := oneOf("agent", "project", "routine", "skill")(nil, encode(kind)); err != nil {
		return api.Managed{}, about("resourceKind", err)
	}
	return api.Managed{}, wire.Errorf(api.CodeNotFound, "%sKey: the plugin %s declares no %[1]s %.80[3]q", kind, r.Manifest.ID, key)
}

func listManaged(s *scope, p api.ManagedListParams) ([]api.Managed, error) {
	r, err := s.request(p.PluginKey, look)
	if err != nil {
		return nil, err
	}
	all := []api.Managed{}
	for _, d := range r.declarations() {
		m, failure := d.resolve(look)
		all, err = append(all, m), cmp.Or(err, failure)
	}
	return all, err
}

// A declaration is one entry of a manifest.
type declaration struct {
	kind, key string
	resolve   func(step) (api.Managed, error)
}

// A wish is what a declaration asks of its row. A field that is "" has its default.
type wish struct {
	fields  map[string]any
	first   map[string]any // set only when the row is added
	missing []api.ManagedKey
}

// declare returns a declaration of a row of some kind. report puts that row in the answer.
func declare[T any](r *request, k kind[T], key string, wished func() (wish, error), report func(*api.Managed, *T)) declaration {
	return declaration{k.noun, key, func(how step) (api.Managed, error) {
		m := api.Managed{PluginKey: r.Manifest.ID, ResourceKind: k.noun, ResourceKey: key, CompanyID: r.company.ID, Status: "resolved"}
		row, installation, err := linked(r, k.table, key)
		switch {
		case err != nil:
		case row == nil && how == look:
			m.Status = "missing"
		case row == nil, how == reset:
			var w wish
			if w, err = wished(); err == nil {
				row, err = grant(r, k, &m, row, w)
			}
			if how == reset && m.MissingRefs == nil {
				m.Status = "reset"
			}
		case how == reconcile && installation != r.ID:
			m.Status = "relinked"
			err = r.link(&m, idOf(row))
		}
		if err == nil && row != nil {
			report(&m, row)
		}
		return m, err
	}}
}

// grant adds a row as it is wished for, or makes an existing one so.
func grant[T any](r *request, k kind[T], m *api.Managed, before *T, w wish) (_ *T, err error) {
	if m.Status, m.MissingRefs = "missing_refs", w.missing; w.missing != nil {
		return before, nil
	}
	m.Status, k.required = "created", nil
	row := before
	if before == nil {
		maps.Copy(w.fields, w.first)
		if row, err = k.draft(r.scope, nil); err != nil {
			return nil, err
		}
	}
	if w.fields[k.alias], err = k.freeAlias(r.scope, w.fields[k.alias].(string), idOf(row)); err != nil {
		return nil, err
	}
	patch, blank := docOf(w.fields), docOf(k.blank)
	for name, value := range patch {
		if string(value) == `""` {
			patch[name] = blank[name]
		}
	}
	if row, err = k.apply(r.scope, row, patch); err == nil {
		err = r.link(m, idOf(row))
	}
	if err == nil {
		_, err = k.save(r.scope, before, row)
	}
	return row, err
}

// freeAlias returns a name, with a number after it if a row other than id has it.
func (t table[T]) freeAlias(s *scope, name, id string) (string, error) {
	for n, free := 2, name; ; n, free = n+1, fmt.Sprintf("%.90s-%d", name, n) {
		if other, err := t.first(s, is(t.alias, free).and(cmp.Or(t.live, "1")).and("id != ?", id)); other == nil {
			return free, err
		}
	}
}

// linked returns the live row for one of the plugin's keys, or nil, and the installation that last had it.
func linked[T any](r *request, t table[T], key string) (_ *T, installation string, _ error) {
	link, _, err := store.One(r.q, func(scan store.Scan) (id string, err error) {
		err = scan(&id, &installation)
		return id, err
	}, "SELECT row, installation FROM managed_links WHERE (company, plugin, kind, key) = (?, ?, ?, ?)", r.company.ID, r.Manifest.ID, t.noun, key)
	row, failure := t.first(r.scope, where{}.and("id = ?", link).and(cmp.Or(t.live, "1")))
	return row, installation, cmp.Or(err, failure)
}

func (r *request) link(m *api.Managed, row string) error {
	_, err := r.tx.Exec("INSERT OR REPLACE INTO managed_links VALUES (?, ?, ?, ?, ?, ?)", r.company.ID, m.PluginKey, m.ResourceKind, m.ResourceKey, row, r.ID)
	return cmp.Or(err, r.emit("managed.linked", m.ResourceKind, row, map[string]any{"pluginKey": m.PluginKey, "resourceKey": m.ResourceKey}))
}

// managerOf returns the declaration that a row is for, if it is for one.
func (s *scope) managerOf(row string) (api.ManagedKey, bool, error) {
	return store.One(s.q, func(scan store.Scan) (k api.ManagedKey, err error) {
		err = scan(&k.PluginKey, &k.ResourceKind, &k.ResourceKey)
		return k, err
	}, "SELECT plugin, kind, key FROM managed_links WHERE row = ?", row)
}
