package wire

// This file keeps to [Dialect.MaxHeld].

const (
	// valueCost is about what a small JSON value takes once it is decoded into an any.
	valueCost = 32
	// smallResult is the most that is always sent, so that a call that has changed something says so.
	smallResult = 64 << 10
)

// weigh returns what a valid JSON text counts for, which is 0 where there is no limit.
func (p *Peer) weigh(text []byte) int {
	if p.dialect == nil || p.dialect.MaxHeld == 0 {
		return 0
	}
	weight, quoted := len(text), false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '{' || c == '['):
			weight += valueCost
		}
	}
	return weight
}

func (p *Peer) tooHeavy(text []byte) bool { return p.weigh(text) > p.dialect.MaxHeld }

// charge adds to what a call holds, if there is room for that. The caller holds mu.
func (p *Peer) charge(c *inboundCall, weight int) bool {
	if weight > 0 && p.held+weight > p.dialect.MaxHeld {
		return false
	}
	p.held, c.held = p.held+weight, c.held+weight
	return true
}

func (p *Peer) errHeld(what string) *Error {
	return Errorf(CodeLimit, "%s does not fit in the %d bytes that open calls may hold; make fewer at once, or smaller ones", what, p.dialect.MaxHeld)
}
