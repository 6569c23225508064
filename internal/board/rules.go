package board

// What a field may hold.

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A rule checks the value that a caller gives a field, and returns what to store.
type rule func(s *scope, value json.RawMessage) (any, error)

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}

// about puts the name of a field in front of an error, if there is one.
func about(name string, err error) error {
	if e, ok := errors.AsType[*wire.Error](err); ok {
		return &wire.Error{Code: e.Code, Message: name + ": " + e.Message, Details: e.Details}
	}
	return err
}

// typed is the rule for a T, which errors call what.
func typed[T any](what string, check func(*scope, T) (any, error)) rule {
	return func(s *scope, value json.RawMessage) (any, error) {
		var v *T
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&v); err != nil || v == nil {
			return nil, invalid("it must be %s, not %.80s", what, value)
		}
		return check(s, *v)
	}
}

// checked is the rule for a string that check accepts.
func checked(check func(string) error) rule {
	return typed("a string", func(_ *scope, v string) (any, error) { return v, check(v) })
}

// optional lets null or "" clear a field.
func optional(r rule) rule {
	return func(s *scope, value json.RawMessage) (any, error) {
		if string(value) == "null" || string(value) == `""` {
			return nil, nil
		}
		return r(s, value)
	}
}

// needs keeps a field for callers that have a permission.
func needs(p api.Permission, r rule) rule {
	return func(s *scope, value json.RawMessage) (any, error) {
		if !s.caller.May(p) {
			return nil, wire.Errorf(api.CodeForbidden, "setting it needs the %s permission", p)
		}
		return r(s, value)
	}
}

func line() rule { return checked(checkLine) }

func checkLine(v string) error {
	if n := utf8.RuneCountInString(v); n > api.MaxBoardLine {
		return wire.Errorf(wire.CodeLimit, "it has %d characters; the limit is %d", n, api.MaxBoardLine)
	} else if strings.ContainsAny(v, "\r\n") {
		return invalid("it must be one line")
	}
	return checkText(v)
}

func text() rule { return checked(checkText) }

func checkText(v string) error {
	switch {
	case len(v) > api.MaxBoardText:
		return wire.Errorf(wire.CodeLimit, "it has %d bytes; the limit is %d", len(v), api.MaxBoardText)
	case strings.TrimSpace(v) == "":
		return invalid("it is empty")
	case strings.Contains(v, "\x00"): // which no command line or PostgreSQL text can hold
		return invalid("it has a NUL character")
	}
	return nil
}

func oneOf(choices ...string) rule {
	return checked(func(v string) error {
		if !slices.Contains(choices, v) {
			return invalid("it is one of %s, not %.80q", strings.Join(choices, ", "), v)
		}
		return nil
	})
}

// like is the rule for a string that fits a pattern, which errors call what.
func like(pattern, what string) rule {
	return checked(func(v string) error {
		if fits, _ := regexp.MatchString(pattern, v); !fits {
			return invalid("it must be %s, not %.80q", what, v)
		}
		return nil
	})
}

func colour() rule { return like(`^#[0-9a-fA-F]{6}$`, "a colour like #64748b") }

func flag() rule {
	return typed("true or false", func(_ *scope, v bool) (any, error) { return v, nil })
}

func number(least, most int) rule {
	return typed("a whole number", func(_ *scope, v int) (any, error) {
		if v < least || v > most {
			return nil, invalid("it goes from %d to %d, not %d", least, most, v)
		}
		return v, nil
	})
}

func object() rule {
	return typed("an object", func(_ *scope, v map[string]any) (any, error) {
		if n := len(encode(v)); n > api.MaxBoardObject {
			return nil, wire.Errorf(wire.CodeLimit, "it has %d bytes; the limit is %d", n, api.MaxBoardObject)
		}
		return v, nil
	})
}

// ref is the rule for the id of one of the company's rows, which a caller may give by its alias.
func ref[T any](t table[T]) rule {
	return typed("an id", func(s *scope, v string) (any, error) {
		row, err := t.get(s, v)
		return idOf(&row), err
	})
}

// setOf is the rule for a list of strings that has each once. null is the empty one.
func setOf(r rule) rule {
	list := typed("a list", func(s *scope, values []json.RawMessage) (any, error) {
		if len(values) > api.MaxBoardList {
			return nil, wire.Errorf(wire.CodeLimit, "it has %d entries; the limit is %d", len(values), api.MaxBoardList)
		}
		set := []any{}
		for _, value := range values {
			v, err := r(s, value)
			if err != nil {
				return nil, err
			} else if !slices.Contains(set, v) {
				set = append(set, v)
			}
		}
		return set, nil
	})
	return func(s *scope, value json.RawMessage) (any, error) {
		if string(value) == "null" {
			return []any{}, nil
		}
		return list(s, value)
	}
}

// vet applies a rule to a parameter, unless that is "".
func (s *scope) vet(name, value string, r rule) error {
	if value == "" {
		return nil
	}
	_, err := r(s, encode(value))
	return about(name, err)
}

// checkWhole bounds a value that has many texts.
func checkWhole(name string, v any) error {
	if text := encode(v); len(text) > api.MaxBoardObject {
		return wire.Errorf(wire.CodeLimit, "%s has %d bytes; the limit is %d", name, len(text), api.MaxBoardObject)
	} else if bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), []byte(`\u0000`)) {
		return invalid("%s has a NUL character", name)
	}
	return nil
}
