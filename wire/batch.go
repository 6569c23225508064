package wire

import (
	"encoding/json"
	"sync"
)

// A batch collects the responses to an array of requests.
type batch struct {
	limit int

	mu      sync.Mutex
	pending int // the read loop, and each call in progress
	array   []byte
}

func (p *Peer) receiveBatch(array []byte) {
	var members [][]byte
	for v := range values(array) {
		if members = append(members, v); len(members) > p.limits.Calls {
			p.refuse(nil, json.RawMessage(null), Errorf(CodeLimit, "the batch has more than the limit of %d members", p.limits.Calls))
			return
		}
	}
	if members == nil {
		p.refuse(nil, json.RawMessage(null), Errorf(CodeInvalidRequest, "invalid request: the batch is empty"))
		return
	}
	_, limit := p.terms()
	b := &batch{limit: limit, pending: 1}
	for _, v := range members {
		p.receive(v, b)
	}
	if msg := b.done(); msg != nil {
		p.out.post(msg)
	}
}

func (b *batch) expect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending++
}

// add records a response, or an error if it would take the array over the limit.
func (b *batch) add(id, result json.RawMessage, err error) {
	msg := response(id, result, err)
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.array)+len(msg)+len(",]") > b.limit {
		msg = response(id, nil, tooLarge("the response to the batch", b.limit))
	}
	b.array = append(append(b.array, ','), msg...)
}

// done returns the message to send if nothing else is pending. A batch of
// notifications has none.
func (b *batch) done() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending--; b.pending > 0 || b.array == nil {
		return nil
	}
	b.array[0] = '['
	return append(b.array, ']')
}
