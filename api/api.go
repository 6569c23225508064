// Package api declares berth's methods, their types, its events and its error
// codes. Each operation is declared here once; the daemon's table, the client
// and the API reference are all built on these declarations.
//
// Everything exported is a promise: later releases add to it, and neither
// remove nor rename.
package api

import (
	"reflect"
	"slices"
	"unicode/utf8"
)

// A Permission is what a caller needs to call a method.
type Permission string

// The permissions. The owner has all of them.
const (
	PermObserve Permission = "observe" // read any session, its output and the events
	PermControl Permission = "control" // start, type into, stop and remove any session
	PermMail    Permission = "mail"    // send and read the caller's own mail
	PermSelf    Permission = "self"    // tell of the caller's own session
	PermAdmin   Permission = "admin"   // manage the daemon
)

// A Spec describes a method.
type Spec struct {
	Name       string
	Doc        string
	Permission Permission
	Params     reflect.Type
	Result     reflect.Type
}

// Changes reports whether the method takes an operation id.
func (s Spec) Changes() bool {
	return reflect.PointerTo(s.Params).Implements(reflect.TypeFor[Changing]())
}

// A Method is a Spec that carries its parameter and result types.
type Method[P, R any] struct{ Spec }

var specs = make([]Spec, 0, 320) // every process pays for what growing it would leave behind

func declare[P, R any](name string, permission Permission, doc string) Method[P, R] {
	spec := Spec{name, doc, permission, reflect.TypeFor[P](), reflect.TypeFor[R]()}
	specs = append(specs, spec)
	return Method[P, R]{spec}
}

// Methods returns every method.
func Methods() []Spec { return slices.Clone(specs) }

// Empty stands for no parameters, or no result.
type Empty struct{}

// Op is embedded in the parameters of each method that changes something.
type Op struct {
	// OperationID makes a retry safe: the same id with the same parameters
	// returns the first result. With other parameters it is refused.
	OperationID string `json:"operationId,omitempty"`
	// OperationScope counts as one more parameter when a retry is compared. A
	// call that is one step of several can name the whole with it.
	OperationScope string `json:"operationScope,omitempty"`
}

// BriefOperation starts the operation ids that a client makes up for its own
// retries. They are remembered for a day, and all others for 90.
const BriefOperation = "brief:"

// Operation returns o. Through it, parameters implement [Changing].
func (o *Op) Operation() *Op { return o }

// Changing is implemented by a pointer to parameters that embed [Op].
type Changing interface{ Operation() *Op }

// CheckOperationID reports whether id can be an operation id.
func CheckOperationID(id string) error {
	if n := utf8.RuneCountInString(id); n < 1 || n > MaxOperationID {
		return invalid("an operation id has 1 to %d characters, not %d", MaxOperationID, n)
	}
	return nil
}
