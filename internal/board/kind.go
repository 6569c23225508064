package board

// Adding, changing, listing and removing, for every kind of row.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A kind is a table, with what callers may do to its rows and what follows from that.
// Kinds are made by functions, so that no holder pays for them at its start.
type kind[T any] struct {
	table[T]
	blank    T               // a new row's defaults
	rules    map[string]rule // the fields that callers may set
	required []string        // those that a new row must be given
	unique   bool            // no two live rows share an alias
	tells    []string        // the fields that its events always have
	// settle checks a row as a whole and derives its other fields, before it is stored. before is nil for a new one.
	settle func(s *scope, before, after *T) error
	// saved acts on a change, after its event.
	saved func(s *scope, before, after *T) error
}

// A doc is a row, a patch or a filter, field by field.
type doc = map[string]json.RawMessage

// docOf returns the fields of a row, or of parameters less those that are about the call.
func docOf(v any) (d doc) {
	_ = json.Unmarshal(encode(v), &d) // it is an object
	for _, key := range []string{"operationId", "operationScope", "company", "limit", "offset"} {
		delete(d, key)
	}
	return d
}

func encode(v any) json.RawMessage {
	text, _ := json.Marshal(v) // api types and decoded JSON always encode
	return text
}

// clone returns a row that shares nothing with the one given.
func clone[T any](row *T) *T {
	c := new(T)
	_ = json.Unmarshal(encode(row), c) // it is what was just encoded
	return c
}

// The fields of an api.Row are reached by name, since api.Project has them without embedding it.
func rowField(row any, name string) reflect.Value {
	return reflect.ValueOf(row).Elem().FieldByName(name)
}

func idOf(row any) string { return rowField(row, "ID").String() }

// newRow returns the common fields of a row that is added now.
func (s *scope) newRow() api.Row {
	return api.Row{ID: uuid.NewString(), CompanyID: s.company.ID, CreatedAt: s.now, UpdatedAt: s.now}
}

// apply returns a copy of row with a patch, each field of which has passed its rule.
func (k kind[T]) apply(s *scope, row *T, patch doc) (*T, error) {
	fields := docOf(row)
	for _, name := range slices.Sorted(maps.Keys(patch)) {
		check := k.rules[name]
		if check == nil {
			return nil, invalid("%.80q is no field of the %s that can be set; these are: %s", name, k.noun, strings.Join(slices.Sorted(maps.Keys(k.rules)), ", "))
		}
		value, err := check(s, patch[name])
		if err != nil {
			return nil, about(name, err)
		}
		fields[name] = encode(value)
	}
	after := new(T)
	return after, json.Unmarshal(encode(fields), after)
}

// draft returns a new row that has some fields, and is not stored yet.
func (k kind[T]) draft(s *scope, fields doc) (*T, error) {
	for _, name := range k.required {
		if fields[name] == nil {
			return nil, invalid("%s: it is missing", name)
		}
	}
	row, common := k.blank, s.newRow()
	for _, name := range []string{"ID", "CompanyID", "CreatedAt", "UpdatedAt"} {
		rowField(&row, name).Set(rowField(&common, name))
	}
	return k.apply(s, &row, fields)
}

// add stores a new row that has the fields of params.
func (k kind[T]) add(s *scope, params any) (none T, err error) {
	row, err := k.draft(s, docOf(params))
	if err != nil {
		return none, err
	}
	return k.save(s, nil, row)
}

func (k kind[T]) edit(s *scope, p api.EditParams) (T, error) {
	before, err := k.show(s, api.RowRef{ID: p.ID})
	if err != nil {
		return before, err
	}
	after, err := k.apply(s, &before, p.Patch)
	if err != nil {
		return before, err
	}
	return k.save(s, &before, after)
}

