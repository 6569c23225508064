package natslink

// Credentials, and the connection that they open.

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// patience is how long a server or a node has to answer.
const patience = 3 * time.Second

// A credential is the file that lets one node in, or with no Node, the administrator.
type credential struct {
	Node string `json:"node"`
	Seed string `json:"seed"` // of its NKey
	CA   string `json:"ca"`   // the only authority whose servers it trusts
}

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}

// authenticate returns the options with which a credential's text proves to be node.
func authenticate(text, node string) ([]nats.Option, error) {
	if text == "" {
		return nil, nil
	}
	var c credential
	malformed := json.Unmarshal([]byte(text), &c)
	pair, err := nkeys.FromSeed([]byte(c.Seed))
	roots := x509.NewCertPool()
	if malformed != nil || err != nil || !roots.AppendCertsFromPEM([]byte(c.CA)) {
		return nil, invalid("that is not a credential from berth fleet init; a node's is nodes/NAME.creds")
	} else if c.Node == "" && node != "" {
		return nil, invalid("that is the administrator's credential; a node's is nodes/NAME.creds")
	} else if c.Node != node {
		return nil, invalid("that is the credential of node %.80q, not of %q; berth fleet init DIR --node %[2]s makes one", c.Node, node)
	}
	public, err := pair.PublicKey()
	return []nats.Option{nats.Nkey(public, pair.Sign), nats.Secure(&tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS13})}, err
}

// vet checks what Connect is given, and returns the options that authenticate it.
func vet(urls, node, credential string) ([]nats.Option, error) {
	for server := range strings.SplitSeq(urls, ",") {
		if u, err := url.Parse(server); err != nil || u.Scheme != "tls" && u.Scheme != "nats" || u.Hostname() == "" || u.User != nil {
			return nil, invalid("bad NATS URL: write tls://HOST:PORT or nats://HOST:PORT, with no password, and commas between several")
		}
	}
	return authenticate(credential, node)
}

// Connect opens a NATS connection as node, which then reconnects for as long as it is open.
func Connect(urls, node, credential string, more ...nats.Option) (*nats.Conn, error) {
	options, err := vet(urls, node, credential)
	if err != nil {
		return nil, err
	}
	var warned time.Time
	options = append(options,
		nats.Name("berth "+node), nats.CustomInboxPrefix(strings.TrimSuffix(inboxPrefix+node, ".")), nats.IgnoreDiscoveredServers(),
		nats.SetCustomDialer(dialer{}), nats.Timeout(patience), nats.FlusherTimeout(patience), nats.ReconnectOnFlusherError(), nats.PingInterval(5*time.Second),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1), // what is lost is sent again from its source
		nats.ReconnectWait(250*time.Millisecond), nats.ReconnectJitter(250*time.Millisecond, 250*time.Millisecond),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if time.Since(warned) > time.Minute { // a revoked node is refused at each try
				warned = time.Now()
				slog.Warn("NATS reports a fault", "error", err)
			}
		}),
	)
	conn, err := nats.Connect(urls, append(options, more...)...)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, nats.ErrAuthorization) {
		return nil, wire.Errorf(api.CodeForbidden, "NATS at %s and this node do not accept each other (%v); give --creds from that fleet's berth fleet init, "+
			"and restart its servers after adding a node", urls, err)
	} else if err != nil {
		return nil, wire.Errorf(api.CodeOffline, "cannot reach NATS at %s: %v", urls, err)
	}
	return conn, nil
}
