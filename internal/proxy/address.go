package proxy

import (
	"net"
	"net/netip"
	"slices"
)

// reserved are the ranges that lead to no public host, beside those that package netip knows.
var reserved = []string{
	"0.0.0.0/8",        // this network
	"100.64.0.0/10",    // carriers' NAT, and many VPNs
	"168.63.129.16/32", // Azure's services for the machine itself
	"192.0.0.0/24",     // protocol assignments
	"192.0.2.0/24",     // documentation
	"192.88.99.0/24",   // 6to4 relays
	"198.18.0.0/15",    // benchmarks
	"198.51.100.0/24",  // documentation
	"203.0.113.0/24",   // documentation
	"240.0.0.0/4",      // future use
	"2001::/23",        // protocol assignments, with Teredo
	"2001:db8::/32",    // documentation
	"2002::/16",        // 6to4
	"3fff::/20",        // documentation
}

// public reports whether addr is on the Internet at large, and none of own.
func public(addr netip.Addr, own []netip.Addr) bool {
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch {
	case slices.Contains(own, addr):
		return false
	case in("64:ff9b::/96"): // NAT64 leads to the IPv4 address at its end
		return public(netip.AddrFrom4([4]byte(addr.AsSlice()[12:])), own)
	case addr.Is6() && !in("2000::/3"):
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(reserved, in)
}

// ownAddresses returns the addresses of this machine's interfaces.
func ownAddresses() (own []netip.Addr, err error) {
	all, err := net.InterfaceAddrs()
	for _, a := range all {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil {
			own = append(own, prefix.Addr().Unmap())
		}
	}
	return own, err
}
