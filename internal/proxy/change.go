package proxy

import (
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A Change makes new rules of those that a sandbox or a plugin has and those that
// a caller gave. kind says which of the two it is, as its command does.
type Change func(kind string, have, given Rules) (Rules, error)

// Apply makes the change to rules that are text.
func (change Change) Apply(kind string, have, given []string) ([]string, error) {
	asked, err := ParseRules(given)
	if err != nil {
		return nil, err
	}
	rules, err := ParseRules(have)
	if err == nil {
		rules, err = change(kind, rules, asked)
	}
	return rules.Strings(), err
}

// Allow is the Change that adds rules.
func Allow(kind string, have, given Rules) (Rules, error) {
	for _, rule := range given {
		if !slices.Contains(have, rule) {
			have = append(have, rule)
		}
	}
	if len(have) > api.MaxGrants {
		return nil, wire.Errorf(wire.CodeLimit, "a %s has at most %d rules; use a wildcard, or deny some", kind, api.MaxGrants)
	}
	return have, nil
}

// Deny is the Change that takes rules away.
func Deny(kind string, have, given Rules) (Rules, error) {
	kept, err := have.Without(given)
	for _, rule := range given {
		if err == nil && !slices.ContainsFunc(have, rule.Covers) { // a typing error would leave the host open
			err = wire.Errorf(api.CodeNotFound, "no rule allows %s, so nothing was changed; berth %s show lists the rules", rule, kind)
		}
	}
	return kept, err
}
