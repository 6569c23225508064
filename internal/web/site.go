package web

// This file checks the settings, and says which hosts and origins they admit.

import (
	"cmp"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}

// tidy checks settings, and returns them in the one form in which they compare.
func tidy(s api.WebSettings) (_ api.WebSettings, err error) {
	host, port, err := net.SplitHostPort(cmp.Or(s.Listen, "127.0.0.1:0"))
	number, badPort := strconv.ParseUint(port, 10, 16)
	switch {
	case err != nil || badPort != nil:
		return s, invalid("bad address %.80q: write HOST:PORT, like 127.0.0.1:7070, where port 0 is any that is free", s.Listen)
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return s, invalid("TLS needs both --tls-cert and --tls-key")
	case s.TLSCert != "" && (!filepath.IsAbs(s.TLSCert) || !filepath.IsAbs(s.TLSKey)):
		return s, invalid("the paths of the certificate and its key must be absolute")
	case s.TLSCert == "" && !s.Insecure && !isLoopback(host):
		return s, invalid("%.80s is open to the network, where plain HTTP shows tokens and terminals to anyone on the way; "+
			"add --tls-cert and --tls-key, or --insecure if the network is private", s.Listen)
	}
	s.Listen = net.JoinHostPort(strings.ToLower(host), strconv.FormatUint(number, 10))
	if s.Public, err = tidyOrigins(s.Public); err != nil {
		return s, err
	}
	s.AllowOrigins, err = tidyOrigins(s.AllowOrigins)
	return s, err
}

// tidyOrigins writes origins as browsers do.
func tidyOrigins(given []string) (origins []string, err error) {
	if len(given) > api.MaxWebOrigins {
		return nil, invalid("give at most %d origins, not %d", api.MaxWebOrigins, len(given))
	}
	for _, text := range given {
		u, err := url.Parse(strings.TrimSuffix(strings.ToLower(text), "/"))
		if err != nil || defaultPort(u.Scheme) == "" || u.Hostname() == "" || u.String() != u.Scheme+"://"+u.Host ||
			strings.Trim(u.Host, "abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") != "" {
			return nil, invalid("bad origin %.80q: write a scheme and a host, with no path or wildcard, like https://berth.example.com:8443", text)
		}
		origins = append(origins, originOf(u.Scheme, u.Host))
	}
	return origins, nil
}

func defaultPort(scheme string) string {
	return map[string]string{"http": "80", "https": "443"}[scheme]
}

func originOf(scheme, host string) string {
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(host), ":"+defaultPort(scheme))
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// A site is the settings of a listener that has its port.
type site struct {
	api.WebSettings
	scheme, host, port string
	machine            string            // its name
	certificate        *x509.Certificate // nil without TLS
}

func newSite(settings api.WebSettings, bound net.Addr, certificate *x509.Certificate) site {
	s := site{WebSettings: settings, scheme: "http", certificate: certificate}
	if certificate != nil {
		s.scheme = "https"
	}
	s.host, _, _ = net.SplitHostPort(settings.Listen)
	_, s.port, _ = net.SplitHostPort(bound.String())
	s.Listen = net.JoinHostPort(s.host, s.port)
	machine, _ := os.Hostname()
	s.machine = strings.ToLower(cmp.Or(machine, "localhost"))
	return s
}

func (s site) sharesPort(address string) bool { return strings.HasSuffix(address, ":"+s.port) }

func (s site) everywhere() bool { return s.host == "" || net.ParseIP(s.host).IsUnspecified() }

// origin returns where users are sent.
func (s site) origin() string {
	if len(s.Public) > 0 {
		return s.Public[0]
	}
	host := s.host
	if s.everywhere() {
		host = s.machine
	}
	if c := s.certificate; c != nil && c.VerifyHostname(host) != nil {
		if i := slices.IndexFunc(c.DNSNames, func(name string) bool { return !strings.Contains(name, "*") }); i >= 0 {
			host = c.DNSNames[i]
		} else if len(c.IPAddresses) > 0 && s.everywhere() {
			host = c.IPAddresses[0].String()
		}
	}
	return originOf(s.scheme, net.JoinHostPort(host, s.port))
}

// addressed returns the origin that a Host header means, unless that is not
// this site: a stranger's name can be made to lead to any address.
func (s site) addressed(header string) (origin string, ok bool) {
	for _, public := range s.Public {
		if scheme, _, _ := strings.Cut(public, ":"); originOf(scheme, header) == public {
			return public, true
		}
	}
	u := url.URL{Host: strings.ToLower(header)}
	host := u.Hostname()
	known := host == s.host || isLoopback(host) ||
		!isLoopback(s.host) && (host == s.machine || net.ParseIP(host) != nil) ||
		s.certificate != nil && s.certificate.VerifyHostname(host) == nil
	return originOf(s.scheme, header), known && cmp.Or(u.Port(), defaultPort(s.scheme)) == s.port
}

// cookieName differs by port, since all the ports of a host share their cookies.
func (s site) cookieName() string { return "berth-" + s.port }
