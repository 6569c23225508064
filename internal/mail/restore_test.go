package mail_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// backUp copies a node's database, and returns what puts the copy in its place.
func (w *world) backUp(name string) (restore func()) {
	r, copied := w.nodes[name], filepath.Join(w.t.TempDir(), "db")
	stopped := func(meanwhile func() (file string)) {
		w.up.Lock()
		r.Close()
		r.db.Close()
		r.open(meanwhile())
		r.start()
		w.up.Unlock()
		w.introduce()
	}
	stopped(func() string {
		r.check(os.CopyFS(copied, os.DirFS(filepath.Dir(r.file))))
		return r.file
	})
	return func() { stopped(func() string { return filepath.Join(copied, "db") }) }
}

func TestNodesThatAreRestoredFromABackup(t *testing.T) {
	t.Parallel()
	// Each case is what happens between a's backup and its restore.
	for name, lost := range map[string]func(w *world) (check func()){
		"it sent": func(w *world) func() {
			w.on("a").send(api.Notification, "owner@b", "unread")
			return func() { w.gets(w.nodes["b"].as(api.Owner), "unread") }
		},
		"it sent by a clock that was ahead": func(w *world) func() {
			a := w.on("a")
			a.check(a.db.Write(func(tx *store.Tx) error {
				_, err := tx.Exec("UPDATE sqlite_sequence SET seq = 2 * seq WHERE name = 'outbox'")
				return err
			}))
			a.send(api.Notification, "owner@b", "unread")
			return func() { w.gets(w.nodes["b"].as(api.Owner), "unread") }
		},
		"it took": func(w *world) func() {
			id := w.on("b").send(api.Notification, "owner@a", "forgotten")
			w.settle()
			w.restart("b")
			return func() { w.is("b", id, "unknown uncertain none") }
		},
		"it met a new home": func(w *world) func() {
			w.build("b")
			w.introduce()
			w.on("b").send(api.Notification, "s@a", "hello")
			w.gets(w.on("a"), "hello")
			return func() {}
		},
	} {
		for _, first := range []string{"a", "b"} {
			t.Run(name+", and "+first+" writes first", func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, 0, "a", "b")
				w.on("a").send(api.Notification, "s@b", "old")
				w.gets(w.on("b"), "old")
				w.settle()
				restore := w.backUp("a")
				check := lost(w)
				w.settle()
				restore()
				for _, from := range []string{first, other[first]} {
					w.setCut(from, true)
					for _, text := range []string{"one", "two", "three"} {
						w.on(from).send(api.Notification, "s@"+other[from], text)
					}
					w.setCut(from, false)
					w.gets(w.on(other[from]), "one", "two", "three")
				}
				w.replay()
				w.gets(w.on("a"))
				w.gets(w.on("b"))
				check()
			})
		}
	}
}

var other = map[string]string{"a": "b", "b": "a"}