// update stores what change makes of a row, which passes no rule.
func (k kind[T]) update(s *scope, ref string, change func(*T) error) (T, error) {
	before, err := k.get(s, ref)
	if err != nil {
		return before, err
	}
	after := clone(&before)
	if err := change(after); err != nil {
		return before, err
	}
	return k.save(s, &before, after)
}

// save settles and stores a row, and logs NOUN.created or NOUN.updated. If nothing changed, it does neither.
func (k kind[T]) save(s *scope, before, after *T) (none T, err error) {
	if k.settle != nil {
		if err := k.settle(s, before, after); err != nil {
			return none, err
		}
	}
	fields := docOf(after)
	event, payload := k.noun+".created", map[string]any{}
	if before != nil {
		if event, payload = k.noun+".updated", changes(docOf(before), fields); payload == nil {
			return *after, nil
		}
	}
	for _, name := range k.tells {
		payload[name] = fields[name]
	}
	rowField(after, "UpdatedAt").Set(reflect.ValueOf(s.now))
	if err := cmp.Or(k.put(s, after), k.checkUnique(s, fields), s.emit(event, k.noun, idOf(after), payload)); err != nil || k.saved == nil {
		return *after, err
	}
	err = k.saved(s, before, after)
	return *after, err
}

// checkUnique looks for a second row with the alias of one that was just stored.
func (k kind[T]) checkUnique(s *scope, fields doc) error {
	var alias string
	if !k.unique || json.Unmarshal(fields[k.alias], &alias) != nil {
		return nil
	}
	rows, err := k.named(s, alias)
	if len(rows) > 1 {
		return wire.Errorf(api.CodeNameTaken, "%s: another %s has %.80q already; choose a different one", k.alias, k.noun, alias)
	}
	return err
}

// changes returns Paperclip's payload for an update, or nil if the rows are equal.
func changes(before, after doc) map[string]any {
	payload, pairs, previous := map[string]any{}, map[string]any{}, map[string]any{}
	for name, now := range after {
		if was := before[name]; !bytes.Equal(was, now) {
			payload[name], previous[name], pairs[name] = now, was, doc{"from": was, "to": now}
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	payload["changes"], payload["_previous"] = pairs, previous
	return payload
}

func (t table[T]) show(s *scope, p api.RowRef) (T, error) {
	row, err := t.get(s, p.ID)
	return row, about(t.noun+"Id", err)
}

// remove deletes a row that nothing refers to, and logs NOUN.deleted.
func (k kind[T]) remove(s *scope, p api.RowChange) (T, error) {
	row, err := k.show(s, api.RowRef{ID: p.ID})
	if err != nil {
		return row, err
	}
	id := idOf(&row)
	if err := s.unused(id); err != nil {
		return row, err
	}
	return row, cmp.Or(k.drop(s, where{}.and("id = ?", id)), s.emit(k.noun+".deleted", k.noun, id, map[string]any{}))
}

type paged interface {
	tenanted
	Page() api.PageParams
}

// list returns a page of the rows that meet w, and equal each parameter that has a rule.
func (k kind[T]) list(s *scope, p paged, w where) ([]T, error) {
	filter := docOf(p)
	for _, name := range slices.Sorted(maps.Keys(filter)) {
		if check := k.rules[name]; check != nil {
			value, err := check(s, filter[name])
			if err != nil {
				return nil, about(name, err)
			}
			w = w.is(name, value)
		}
	}
	return k.listed(s, w, cmp.Or(p.Page().Limit, api.MaxBoardPage), p.Page().Offset)
}

// adding binds a method that adds a row with the fields of its parameters.
func adding[P tenanted, T any](b binder, m api.Method[P, T], k kind[T]) {
	command(b, m, func(s *scope, p P) (T, error) { return k.add(s, p) })
}

// listing binds a method that lists the rows that equal its parameters.
func listing[P paged, T any](b binder, m api.Method[P, []T], k kind[T]) {
	query(b, m, func(s *scope, p P) ([]T, error) { return k.list(s, p, where{}) })
}
