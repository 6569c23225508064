package api

import (
	"strings"
	"time"
)

// Methods for secrets. None returns a value: that only ever reaches a sandbox that was given it.
var (
	SecretSet = declare[SecretSetParams, Secret]("secret.set", PermAdmin,
		"Stores a secret, encrypted, in place of any with that name.")
	SecretList = declare[Empty, []Secret]("secret.list", PermAdmin,
		"Lists the secrets in order of name, without their values.")
	SecretRemove = declare[SecretRemoveParams, Secret]("secret.remove", PermAdmin,
		"Deletes a secret.")
)

// Events of secrets. The data of each is a Secret.
const (
	EventSecretSet     = "secret.set"
	EventSecretRemoved = "secret.removed"
)

// Limits on secrets.
const (
	MaxSecrets    = 1024
	MaxSecretName = 128      // bytes
	MaxSecret     = 64 << 10 // bytes in a value
)

// A Secret is a stored value, which reaches a sandbox as the variable of its name.
type Secret struct {
	Name      string    `json:"name"`
	UpdatedAt time.Time `json:"updatedAt"`
	// Lost says that the key it was stored under is gone, so it has to be set again.
	Lost bool `json:"lost,omitempty"`
}

// CheckSecretName reports whether name can be a secret's. Its error does not
// repeat the name, which may be a value in the wrong place.
func CheckSecretName(name string) error {
	const digits = "0123456789"
	const others = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	if name == "" || len(name) > MaxSecretName || strings.Trim(name, digits+others) != "" || strings.Contains(digits, name[:1]) {
		return invalid("a secret's name is a variable's, like NPM_TOKEN: up to %d letters, digits or _, with no digit first", MaxSecretName)
	}
	return nil
}

// SecretSetParams is a secret to store.
type SecretSetParams struct {
	Op
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Validate reports the first bad parameter.
func (p SecretSetParams) Validate() error {
	switch {
	case p.Value == "":
		return invalid("the secret's value is empty")
	case len(p.Value) > MaxSecret:
		return invalid("a secret has at most %d bytes", MaxSecret)
	case strings.Contains(p.Value, "\x00"):
		return invalid("a variable cannot hold a NUL byte; encode the secret, for example with base64")
	}
	return CheckSecretName(p.Name)
}

// SecretRemoveParams names a secret to delete.
type SecretRemoveParams struct {
	Op
	Name string `json:"name"`
}

// Validate reports a bad name.
func (p SecretRemoveParams) Validate() error { return CheckSecretName(p.Name) }
