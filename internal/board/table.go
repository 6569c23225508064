package board

// How rows are stored and found.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A table holds each row as the JSON of a T. All its methods stay within their scope's company.
type table[T any] struct {
	noun  string // one row; the table is board_NOUNs
	alias string // a field that finds a row as its id does, if there is one
	live  string // a condition without which a row is not found by its alias
	order string // by default, oldest first
	via   string // the start of a join through which a page is found, if there is one
}

const newestFirst = "seq DESC"

func (t table[T]) name() string { return "board_" + t.noun + "s" }

// field is the SQL for a field of a row. An index serves only this spelling.
func field(name string) string { return "doc->>'" + name + "'" }

// schema returns the table, with an index for its alias and for each list of fields, such as "projectId status".
func (t table[T]) schema(indexes ...string) store.Schema {
	script := "CREATE TABLE " + t.name() + " (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, company TEXT NOT NULL, doc TEXT NOT NULL);"
	if indexes = append(indexes, ""); t.alias != "" {
		indexes = append(indexes, t.alias)
	}
	for _, index := range indexes {
		name, columns := t.name()+"_by_company", "company"
		for f := range strings.FieldsSeq(index) {
			name, columns = name+"_"+f, columns+", "+field(f)
		}
		script += fmt.Sprintf("CREATE INDEX %s ON %s (%s);", name, t.name(), columns)
	}
	return store.Schema{Name: t.name(), Steps: []string{script}}
}

// A where is a condition on rows. The zero one admits all.
type where struct {
	sql  string
	args []any
}

// is admits the rows in which a field has a value.
func is(name string, value any) where { return where{}.is(name, value) }

func (w where) is(name string, value any) where { return w.and(field(name)+" = ?", value) }

func (w where) and(sql string, args ...any) where {
	return where{w.sql + " AND " + sql, append(w.args[:len(w.args):len(w.args)], args...)}
}

// page returns up to limit rows, or all for -1.
func (t table[T]) page(s *scope, w where, limit, offset int) ([]T, error) {
	return t.scanPage(s, store.JSON[T], w, limit, offset)
}

// maxListed bounds the bytes of the rows that one list holds in memory, unless its caller has room for more.
const maxListed = 64 << 20

// listed is page for rows that a caller has asked for.
func (t table[T]) listed(s *scope, w where, limit, offset int) ([]T, error) {
	rows, size, most := 0, 0, max(s.room, maxListed)
	return t.scanPage(s, func(scan store.Scan) (row T, err error) {
		doc, err := store.Value[[]byte](scan)
		if size += len(doc); size > most {
			return row, wire.Errorf(wire.CodeLimit, "limit: these %ss pass the limit of %d MiB after %d; ask for fewer", t.noun, most>>20, rows)
		} else if rows++; err == nil {
			err = json.Unmarshal(doc, &row)
		}
		return row, err
	}, w, limit, offset)
}

func (t table[T]) scanPage(s *scope, scan func(store.Scan) (T, error), w where, limit, offset int) ([]T, error) {
	query := "SELECT doc FROM " + t.via + t.name() + " WHERE company = ?" + w.sql + " ORDER BY " + cmp.Or(t.order, "seq") + " LIMIT ? OFFSET ?"
	return store.All(s.q, scan, query, append(append([]any{s.company.ID}, w.args...), limit, offset)...)
}

func (t table[T]) all(s *scope, w where) ([]T, error) { return t.page(s, w, -1, 0) }

