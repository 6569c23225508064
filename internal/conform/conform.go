// Package conform checks a JSON value against a plugin's JSON Schema, and names
// the field that does not fit. It fetches nothing: a schema can refer only to itself.
//
// A field with format secret-ref holds a reference to a secret, which is an object
// whatever type the schema gives it.
package conform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	// base is where a schema is put, so that any part of it can be made the root.
	base       = "/definitions/root"
	maxReason  = 300 // characters
	secretForm = `{"type": "secret_ref", "secretId": NAME}`
)

// A schema is a plugin's, adapted to the validator.
type schema struct {
	doc     any
	dialect string
	parts   map[string]*jsonschema.Resolved // by pointer
}

// Valid reports why a schema cannot be used, if it cannot.
func Valid(text json.RawMessage) error {
	s, err := load(text)
	if err == nil {
		_, err = s.at(base)
	}
	return err
}

// Check reports the first way in which value, as encoding/json decodes it into an any, does not fit. No schema allows all.
func Check(text json.RawMessage, value any) error {
	s, err := load(text)
	if err != nil {
		return err
	}
	root, err := s.at(base)
	if err != nil {
		return err
	}
	if value = plain(value); !s.affords(value) {
		return errors.New("checking it would take too many steps; the value must be smaller, or the schema simpler")
	}
	failure := root.Validate(value)
	if failure == nil {
		return nil
	}
	field, reason := s.locate(failure, value)
	if field == "" {
		return fmt.Errorf("%.*s", maxReason, reason)
	}
	return fmt.Errorf("%.*s: %.*s", maxReason, strings.TrimPrefix(field, "."), maxReason, reason)
}

// plain strips named types, such as a plugin.Object's.
func plain(value any) (out any) {
	text, _ := json.Marshal(value) // it came from JSON
	_ = json.Unmarshal(text, &out)
	return out
}

func load(text json.RawMessage) (*schema, error) {
	s := &schema{doc: true, dialect: "http://json-schema.org/draft-07/schema#", parts: map[string]*jsonschema.Resolved{}}
	if len(text) > 0 && string(text) != "null" {
		if err := json.Unmarshal(text, &s.doc); err != nil {
			return nil, fmt.Errorf("the schema is not JSON: %w", err)
		}
	}
	if root, ok := s.doc.(map[string]any); ok {
		if named, _ := root["$schema"].(string); strings.Contains(named, "2020-12") {
			s.dialect = "https://json-schema.org/draft/2020-12/schema"
		}
	}
	adapt(s.doc)
	return s, s.checkLoops()
}

// locate follows the validator's trail of schemas through the value.
func (s *schema) locate(failure error, value any) (field, reason string) {
	for last := base; ; {
		inner := errors.Unwrap(failure)
		if inner == nil {
			return field, reword(failure.Error())
		}
		path := strings.TrimPrefix(strings.TrimSuffix(failure.Error(), ": "+inner.Error()), "validating ")
		if step, ok := strings.CutPrefix(path, last+"/"); ok {
			name, child := s.descend(path, step, value)
			field, value = field+name, child
		}
		if node, _ := s.node(path).(map[string]any); node["format"] == "secret-ref" {
			return field, "it must refer to a secret, as " + secretForm // and never repeats what may be the secret
		}
		last, failure = path, inner
	}
}

// descend returns the part of value that failed the schema at path, which step leads to from its parent.
func (s *schema) descend(path, step string, value any) (name string, child any) {
	keyword, key, keyed := strings.Cut(step, "/")
	fails := func(child any) bool {
		part, err := s.at(path)
		return err == nil && part.Validate(child) != nil
	}
	switch value := value.(type) {
	case map[string]any:
		if keyword == "properties" {
			return "." + unescape(key), value[unescape(key)]
		}
		parent, _ := s.node(strings.TrimSuffix(path, "/"+step)).(map[string]any)
		declared, _ := parent["properties"].(map[string]any)
		if keyword == "additionalProperties" || keyword == "patternProperties" {
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if declared[key] == nil && fails(value[key]) {
					return "." + key, value[key]
				}
			}
		}
	case []any:
		if keyword == "items" || keyword == "prefixItems" {
			i, _ := strconv.Atoi(key)
			if !keyed {
				i = slices.IndexFunc(value, fails)
			}
			if i >= 0 && i < len(value) {
				return fmt.Sprintf("[%d]", i), value[i]
			}
		}
	}
	return "", value
}

func reword(reason string) string {
	reason = strings.ReplaceAll(reason, "<invalid reflect.Value>", "null")
	reason, _, _ = strings.Cut(reason, "\n")
	switch keyword, rest, _ := strings.Cut(reason, ": "); keyword {
	case "required":
		return rest
	case "type":
		if i := strings.LastIndex(rest, " has type "); i >= 0 {
			return "it" + rest[i:]
		}
	case "anyOf", "oneOf":
		return "it does not fit " + keyword + " the forms that the schema allows"
	case "not":
		return "the schema does not allow it"
	}
	return cmp.Or(reason, "it does not fit")
}

// at returns a validator for the part of the schema that a pointer names.
func (s *schema) at(pointer string) (*jsonschema.Resolved, error) {
	if s.parts[pointer] != nil {
		return s.parts[pointer], nil
	}
	text, _ := json.Marshal(map[string]any{ // it came from JSON
		"$schema": s.dialect, "definitions": map[string]any{"root": s.doc},
		"allOf": []any{map[string]any{"$ref": (&url.URL{Fragment: pointer}).String()}},
	})
	var whole jsonschema.Schema
	err := json.Unmarshal(text, &whole)
	if err == nil {
		s.parts[pointer], err = whole.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be used: %.*s", maxReason, strings.ReplaceAll(err.Error(), base, ""))
	}
	return s.parts[pointer], nil
}
