package proxy

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// A Rule is a set of hosts and ports, in one spelling. With one host and one
// port, it is also what a connection asks for.
type Rule struct {
	name string     // in lower case, with no final dot; "*." first for all names under it
	addr netip.Addr // in place of name
	port uint16     // 0 for any
}

// ParseRule reads HOST, *.HOST or an address, each with an optional :PORT.
func ParseRule(text string) (Rule, error) {
	r, err := parse(text)
	if u, bad := url.Parse(text); bad == nil && strings.Contains(text, "://") {
		text = u.Scheme + "://" + u.Host // the rest may hold a password
		if r, err = parse(u.Host); err == nil {
			err = errors.New("a rule is a host, not a URL: use " + r.quoted())
		}
	}
	switch {
	case err != nil:
	case r.addr.IsValid() && !nameable(r.addr):
		err = errors.New("that is not the address of one host; this machine's loopback is 127.0.0.1")
	case r.String() == box.ProxyAddress:
		err = errors.New("the sandbox's proxy has that address")
	default:
		return r, nil
	}
	return Rule{}, wire.Errorf(wire.CodeInvalidArgument, "bad rule %.100q: %v", text, err)
}

// Normalize returns the one spelling of a rule.
func Normalize(rule string) (string, error) {
	r, err := ParseRule(rule)
	return r.String(), err
}

// parseTarget reads where a connection is to go. port stands in for a missing one, unless it is 0.
func parseTarget(text string, port uint16) (Rule, error) {
	r, err := parse(text)
	if r.port == 0 {
		r.port = port
	}
	if err == nil && (r.port == 0 || strings.HasPrefix(r.name, "*")) {
		err = errors.New("give one host and its port")
	}
	if err != nil {
		return Rule{}, wire.Errorf(wire.CodeInvalidArgument, "bad host %.100q: %v", text, err)
	}
	return r, nil
}

func parse(text string) (r Rule, err error) {
	if strings.Contains(text, "/") {
		return r, errors.New("name one host, with no path and no range of addresses")
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return r, errors.New("a port is a number from 1 to 65535")
		}
		r.port = uint16(n)
	} else if host = text; strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	host = strings.TrimSuffix(host, ".")
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		r.addr = addr.Unmap()
		return r, nil
	} else if strings.ContainsAny(text, "[]") || strings.Contains(host, ":") {
		return r, errors.New("write an IPv6 address like 2001:db8::1 or [2001:db8::1]:443, with no zone")
	}
	r.name = strings.ToLower(host)
	return r, checkName(strings.TrimPrefix(host, "*."))
}

func checkName(name string) error {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyz"
	if strings.Contains(name, "*") {
		return errors.New("a * stands only for the start of a name, as in *.example.com; --net host opens everything")
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		return errors.New("write an international name in its xn-- form")
	}
	var label string
	for label = range strings.SplitSeq(strings.ToLower(name), ".") {
		if label == "" || len(label) > 63 || len(name) > 253 || label[0] == '-' || strings.Trim(label, digits+letters+"-_") != "" {
			return errors.New("give one host, like example.com, *.example.com or 10.0.0.5, with an optional :PORT")
		}
	}
	// Resolvers read 127.1, 0177.0.0.1 and 0x7f000001 as addresses, and not all alike.
	if hex, ok := strings.CutPrefix(label, "0x"); strings.Trim(label, digits) == "" || ok && strings.Trim(hex, digits+"abcdef") == "" {
		return errors.New("write an address as four decimal numbers with no leading zeros, like 127.0.0.1")
	}
	return nil
}

// nameable reports whether a rule can name addr.
func nameable(addr netip.Addr) bool { return !addr.IsUnspecified() && !addr.IsMulticast() }

func (r Rule) host() string {
	if r.addr.IsValid() {
		return r.addr.String()
	}
	return r.name
}

// String returns the rule as ParseRule reads it.
func (r Rule) String() string {
	if r.port == 0 {
		return r.host()
	}
	return net.JoinHostPort(r.host(), strconv.Itoa(int(r.port)))
}

// quoted returns the rule as a word for a shell.
func (r Rule) quoted() string {
	if text := r.String(); strings.ContainsAny(text, "*[") {
		return "'" + text + "'"
	}
	return r.String()
}

// Covers reports whether r allows all that other does.
func (r Rule) Covers(other Rule) bool {
	if r.port != 0 && r.port != other.port {
		return false
	}
	if suffix, wild := strings.CutPrefix(r.name, "*"); wild {
		return strings.HasSuffix(other.name, suffix)
	}
	return r.name == other.name && r.addr == other.addr
}

// overlaps reports whether some connection fits both rules.
func (r Rule) overlaps(other Rule) bool {
	if r.port == 0 || other.port == 0 {
		r.port, other.port = 0, 0
	}
	return r.Covers(other) || other.Covers(r)
}

// Rules allow what any one of them does.
type Rules []Rule

// ParseRules reads rules, and drops repeats.
func ParseRules(texts []string) (rules Rules, err error) {
	for _, text := range texts {
		r, err := ParseRule(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(rules, r) {
			rules = append(rules, r)
		}
	}
	return rules, nil
}

// Strings returns the rules as ParseRules reads them; never nil.
func (rules Rules) Strings() []string {
	texts := make([]string, len(rules))
	for i, r := range rules {
		texts[i] = r.String()
	}
	return texts
}

// Covers reports whether one of the rules allows all that other does.
func (rules Rules) Covers(other Rule) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Covers(other) })
}

// Without returns the rules that denied does not cover. Rules only allow, so it
// fails if one of those would still let some of denied through.
func (rules Rules) Without(denied Rules) (Rules, error) {
	kept := slices.DeleteFunc(slices.Clone(rules), denied.Covers)
	for _, d := range denied {
		if i := slices.IndexFunc(kept, d.overlaps); i >= 0 {
			return nil, wire.Errorf(api.CodeConflict,
				"the rule %s would still allow %s, so nothing was changed; deny %s, and allow what is still needed", kept[i], d, kept[i].quoted())
		}
	}
	return kept, nil
}
