package dispatch

import (
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A Member is a caller's place in its company. Whatever its permissions, it
// reaches only the methods that were given to [Share].
type Member struct {
	Role string
	// Granted names the methods that it may call without their permission.
	Granted []string
	// Refused is told of each call that fails as forbidden.
	Refused func(method string, err error)
}

type share struct {
	need  api.Permission
	guard any
}

// Share opens m to the members that have need, which replaces its own permission. Its
// guard, or if that is nil its handler, must hold them to their company.
func Share[P, R any](t *Table, m api.Method[P, R], need api.Permission, guard Guard[P, R]) {
	t.shared[m.Name] = share{need, guard}
}

// Permit returns nil if caller may call a method, and otherwise says why not.
func (t *Table) Permit(caller Caller, m api.Spec) error {
	switch s, open := t.shared[m.Name]; {
	case caller.Member == nil:
		if !caller.May(m.Permission) {
			return wire.Errorf(api.CodeForbidden, "%s needs the %s permission", m.Name, m.Permission)
		}
	case !open || s.need == api.PermAdmin:
		return wire.Errorf(api.CodeForbidden, "%s is closed to members; ask the person who runs this berth", m.Name)
	case !caller.May(s.need) && !slices.Contains(caller.Member.Granted, m.Name):
		return wire.Errorf(api.CodeForbidden, "%s needs the %s permission, which the role %s lacks; ask an admin of the company", m.Name, s.need, caller.Member.Role)
	}
	return nil
}

// guardOf returns what serves caller in place of a method's handler, if anything does.
func (t *Table) guardOf(caller Caller, method string) any {
	if caller.Member != nil {
		return t.shared[method].guard
	} else if caller.Sandbox != "" {
		return t.admitted[method]
	}
	return nil
}
