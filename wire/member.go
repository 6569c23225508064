package wire

import "encoding/json"

// WithMember adds a top-level member to a request or a notification, beside its
// method and parameters. The name must not be one that the protocol uses.
func WithMember(name string, value any) CallOption {
	return func(o *callOptions) { o.members = append(o.members, member{name, value}) }
}

type member struct {
	name  string
	value any
}

func (m *message) addMembers(members []member) error {
	for _, extra := range members {
		switch extra.name {
		case "jsonrpc", "id", "method", "params", "timeoutMs", "idempotencyKey", "result", "error":
			return Errorf(CodeInvalidArgument, "the member %q belongs to the protocol", extra.name)
		}
		value, err := marshal(extra.value)
		if err != nil {
			return Errorf(CodeInvalidArgument, "encode the member %q: %w", extra.name, err)
		}
		m.extra = append(append(appendString(append(m.extra, ','), extra.name), ':'), value...)
	}
	return nil
}

// Member returns a top-level member of the message as it was sent, or nil if it
// is absent. Only a notification has no "id".
func (r *Request) Member(name string) (value json.RawMessage) {
	if r.object == nil {
		return nil
	}
	isName, wanted := true, false
	for v := range values(r.object) {
		if isName {
			s, _ := unquote(v)
			wanted = s == name
		} else if wanted {
			value = v
		}
		isName = !isName
	}
	return value
}