// first returns the first row in the table's order, or nil.
func (t table[T]) first(s *scope, w where) (*T, error) {
	rows, err := t.page(s, w, 1, 0)
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

// named returns the rows that have an alias, but no more than two.
func (t table[T]) named(s *scope, alias string) ([]T, error) {
	if t.alias == "" {
		return nil, nil
	}
	t.order = "" // the index has its own
	return t.page(s, is(t.alias, alias).and(cmp.Or(t.live, "1")), 2, 0)
}

// get returns the row that has an id, or else the only one with that alias.
func (t table[T]) get(s *scope, ref string) (row T, err error) {
	row, found, err := store.One(s.q, store.JSON[T], "SELECT doc FROM "+t.name()+" WHERE id = ? AND +company = ?", ref, s.company.ID)
	if found || err != nil {
		return row, err
	}
	switch rows, err := t.named(s, ref); {
	case err != nil:
		return row, err
	case len(rows) == 0:
		return row, wire.Errorf(api.CodeNotFound, "there is no %s %.80q in the company %q", t.noun, ref, s.company.Name)
	case len(rows) > 1:
		return row, wire.Errorf(api.CodeAmbiguous, "several %ss are named %.80q; give an id", t.noun, ref)
	default:
		return rows[0], nil
	}
}

// put stores a row as it is, and tells nobody.
func (t table[T]) put(s *scope, row *T) error {
	doc, err := json.Marshal(row)
	if err == nil {
		_, err = s.tx.Exec("INSERT INTO "+t.name()+" (id, company, doc) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET doc = excluded.doc",
			idOf(row), s.company.ID, string(doc))
	}
	return err
}

// drop deletes rows, and tells nobody.
func (t table[T]) drop(s *scope, w where) error {
	_, err := s.tx.Exec("DELETE FROM "+t.name()+" WHERE company = ?"+w.sql, append([]any{s.company.ID}, w.args...)...)
	return err
}

// unused fails if any other row of the company has an id among its values.
// It reads them all, which spares a list of what can refer to what.
func (s *scope) unused(id string) error {
	tables, err := store.All(s.q, store.Value[string], "SELECT tbl_name FROM sqlite_schema WHERE name GLOB 'board_*_by_company'"+
		" AND tbl_name NOT IN ('board_rulings', 'board_invites', 'board_restrictions')")
	gone := map[string]string{agents.name(): api.AgentTerminated, workspaces.name(): "archived"} // nobody can change such a row
	for _, name := range tables {
		user, found, err := store.One(s.q, store.Value[string], "SELECT coalesce(doc->>'identifier', doc->>'name', doc->>'title', id) FROM "+name+
			" WHERE company = ?1 AND id != ?2 AND instr(doc, json_quote(?2)) AND doc->>'status' IS NOT ?3 LIMIT 1", s.company.ID, id, gone[name])
		if err != nil {
			return err
		} else if found {
			return wire.Errorf(api.CodeConflict, "the %s %.80q refers to it; change that first", strings.TrimSuffix(name[len("board_"):], "s"), user)
		}
	}
	return err
}

// acyclic fails if following a field up from the row id comes back to it, or goes on too long.
func (t table[T]) acyclic(s *scope, id, name string, parent *string) error {
	for depth := 0; parent != nil; depth++ {
		if *parent == id {
			return invalid("%s: the %s would be its own ancestor", name, t.noun)
		} else if depth == api.MaxBoardList {
			return wire.Errorf(wire.CodeLimit, "%s: %ss nest at most %d deep", name, t.noun, depth)
		}
		var err error
		if parent, _, err = store.One(s.q, store.Value[*string], "SELECT "+field(name)+" FROM "+t.name()+" WHERE id = ?", *parent); err != nil {
			return err
		}
	}
	return nil
}

// room fails if a table has as many rows that meet w as it may.
func room[T any](s *scope, t table[T], w where, limit int, what string) error {
	last, err := t.page(s, w, 1, limit-1)
	if len(last) > 0 {
		return wire.Errorf(wire.CodeLimit, "%s: the limit is %d", what, limit)
	}
	return err
}

// maybe returns the row that a field refers to, or nil if it is null.
func (t table[T]) maybe(s *scope, id *string) (*T, error) {
	if id == nil {
		return nil, nil
	}
	row, err := t.get(s, *id)
	return &row, err
}

// latest returns the newest rows that meet w, oldest first.
func latest[T any](s *scope, t table[T], w where, limit int) ([]T, error) {
	t.order = newestFirst
	rows, err := t.page(s, w, limit, 0)
	slices.Reverse(rows)
	return rows, err
}
