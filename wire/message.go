package wire

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
)

// The protocol's own methods, under the prefix that JSON-RPC reserves.
const (
	reservedPrefix = "rpc."

	methodHandshake    = "rpc.handshake"
	methodCancel       = "rpc.cancel"
	methodEvent        = "rpc.event"
	methodRevoked      = "rpc.revoked"
	methodClose        = "rpc.close"
	methodStreamOpen   = "rpc.stream.open"
	methodStreamEnd    = "rpc.stream.end"
	methodStreamCancel = "rpc.stream.cancel"
)

const null = "null"

// A message is the members of one JSON-RPC object, each still encoded, and nil
// if absent.
type message struct {
	version, id, method, params json.RawMessage
	timeout, key                json.RawMessage
	result, err                 json.RawMessage

	object []byte // all of a message that was received
	extra  []byte // further members to send, each after a comma
}

// splitMessage takes an object apart without decoding its members, so that
// parameters and results are decoded once, by whoever knows their type.
func splitMessage(object []byte) (m message) {
	m.object = object
	var name []byte
	for v := range values(object) {
		if name == nil {
			name = v
			continue
		}
		m.set(name, v)
		name = nil
	}
	return m
}

func (m *message) set(quotedName, value []byte) {
	name := quotedName[1 : len(quotedName)-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		s, _ := unquote(quotedName)
		name = []byte(s)
	}
	switch string(name) {
	case "jsonrpc":
		m.version = value
	case "id":
		m.id = value
	case "method":
		m.method = value
	case "params":
		m.params = unlessNull(value)
	case "timeoutMs":
		m.timeout = unlessNull(value)
	case "idempotencyKey":
		m.key = unlessNull(value)
	case "result":
		m.result = value
	case "error":
		m.err = unlessNull(value)
	}
}

// splitPrefix returns the members that begin in the start of a message that is
// too large to hold. One that is cut short is reported as null.
func splitPrefix(prefix []byte) (m message) {
	dec := json.NewDecoder(bytes.NewReader(prefix))
	if t, _ := dec.Token(); t != json.Delim('{') {
		return m
	}
	for {
		t, _ := dec.Token()
		name, ok := t.(string)
		if !ok {
			return m
		}
		var value json.RawMessage
		if dec.Decode(&value) != nil || dec.InputOffset() == int64(len(prefix)) {
			if name == "error" {
				name = "result" // a null error would not mark a response
			}
			m.set(appendString(nil, name), []byte(null))
			return m
		}
		m.set(appendString(nil, name), value)
	}
}

func (m *message) isResponse() bool {
	return m.method == nil && (m.result != nil || m.err != nil)
}

// replyID returns the id to answer m with, which is null unless m has a string
// or a number. ok is false if it has an id of another type.
func (m *message) replyID() (id json.RawMessage, ok bool) {
	if m.id != nil && strings.IndexByte(`"-0123456789n`, m.id[0]) >= 0 {
		return m.id, true
	}
	return json.RawMessage(null), m.id == nil
}

// values yields the elements of an array, or the names and values of an object
// in turn. The input must be valid JSON that starts with its bracket.
func values(b []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		depth, start := 0, 1
		for i := 1; depth >= 0; i++ {
			switch b[i] {
			case '"':
				i = closingQuote(b, i)
				continue
			case '{', '[':
				depth++
				continue
			case '}', ']':
				if depth--; depth >= 0 {
					continue
				}
			case ',', ':':
				if depth > 0 {
					continue
				}
			default:
				continue
			}
			if v := trimSpace(b[start:i]); len(v) > 0 && !yield(v[:len(v):len(v)]) {
				return
			}
			start = i + 1
		}
	}
}

func trimSpace(b []byte) []byte { return bytes.Trim(b, " \t\r\n") }

func unlessNull(v json.RawMessage) json.RawMessage {
	if string(v) == null {
		return nil
	}
	return v
}

// structured reports whether params are what plain JSON-RPC allows.
func structured(params json.RawMessage) bool {
	return params == nil || params[0] == '{' || params[0] == '['
}

// unquote decodes a valid JSON value if it is a string.
func unquote(v []byte) (string, bool) {
	if len(v) == 0 || v[0] != '"' {
		return "", false
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1]), true
	}
	var s string
	err := json.Unmarshal(v, &s)
	return s, err == nil
}

// marshal encodes v on one line.
func marshal(v any) (json.RawMessage, error) {
	if raw, ok := v.(json.RawMessage); v == nil || ok && len(raw) == 0 {
		return json.RawMessage(null), nil
	}
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return b.Bytes()[:b.Len()-1], nil
}

// mustMarshal is for values that hold only strings and numbers.
func mustMarshal(v any) json.RawMessage {
	b, err := marshal(v)
	if err != nil {
		panic(err)
	}
	return b
}

func appendString(b []byte, s string) []byte {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return append(b, mustMarshal(s)...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}

// encode returns m as a JSON-RPC object, with no line end.
func (m *message) encode() []byte {
	members := [...]struct {
		prefix string
		value  []byte
	}{
		{`,"id":`, m.id},
		{`,"method":`, m.method},
		{`,"timeoutMs":`, m.timeout},
		{`,"idempotencyKey":`, m.key},
		{`,"params":`, m.params},
		{`,"result":`, m.result},
		{`,"error":`, m.err},
	}
	b := make([]byte, 0, 128+len(m.params)+len(m.result)+len(m.err)+len(m.extra))
	b = append(b, `{"jsonrpc":"2.0"`...)
	for _, member := range members {
		if member.value != nil {
			b = append(append(b, member.prefix...), member.value...)
		}
	}
	return append(append(b, m.extra...), '}')
}

// notification encodes one of the protocol's own notifications.
func notification(method string, params json.RawMessage) []byte {
	m := message{method: appendString(nil, method), params: params}
	return m.encode()
}

// withMember adds an encoded value to an encoded object, unless it is absent or
// null. That spares the value a second pass through the encoder.
func withMember(object []byte, name string, value json.RawMessage) []byte {
	if unlessNull(value) == nil {
		return object
	}
	if object = object[:len(object)-1]; len(object) > 1 {
		object = append(object, ',')
	}
	object = append(appendString(object, name), ':')
	return append(append(object, value...), '}')
}

// response encodes the answer to a request: err if there is one, or result.
func response(id, result json.RawMessage, err error) []byte {
	m := message{id: id, result: result}
	if err != nil {
		m.result, m.err = nil, EncodeError(err)
	}
	return m.encode()
}
