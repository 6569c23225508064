package board

import (
	"cmp"
	"path/filepath"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

func TestDenialsPushOutOnlyDenials(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), audit.schema("decision number"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := New(db, nil, nil, nil).system(api.Company{ID: "c"})
	err = s.write(func() error {
		err := s.allow("member.edit", "member", "m", map[string]any{})
		for n := range api.MaxAudit + 2 {
			err = cmp.Or(err, s.keepEntry(s.entry(denied, "issue.add", "company", "c", map[string]any{"n": n})))
		}
		return err
	})
	kept, failure := audit.all(s, where{})
	if err = cmp.Or(err, failure); err != nil || len(kept) != api.MaxAudit+1 {
		t.Fatalf("%d are kept (%v)", len(kept), err)
	}
	if change, oldest := kept[api.MaxAudit], kept[api.MaxAudit-1]; change.Action != "member.edit" || oldest.Details["n"] != 2.0 {
		t.Errorf("the oldest are %+v and %+v", change, oldest)
	}
}
