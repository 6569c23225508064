package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// protocolVersion is major.minor. Peers with the same major understand each other.
const protocolVersion = "1.0"

// A Hello is what one side tells the other in a handshake. This package sets
// Protocol and Limits, and passes on the rest.
type Hello struct {
	Protocol   string          `json:"protocol"`
	Name       string          `json:"name,omitempty"`
	Version    string          `json:"version,omitempty"`
	InstanceID string          `json:"instanceId,omitempty"`
	Nonce      string          `json:"nonce,omitempty"`
	Features   map[string]int  `json:"features,omitempty"` // the level offered of each
	Grants     []Grant         `json:"grants,omitempty"`   // what the other side may do
	Limits     Limits          `json:"limits"`
	Meta       json.RawMessage `json:"meta,omitempty"`
}

func (h Hello) clone() Hello {
	h.Features, h.Grants, h.Meta = maps.Clone(h.Features), slices.Clone(h.Grants), slices.Clone(h.Meta)
	return h
}

// A Grant tells the other side of a capability that it has. Enforcing it is up
// to the handlers of the side that gave it.
type Grant struct {
	Name      string          `json:"name"`
	Scope     json.RawMessage `json:"scope,omitempty"`
	Revision  int64           `json:"revision"`
	GrantedAt time.Time       `json:"grantedAt,omitzero"`
}

// Limits bound what one side accepts. A zero field means the default.
type Limits struct {
	Message int `json:"message"` // bytes in one JSON message; 16 MiB
	Window  int `json:"window"`  // unread bytes of one stream; 1 MiB
	Streams int `json:"streams"` // inbound streams not yet consumed or closed; 256
	Calls   int `json:"calls"`   // inbound calls in progress, and members of a batch; 1024
}

func (l Limits) withDefaults() Limits {
	or := func(n, standard int) int { return min(cmp.Or(max(n, 0), standard), math.MaxInt32) }
	return Limits{or(l.Message, 16<<20), or(l.Window, 1<<20), or(l.Streams, 256), or(l.Calls, 1024)}
}

// Handshake exchanges Hellos in one round trip, and returns the other side's.
// That side answers by itself. If there has been a handshake already, Handshake
// returns its result.
//
// If the other side knows only plain JSON-RPC, the code is [CodeHandshake] and
// the connection carries on as it was. A refusal by either side ends it. So
// does the end of ctx, since the two might then disagree about the protocol.
func (p *Peer) Handshake(ctx context.Context) (Hello, error) {
	if h, ok := p.Remote(); ok {
		return h, nil
	}
	if p.dialect != nil {
		return Hello{}, Errorf(CodeHandshake, "a peer with a dialect has no handshake")
	}
	params, err := marshal(p.hello)
	if err != nil {
		return Hello{}, Errorf(CodeInvalidArgument, "encode the hello: %w", err)
	}
	m := message{method: appendString(nil, methodHandshake), params: params}
	if _, err := p.roundTrip(ctx, &m, p.finishHandshake); err != nil {
		if ctx.Err() != nil {
			p.abort(Errorf(CodeClosed, "the handshake was abandoned: %s", err.Error()))
		}
		return Hello{}, err
	}
	h, _ := p.Remote()
	return h, nil
}

// Remote returns the other side's Hello, and whether there has been a handshake.
func (p *Peer) Remote() (Hello, bool) {
	if h, _ := p.terms(); h != nil {
		return h.clone(), true
	}
	return Hello{}, false
}

// terms returns the other side's Hello, or nil, and the largest message to send
// it. A plain peer is taken to have the same limit as this one.
func (p *Peer) terms() (remote *Hello, limit int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.remote == nil {
		return nil, p.limits.Message
	}
	return p.remote, p.remote.Limits.Message
}

// finishHandshake runs in the read loop, because the very next message may
// depend on it.
func (p *Peer) finishHandshake(o outcome) error {
	if o.err != nil {
		if CodeOf(o.err) != CodeHandshake {
			return Errorf(CodeHandshake, "the peer did not take up the handshake: %w", o.err)
		}
		p.end(asError(o.err, CodeHandshake), nil)
		return o.err
	}
	if p.remote != nil {
		return nil // both sides started at once, and the other's request came first
	}
	h, err := p.vet(o.result)
	if err != nil {
		p.out.post(closeMessage(err))
		p.end(err, nil)
		return err
	}
	p.upgrade(h, nil)
	return nil
}

// answerHandshake runs in the read loop. A repeated request gets the same
// answer and changes nothing.
func (p *Peer) answerHandshake(id, params json.RawMessage) {
	h := p.remote
	var refusal *Error
	if h == nil {
		h, refusal = p.vet(params)
	}
	result, err := marshal(p.hello)
	if err != nil {
		refusal = Errorf(CodeHandshake, "encode the hello: %w", err)
	}
	if refusal != nil {
		p.out.post(response(id, nil, refusal))
		p.end(refusal, nil)
		return
	}
	p.upgrade(h, response(id, result, nil))
}

// upgrade leaves plain JSON-RPC. It sends the answer in the same step, so that
// nothing that needs a handshake can go out before it.
func (p *Peer) upgrade(h *Hello, answer []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.remote == nil {
		p.remote, p.grants = h, slices.Clone(h.Grants)
	}
	if answer != nil {
		p.out.post(answer)
	}
}

func (p *Peer) vet(raw json.RawMessage) (*Hello, *Error) {
	var h Hello
	if json.Unmarshal(raw, &h) != nil || h.Protocol == "" {
		return nil, Errorf(CodeHandshake, "handshake rejected: the hello is malformed or names no protocol")
	}
	if major(h.Protocol) != major(protocolVersion) {
		return nil, Errorf(CodeHandshake, "handshake rejected: protocol %.32q is not compatible with %q", h.Protocol, protocolVersion)
	}
	h.Limits = h.Limits.withDefaults()
	if p.accept != nil {
		if err := p.accept(h.clone()); err != nil {
			return nil, Errorf(CodeHandshake, "handshake rejected: %w", err)
		}
	}
	return &h, nil
}

func major(version string) string {
	s, _, _ := strings.Cut(version, ".")
	return s
}

func needsHandshake(what string) *Error {
	return Errorf(CodeHandshake, "%s needs a handshake first", what)
}
