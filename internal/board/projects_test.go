package board_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
)

func TestProjectsFromBeforeCompaniesJoinTheDefaultOne(t *testing.T) {
	path, old := filepath.Join(t.TempDir(), "db"), board.Schemas()[0]
	old.Steps = []string{old.Steps[0] + `INSERT INTO projects VALUES ('p1', 'a "site"', '/srv/site', 1700000000012)`}
	db, err := store.Open(path, old)
	if err != nil {
		t.Fatal(err)
	}
	db.Close()

	if db, err = store.Open(path, append([]store.Schema{events.Schema, company.Schema}, board.Schemas()...)...); err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	companies := company.New(db, events.New(db))
	first, _ := companies.Find("")
	got, err := board.New(db, nil, companies, nil).Folders().Find(`a "site"`)
	at := time.UnixMilli(1700000000012).UTC()
	want := api.Project{ID: "p1", CompanyID: first.ID, Name: `a "site"`, Dir: "/srv/site", Status: "in_progress", CreatedAt: at, UpdatedAt: at}
	if got != want || len(first.ID) != 36 || err != nil {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}
