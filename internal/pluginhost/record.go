package pluginhost

// What is stored of a plugin, and how that changes.

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

var recordSchema = store.Schema{Name: "plugin", Steps: []string{`
	CREATE TABLE plugins (
		id     TEXT PRIMARY KEY,
		record TEXT NOT NULL
	);
`}}

// A Record is what the owner has decided about a plugin. One that has been
// stored never changes: update replaces it.
type Record struct {
	ID       string          `json:"id"`   // the manifest's
	UUID     string          `json:"uuid"` // this installation's; an upgrade keeps it
	Manifest plugin.Manifest `json:"manifest"`
	Source   string          `json:"source"`
	Borrowed []string        `json:"borrowed"` // the folders beyond Source that dependencies were copied from
	Package  string          `json:"package"`  // the name of Dir
	Home     string          `json:"-"`        // the plugin's folder in berth's home, which goes when the plugin does
	Dir      string          `json:"-"`        // the package, in Home

	Enabled   bool               `json:"enabled"`
	Trusted   bool               `json:"trusted"`
	Granted   []string           `json:"granted"`
	Companies []string           `json:"companies"` // the ids of those that it is enabled for
	Configs   []SavedConfig      `json:"configs"`   // in the order in which each company first saved one
	Allow     []string           `json:"allow"`
	Folders   []api.PluginFolder `json:"folders"`

	InstalledAt time.Time `json:"installedAt"`
	UpdatedAt   time.Time `json:"updatedAt"`
}

// A SavedConfig is one company's config.
type SavedConfig struct {
	Company string        `json:"company"`
	Config  plugin.Object `json:"config"`
}

// Has reports whether the plugin has a capability. It always has "".
func (r *Record) Has(capability string) bool {
	return capability == "" || slices.Contains(r.Granted, capability)
}

// Serves reports whether a company is one of the plugin's.
func (r *Record) Serves(company string) bool { return slices.Contains(r.Companies, company) }

// Runs reports whether the plugin should have a worker.
func (r *Record) Runs() bool { return r.Enabled && len(r.Companies) > 0 }

// Config returns a company's config, which is nil if it saved none.
func (r *Record) Config(company string) plugin.Object {
	for _, c := range r.Configs {
		if c.Company == company {
			return c.Config
		}
	}
	return nil
}

func (r *Record) clone() *Record {
	c := new(Record)
	_ = json.Unmarshal(plugin.JSON(r), c) // it is what was just encoded
	c.Home, c.Dir = r.Home, r.Dir
	return c
}

// update stores what edit makes of a copy of the plugin's record, and ends the
// calls in flight that this forbids. It needs no turn, and restarts nothing.
func (h *Service) update(s *slot, edit func(*Record) error) error {
	return h.updateAs(api.EventPluginChanged, s, edit)
}

func (h *Service) updateAs(event string, s *slot, edit func(*Record) error) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	before := s.Record()
	if now, err := h.find(before.ID); now != s { // it was removed meanwhile
		return cmp.Or(err, errReplaced(before.ID))
	}
	after := before.clone()
	if err := edit(after); err != nil {
		return err
	}
	if slices.Equal(plugin.JSON(before), plugin.JSON(after)) {
		return nil
	}
	return h.save(event, s, before, after)
}

// save commits a record, and makes it the slot's before anybody can read the event.
func (h *Service) save(event string, s *slot, before, after *Record) error {
	after.UpdatedAt = store.Now()
	err := h.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("INSERT INTO plugins VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record", after.ID, string(plugin.JSON(after)))
		tx.After(func() {
			s.replace(after)
			h.mu.Lock()
			defer h.mu.Unlock()
			h.plugins[after.ID] = s
		})
		return cmp.Or(err, h.Events.Append(tx, event, after.UpdatedAt, "", s.event(after)))
	})
	if err != nil {
		return err
	}
	for _, f := range h.features {
		if f.changed != nil {
			f.changed(before, after)
		}
	}
	return nil
}
