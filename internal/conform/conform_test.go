package conform_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/conform"
)

func TestErrorsNameTheField(t *testing.T) {
	schema := json.RawMessage(`{
		"$id": "https://example.test/s", "type": "object", "required": ["name"], "additionalProperties": false,
		"definitions": {"host": {"type": "object", "required": ["port"], "properties": {"port": {"type": "integer", "maximum": 9}}}},
		"properties": {
			"name": {"type": "string", "pattern": "^(?!x)"},
			"a/b c": {"enum": [1, 2]},
			"hosts": {"type": "array", "items": {"$ref": "#/definitions/host"}},
			"env": {"type": "object", "additionalProperties": {"type": "string"}},
			"either": {"anyOf": [{"type": "string"}, {"type": "null"}]},
			"child": {"$ref": "#"},
			"token": {"type": "string", "format": "secret-ref", "minLength": 3}
		}}`)
	for value, want := range map[string]string{
		`{"name": "n", "token": {"type": "secret_ref", "secretId": "S", "version": "latest"}}`: "",
		`{}`:                                     `missing properties: ["name"]`,
		`{"name": 1}`:                            `name: it has type "integer", want "string"`,
		`{"name": null}`:                         `name: it has type "null", want "string"`,
		`{"name": "n", "extra": 1}`:              `unexpected additional properties ["extra"]`,
		`{"name": "n", "a/b c": 3}`:              `a/b c: enum: 3`,
		`{"name": "n", "either": 3}`:             `either: it does not fit`,
		`{"name": "n", "child": {"name": true}}`: `child.name: it has type`,
		`{"name": "n", "hosts": [{"port": 1}, {"port": 10}]}`: `hosts[1].port: maximum`,
		`{"name": "n", "hosts": [{}]}`:                        `hosts[0]: missing properties: ["port"]`,
		`{"name": "n", "env": {"A": "a", "B": 2}}`:            `env.B: it has type`,
		`{"name": "n", "token": "hunter2"}`:                   `token: it must refer to a secret`,
	} {
		var decoded any
		if err := json.Unmarshal([]byte(value), &decoded); err != nil {
			t.Fatal(err)
		}
		err := conform.Check(schema, decoded)
		if (err == nil) != (want == "") || err != nil && (!strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: got %v, want %s", value, err, want)
		}
	}
}

func TestUnusableSchemas(t *testing.T) {
	for _, schema := range []string{
		`{"$ref": "#"}`, `{"allOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"not": {"$ref": "#"}}}}`,
		`{"$ref": "other.json"}`, `{"$ref": "#/missing"}`, `{"type": 3}`,
	} {
		if conform.Valid(json.RawMessage(schema)) == nil {
			t.Errorf("%s counts as usable", schema)
		}
	}
	if err := conform.Check(json.RawMessage(`{"ALLOF": [{"$ref": "#"}]}`), 1); err != nil {
		t.Errorf("with an unknown keyword: %v", err)
	}
	if err := conform.Check(nil, map[string]any{"a": 1}); err != nil {
		t.Errorf("with no schema: %v", err)
	}
}

func TestEffortIsBounded(t *testing.T) {
	doubling := `{"$ref": "#/$defs/0", "$defs": {"64": true`
	var nested any
	for i := range 64 {
		doubling += fmt.Sprintf(`, "%d": {"allOf": [{"$ref": "#/$defs/%d"}, {"$ref": "#/$defs/%[2]d"}]}`, i, i+1)
		nested = []any{nested}
	}
	for _, schema := range []string{doubling + "}}", `{"allOf": [{"items": {"$ref": "#"}}, {"items": {"$ref": "#"}}]}`} {
		if err := conform.Check(json.RawMessage(schema), nested); err == nil || !strings.Contains(err.Error(), "too many steps") {
			t.Errorf("%.60s: %v", schema, err)
		}
	}
	rows := slices.Repeat([]any{map[string]any{"a": "text", "b": 1}}, 20_000)
	if err := conform.Check(json.RawMessage(`{"items": {"properties": {"a": {"type": "string"}, "b": {"type": "integer"}}}}`), rows); err != nil {
		t.Errorf("a large value: %v", err)
	}
}
