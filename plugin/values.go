package plugin

// The building blocks of parameters and results.

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
)

// Void is the result of a method that has none. It is sent as null.
type Void struct{}

// MarshalJSON returns null.
func (Void) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// UnmarshalJSON accepts any value.
func (*Void) UnmarshalJSON([]byte) error { return nil }

// An Object is a JSON object.
type Object map[string]any

// MarshalJSON encodes nil as {}.
func (o Object) MarshalJSON() ([]byte, error) { return encodeOr(map[string]any(o), o == nil, "{}") }

// Strings is a JSON object whose values are strings.
type Strings map[string]string

// MarshalJSON encodes nil as {}.
func (s Strings) MarshalJSON() ([]byte, error) { return encodeOr(map[string]string(s), s == nil, "{}") }

// A List is a JSON array.
type List[T any] []T

// MarshalJSON encodes nil as [].
func (l List[T]) MarshalJSON() ([]byte, error) { return encodeOr([]T(l), l == nil, "[]") }

// Values are HTTP headers or query parameters. On the wire, a name with one value
// has a string, and any other an array.
type Values map[string][]string

// MarshalJSON encodes nil as {}.
func (v Values) MarshalJSON() ([]byte, error) {
	o := make(Object, len(v))
	for name, values := range v {
		if o[name] = List[string](values); len(values) == 1 {
			o[name] = values[0]
		}
	}
	return o.MarshalJSON()
}

// UnmarshalJSON accepts both forms.
func (v *Values) UnmarshalJSON(data []byte) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return err
	}
	*v = make(Values, len(members))
	for name, raw := range members {
		values := []string{""}
		if json.Unmarshal(raw, &values[0]) != nil && json.Unmarshal(raw, &values) != nil {
			return fmt.Errorf("%q must be a string or an array of strings", name)
		}
		(*v)[name] = values
	}
	return nil
}

func encodeOr(v any, isNil bool, empty string) ([]byte, error) {
	if isNil {
		return []byte(empty), nil
	}
	return encode(v)
}

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// JSON encodes v for a field that takes any value. It panics if v has no JSON
// form, which in a handler fails only that call.
func JSON(v any) json.RawMessage {
	raw, err := encode(v)
	if err != nil {
		panic(fmt.Errorf("plugin.JSON: %w", err))
	}
	return raw
}

// Bytes is a chunk of a duplex channel, which is never empty. It travels as
// standard, padded base64, and only the one spelling that an encoder gives is
// accepted: no line breaks, other alphabets or stray bits.
type Bytes []byte

var errChunk = errors.New("a chunk must be at least one byte, in canonical base64")

// MarshalText fails for an empty chunk, which the other side would refuse.
func (b Bytes) MarshalText() ([]byte, error) {
	if len(b) == 0 {
		return nil, errChunk
	}
	return base64.StdEncoding.AppendEncode(nil, b), nil
}

// UnmarshalJSON refuses all but a well-formed chunk, null included.
func (b *Bytes) UnmarshalJSON(data []byte) error {
	if len(data) < 2 || data[0] != '"' || data[len(data)-1] != '"' {
		return errChunk
	}
	text := data[1 : len(data)-1]
	if bytes.IndexByte(text, '\\') >= 0 { // some encoders escape "/" or "+"
		var s string
		if err := json.Unmarshal(data, &s); err != nil {
			return err
		}
		text = []byte(s)
	}
	decoded, err := base64.StdEncoding.Strict().AppendDecode(nil, text)
	// Even a strict decoder skips line breaks, which the length gives away.
	if err != nil || len(decoded) == 0 || base64.StdEncoding.EncodedLen(len(decoded)) != len(text) {
		return errChunk
	}
	*b = decoded
	return nil
}
