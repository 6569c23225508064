package natslink

// What a server is given: its configuration, its accounts and its certificate.

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

const tlsFiles = `cert_file: cert.pem, key_file: key.pem, ca_file: ca.pem, min_version: "1.3", timeout: 5`

// config returns server i's nats.conf.
func (p Plan) config(i int) []byte {
	var listen, listenToRoutes string
	var routes []string
	for j, server := range p.Servers {
		host, text, _ := net.SplitHostPort(server)
		port, _ := strconv.Atoi(text)
		route := strconv.Itoa(port + RouteOffset)
		if routes = append(routes, "nats://"+net.JoinHostPort(host, route)); j != i {
			continue
		}
		if host != "localhost" && !net.ParseIP(host).IsLoopback() {
			host = "0.0.0.0"
		}
		listen, listenToRoutes = net.JoinHostPort(host, text), net.JoinHostPort(host, route)
	}
	text := fmt.Appendf(nil, `# Run in this folder: nats-server -c nats.conf
server_name: %s
listen: %q
max_payload: %d
tls { %s }
jetstream { store_dir: data }
include accounts.conf
`, ServerDir(i), listen, maxPayload, tlsFiles)
	if len(routes) == 1 {
		return text
	}
	return fmt.Appendf(text, `
# Only the servers have certificates, so a node cannot join as one.
cluster {
  name: berth
  listen: %q
  routes: %s
  no_advertise: true
  ping_interval: "5s"
  tls { %s }
}
`, listenToRoutes, list(routes, "%q"), tlsFiles)
}

// accounts returns accounts.conf: the account that has the streams, and one for each node.
func (p Plan) accounts() []byte {
	var calls []string
	for _, node := range p.Names() {
		calls = append(calls, fmt.Sprintf(`{service: {account: "node-%s", subject: %q}}`, node, callSubject("*", node)))
	}
	text := fmt.Appendf(nil, `# berth fleet init rewrites this file.
accounts {
  fleet {
    jetstream: enabled
    users: [{nkey: %s}]
    exports: [{service: "berth.>"}, {service: "$KV.>"}, {service: "$JS.API.>"}, {stream: "berth.>"}]
    mappings: {%q: %q}
    imports: %s
  }
`, p.Admin, wireSubject("*", "*"), callSubject("{{wildcard(1)}}", "{{wildcard(2)}}"), list(calls, "%s"))
	for _, node := range p.Names() {
		send, listen := rights(node)
		imports := []string{each(listen, "{stream: {account: fleet, subject: %q}}")}
		for i, subject := range send {
			send[i] = imported(subject)
			imports = append(imports, fmt.Sprintf("{service: {account: fleet, subject: %q}, to: %q}", subject, send[i]))
		}
		text = fmt.Appendf(text, `  "node-%s" {
    users: [{nkey: %s, permissions: {
      publish: %s
      subscribe: %s
    }}]
    exports: [{service: %q, accounts: [fleet]}]
    imports: %s
  }
`, node, p.Nodes[node], list(send, "%q"), list(append(listen, callSubject("*", node), inboxPrefix+node+".>"), "%q"),
			callSubject("*", node), list(imports, "%s"))
	}
	return append(text, "}\n"...)
}

const indent = "\n        "

func list(items []string, format string) string { return "[" + indent + each(items, format) + "]" }

func each(items []string, format string) string {
	var lines []string
	for _, item := range items {
		lines = append(lines, fmt.Sprintf(format, item))
	}
	return strings.Join(lines, ","+indent)
}

// An identity is a certificate with its key.
type identity struct {
	template  *x509.Certificate
	private   *ecdsa.PrivateKey
	cert, key []byte // as PEM
}

// certify returns a host's identity from an authority, or without one, a new authority.
func certify(host string, ca *identity) (id identity, err error) {
	if id.private, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return id, err
	}
	id.template = &x509.Certificate{
		Subject: pkix.Name{CommonName: cmp.Or(host, "berth fleet")}, BasicConstraintsValid: true,
		NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: time.Now().AddDate(10, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if ca == nil {
		ca, id.template.IsCA, id.template.KeyUsage = &id, true, x509.KeyUsageCertSign
	} else if ip := net.ParseIP(host); ip != nil {
		id.template.IPAddresses = []net.IP{ip}
	} else {
		id.template.DNSNames = []string{host}
	}
	cert, failed := x509.CreateCertificate(rand.Reader, id.template, ca.template, id.private.Public(), ca.private)
	private, err := x509.MarshalPKCS8PrivateKey(id.private)
	id.cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	id.key = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	return id, cmp.Or(failed, err)
}
