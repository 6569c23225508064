// Package wire is a symmetric JSON-RPC 2.0 peer over any byte stream.
//
// A new [Peer] speaks plain newline-delimited JSON-RPC, which is all that a
// script or a plugin needs. One round trip, [Peer.Handshake], adds deadlines
// and cancellation that reach the handler, idempotency keys, events, grants
// and byte streams. docs/wire.md specifies the protocol.
//
// The package promises that:
//
//   - A call returns when its context ends and [Peer.Close] returns in bounded
//     time, whatever the other side does.
//   - A stream whose reader stops holds at most one window, and delays no other
//     stream or call. Its reader sees [io.EOF] only after a clean end.
//   - Calls that share an idempotency key run their handler once; see [Dedup].
//   - Malformed or oversized input is answered with an error, and the
//     connection carries on. All that the other side can make a peer hold is
//     bounded; see [Limits].
//   - An idle peer is one blocked goroutine and a few KiB, with no timers.
//
// All methods are safe for concurrent use.
package wire
