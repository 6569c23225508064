package wire_test

import (
	"context"
	"testing"

	"github.com/berth/berth/wire"
)

func TestMembers(t *testing.T) {
	client, _ := pair(t, &wire.Options{Handler: func(_ context.Context, req *wire.Request) (any, error) {
		return string(req.Member("trace")) + string(req.Member("absent")), nil
	}})
	var got string
	check(t, client.Call(t.Context(), "m", map[string]int{"absent": 1}, &got, wire.WithMember("trace", []string{"absent"})))
	equal(t, "the member", got, `["absent"]`)
	wantCode(t, client.Call(t.Context(), "m", nil, nil, wire.WithMember("id", 1)), wire.CodeInvalidArgument, "id")
	wantCode(t, client.NotifyContext(t.Context(), "m", nil, wire.WithIdempotencyKey("k")), wire.CodeInvalidArgument, "key")
}

func TestDialectHasNoHandshake(t *testing.T) {
	a, b := memory(t)
	client, server := start(t, a, nil), start(t, b, &wire.Options{Dialect: &wire.Dialect{}})
	for _, p := range []*wire.Peer{client, server} {
		_, err := p.Handshake(t.Context())
		wantCode(t, err, wire.CodeHandshake)
	}
}
