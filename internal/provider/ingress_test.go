//go:build linux

package provider_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/coder/websocket"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/plugin"
)

const echoVariable = "BERTH_TEST_ECHO"

// serveEcho is this binary's life inside a sandbox. It answers each message with the request's path and token, and the message.
func serveEcho(address string) {
	l := must(net.Listen("tcp", address))
	fmt.Println("listening")
	check(http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := must(websocket.Accept(w, r, nil))
		for {
			kind, message, err := conn.Read(context.Background())
			if err != nil || conn.Write(context.Background(), kind, fmt.Append(nil, r.URL.Path, r.Header["X-Berth-Ingress-Token"], string(message))) != nil {
				return
			}
		}
	})))
}

func ingress(h host) {
	self, ctx := must(os.Executable()), h.t.Context()
	lease := h.with(plugin.Object{"mounts": []string{self}}).acquire()
	server := do(h, plugin.DuplexChannelOpen, h.channel(lease, "server", "env", echoVariable+"=127.0.0.1:4000", self))
	h.await(on(server), func(notes []note) bool { return len(notes) > 0 })

	secure := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts that
	defer secure.Close()
	certificate := h.Work("tls") + "/ingress.pem"
	write(certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(secure.TLS.Certificates[0].PrivateKey))})), 0o600)
	dial := func(url string, secret plugin.SecretHeader) (*websocket.Conn, int) {
		conn, response, _ := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: secure.Client(), HTTPHeader: http.Header{secret.Name: {secret.Value}}}) //nolint:bodyclose // Dial does
		if response == nil {
			return nil, 0
		}
		return conn, response.StatusCode
	}

	var conn *websocket.Conn
	var e plugin.IngressEndpoint
	for scheme, config := range map[string]plugin.Object{"ws": nil, "wss": {"ingressCertificate": certificate}} {
		p := plugin.IngressParams{Environment: h.with(config).env, Lease: lease, Port: 4000, Path: "/connect/" + scheme}
		e = do(h, plugin.EnvironmentRunnerIngressEndpoint, p)
		equal(h, e.WebsocketURL, strings.HasPrefix(e.WebsocketURL, scheme+"://127.0.0.1:") && strings.HasSuffix(e.WebsocketURL, p.Path), true)
		equal(h, "generation", do(h, plugin.EnvironmentRunnerIngressEndpoint, p).Generation, e.Generation)
		_, status := dial(e.WebsocketURL, plugin.SecretHeader{Name: e.SecretHeaders[0].Name, Value: "guess"})
		equal(h, "a wrong token", status, http.StatusUnauthorized)
		_, status = dial(e.WebsocketURL+"/other", e.SecretHeaders[0])
		equal(h, "another path", status, http.StatusNotFound)
		if conn, status = dial(e.WebsocketURL, e.SecretHeaders[0]); conn == nil {
			h.t.Fatalf("the status is %d", status)
		}
		defer conn.CloseNow() //nolint:errcheck // it has been cut
		check(conn.Write(ctx, websocket.MessageBinary, []byte("hello")))
		_, answer, _ := conn.Read(ctx)
		equal(h, "answer", string(answer), p.Path+"[]hello")
	}
	equal(h, "ports that need no token", len(berthtest.JSON[api.Sandbox](h.Berth, "sandbox", "show", *lease.ProviderLeaseID).Ports), 0)
	deaf := do(h, plugin.EnvironmentRunnerIngressEndpoint, plugin.IngressParams{Environment: h.env, Lease: lease, Port: 4001, Path: "/"})
	_, status := dial(deaf.WebsocketURL, deaf.SecretHeaders[0])
	equal(h, "a port where nothing listens", status, http.StatusBadGateway)
	for _, path := range []string{"", "x", "//host/x", "/x?y", "/x y"} {
		refused(h, plugin.EnvironmentRunnerIngressEndpoint, plugin.IngressParams{Environment: h.env, Lease: lease, Port: 4000, Path: path}, "path")
	}

	do(h, plugin.EnvironmentReleaseLease, h.ending(lease))
	_, _, err := conn.Read(ctx)
	equal(h, "a release cuts the connection", err != nil, true)
}
