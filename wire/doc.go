// Package wire is a symmetric JSON-RPC 2.0 peer over any byte stream.
//
// A new [Peer] speaks plain newline-delimited JSON-RPC, which is all that a
// script or a plugin needs. One round trip, [Peer.Handshake], adds deadlines
// and cancellation that reach the handler, idempotency keys, events, grants
// and byte streams. The protocol is specified below.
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
//
// # The protocol
//
// This is version 1.0 of the protocol that every berth connection speaks. In the examples, > marks
// what one side sends and < what the other does.
//
// # Framing
//
// The first byte of a message tells its kind.
//
//	first byte  message       layout
//	----------  ------------  ---------------------------------------------
//	0xFE        data frame    0xFE, stream id, length, then that many bytes
//	0xFF        credit frame  0xFF, stream id, count
//	any other   text          one JSON value in UTF-8, then LF
//
// Ids, lengths and counts are unsigned 32-bit big-endian integers, so a frame's header is 9 bytes.
// Frames exist only after a handshake; before it, everything is text.
//
// A receiver ignores blank lines and white space around a value, CR included. A line's size leaves
// out its LF or CRLF.
//
// A transport that carries messages, such as a WebSocket or a MessagePort, carries this same byte
// stream in binary messages. Their boundaries mean nothing: one may hold several protocol messages,
// or part of one.
//
// # Plain mode
//
//	> {"jsonrpc":"2.0","id":1,"method":"echo","params":{"a":1}}
//	< {"jsonrpc":"2.0","id":1,"result":{"a":1}}
//
// The rules are these:
//
//   - Either side may send requests, and each has its own ids. An id is a string, a number or null,
//     and comes back as it was written.
//   - `params` is an object or an array; null counts as absent. After a handshake it may be any
//     JSON value.
//   - Member names are case-sensitive, and unknown members are ignored.
//   - Calls run concurrently and are answered as they finish. Notifications are handled one at a
//     time, in order, and are never answered.
//   - A message with `result` or `error` and no `method` is a response. A response is never
//     answered, and is dropped if no call is waiting for it.
//   - A batch gets one array when its last call has returned, in any order. A batch of
//     notifications gets nothing.
//   - Methods that start with `rpc.` belong to the protocol. In plain mode only `rpc.handshake` has
//     a meaning.
//
// A peer sends none of the extensions below until there has been a handshake. It does honour
// `timeoutMs` and `idempotencyKey` in a plain request, so that a script can use them.
//
// Bad input does not end the connection:
//
//	input                                answer
//	-----------------------------------  ---------------------------------------------------------------
//	not JSON                             parse_error, with a null id
//	not a valid request, or an empty     invalid_request, with the id if it is usable
//	batch
//	a batch with more members than the   limit_exceeded, with a null id; none of it runs
//	calls limit
//	a line over the message limit        limit_exceeded, and the line is skipped. The id is used if it
//	                                     lies within the first 1 KiB and within the limit
//	a response over the message limit    none if that same start shows it to be a response; the call
//	                                     with its id fails as limit_exceeded
//
// # Errors
//
//	{"code":-32000,"message":"try later","data":{"code":"busy","retryable":true,"retryAfterMs":1000,"details":{"queue":3}}}
//
// Programs should go by `data.code`. The other members of `data` are optional: `retryable` is false
// unless given, and `details` is any JSON value. `message` is for people, and may change.
//
//	data.code           code    meaning
//	------------------  ------  -----------------------------------------------------------------
//	parse_error         -32700  a line was not JSON
//	invalid_request     -32600  a message broke the protocol
//	method_not_found    -32601  no handler serves the method
//	invalid_argument    -32602  the parameters are unusable
//	internal            -32603  a handler crashed, or failed without a code
//	deadline_exceeded   -32000  the call ran out of time
//	canceled            -32000  the caller or the reader gave up
//	closed              -32000  the connection was lost or closed; a call may or may not have run
//	limit_exceeded      -32000  a limit was reached; the message names it
//	conflict_operation  -32000  an idempotency key was reused for other content
//	handshake_rejected  -32000  a handshake was refused, or is needed first
//	stream_failed       -32000  a stream broke, or was used after its end
//	capability_revoked  -32000  a grant that the call needs was withdrawn; sent by applications
//
// An application may use any other string, and any number; the number defaults to -32000.
//
// Other JSON-RPC implementations put what they like in `data`. When it has no string `code`, the
// receiver takes the code from the number, or else uses `internal`. When `data` is not exactly of
// the shape above, all of it becomes the details.
//
// # Handshake
//
// Either side calls `rpc.handshake` with its hello, and the result is the other side's hello. The
// call cannot be part of a batch.
//
//	> {"jsonrpc":"2.0","id":1,"method":"rpc.handshake","params":{"protocol":"1.0","name":"plugin","nonce":"n0nce"}}
//	< {"jsonrpc":"2.0","id":1,"result":{"protocol":"1.0","name":"host","grants":[{"name":"net","revision":1}],"limits":{"window":65536}}}
//
//	member                     type                meaning
//	-------------------------  ------------------  -----------------------------------------------------
//	protocol                   string              MAJOR.MINOR; the only required member. The majors
//	                                               must be equal
//	limits                     object              what the sender of this hello accepts; see Limits
//	name, version, instanceId  string              who is speaking
//	nonce                      string              a secret for the other side to check
//	features                   object of integers  the level offered of each feature; one is usable if
//	                                               that is at least the level needed
//	grants                     array               what the other side may do: {name, revision, scope?,
//	                                               grantedAt?}. scope is any JSON value and grantedAt an
//	                                               RFC 3339 time
//	meta                       any                 for the application
//
// A side leaves plain mode when it accepts the first hello that it reads, in a request or in a
// result, and before it reads the next message. The answering side sends its result before anything
// that needs a handshake. A later hello changes nothing, and a later request gets the same result
// again, so both sides may start at once.
//
//	what goes wrong                      what happens
//	-----------------------------------  ---------------------------------------------------------------
//	the answering side refuses the       it answers handshake_rejected and closes the connection
//	hello
//	the starting side refuses the        it sends rpc.close with a handshake_rejected error, and closes
//	result
//	the answer is any other error        the other side is a plain peer, and the connection stays in
//	                                     plain mode
//	the starting side gives up waiting   it closes, since the two might disagree about the mode
//
// A handshake is optional, so a server that checks a nonce must also refuse plain calls in its
// handlers.
//
// The remaining `rpc.` methods are notifications. An unknown one is ignored, so that a later minor
// version can add some. One whose parameters have the wrong types gets `invalid_request` with a
// null id.
//
// # Calls
//
// A request may have two more members.
//
//	member          meaning
//	--------------  ------------------------------------------------------------------------------------
//	timeoutMs       The time left, counted from when the request is read, so no clock is shared. The
//	                handler is aborted when it runs out. At zero or less the handler is not started.
//	idempotencyKey  1 to 128 Unicode characters that make the call safe to repeat.
//
//	> {"jsonrpc":"2.0","id":2,"method":"slow","timeoutMs":5000,"idempotencyKey":"op-1"}
//	> {"jsonrpc":"2.0","method":"rpc.cancel","params":{"id":2}}
//	< {"jsonrpc":"2.0","id":2,"error":{"code":-32000,"message":"context canceled","data":{"code":"canceled"}}}
//
// `rpc.cancel` aborts the handler of a call in progress, and is otherwise ignored. Its `id` must be
// written as the request's was. A caller that cancels or runs out of time fails the call at once,
// and sends no cancel for a timeout. The request still gets one response, which the caller drops.
//
// A response that would pass the caller's `message` limit is replaced by `limit_exceeded`.
//
// # Idempotency keys
//
// A call's content is its method and the text of its parameters, without white space between
// tokens. The order of members counts.
//
//	the key is                                same content                            other content
//	----------------------------------------  --------------------------------------  ------------------
//	new                                       the handler runs
//	running                                   the call waits, and shares the outcome  conflict_operation
//	finished with a result                    the stored result                       conflict_operation
//	finished with an error, or its result     the handler runs again                  the handler runs
//	was dropped to make room
//
// The handler is aborted only when all of its calls have been cancelled or have timed out. A retry
// that arrives then waits for it to return, takes its result if there is one, and otherwise runs it
// again. Two runs of one key never overlap.
//
// A server may share its keys between connections. A lost connection then cancels nothing, so that
// a retry on a new one finds the result. Keys are kept in memory only, and are not scoped to a
// caller.
//
// # Events and grants
//
//	method       params                       meaning
//	-----------  ---------------------------  ----------------------------------------------------------
//	rpc.event    id, name, cursor?, payload?  An event. id is a string that counts up from "1" for each
//	                                          sender. cursor is a string for the application to resume
//	                                          from.
//	rpc.revoked  name, revision               The receiver has lost each grant of that name whose
//	                                          revision is at most this one.
//
// Neither is acknowledged, and an event without a listener is dropped. Listeners get events,
// revocations, new streams and notifications in the order they were sent. Calls and responses do
// not wait for listeners, and can overtake them.
//
// In plain mode an event is an ordinary notification: its name is the method and its payload the
// parameters.
//
// A grant only informs. The handlers of the side that gave it enforce it.
//
// # Streams
//
// A stream carries bytes one way, from the side that opened it. Each side numbers its own streams
// upwards from 1, and the kind of message tells whose number it is. An open whose id is not above
// the last one ends the connection.
//
//	message                         from    meaning
//	------------------------------  ------  ------------------------------------------------------------
//	rpc.stream.open {id, meta?}     writer  a new stream; meta is any JSON value
//	data frame                      writer  the next bytes
//	rpc.stream.end {id, error?}     writer  no more bytes: a clean end, or a failure if there is an
//	                                        error object
//	credit frame                    reader  the writer may send count more bytes
//	rpc.stream.cancel {id, error?}  reader  stop writing; without an error the writer fails as canceled.
//	                                        No end follows
//
// A writer starts with credit equal to the `window` in the reader's hello, so data can follow the
// open at once. Each byte of data uses one credit, and a writer splits its writes to fit. The
// reader gives credit back only for bytes that its application has consumed, once they add up to a
// quarter of the window. A reader that stops therefore holds at most one window, and the connection
// keeps moving.
//
//	fault                                what happens
//	-----------------------------------  ---------------------------------------------------------------
//	a data frame is longer than the      the reader skips it, fails the stream and cancels it with
//	credit left                          limit_exceeded
//	credit would rise above the window   the writer ends the stream with limit_exceeded
//	an open passes the streams limit     the reader cancels it with limit_exceeded
//	a message names a stream that is     it is ignored, since it may have crossed a cancel or an end
//	unknown or over
//
// However a stream ends, its reader gets the bytes that arrived first, and then the end or the
// error. A lost connection is never a clean end.
//
// A receiver registers a stream before it reads the next message. A call or a response can
// therefore name a stream that was opened before it, and the stream is found even if it has ended.
// It keeps its place against the `streams` limit until the application has read its end or
// cancelled it, so cancel a stream that you do not want.
//
// # Ending
//
// After a handshake, a side that closes sends `rpc.close` first, with `{"error": ...}` if there is
// a reason. That message or EOF ends the connection: calls and streams fail as `closed`, and
// handlers are aborted. Events that had arrived still reach the listeners of the side that did not
// close.
//
// In plain mode EOF may be a half-close, as in `echo ... | nc -U`. The peer handles a last line
// that has no LF, fails its own calls, answers those that it has received, and then closes. It
// stops early if the other side is gone: on a Linux unix socket when that side hangs up, and on any
// other connection 10 seconds after the EOF.
//
// # Limits
//
// These are in the hello. A missing or zero member means the default, and none is above 2³¹ − 1. A
// sender checks its messages against the other side's `message` limit, or against its own in plain
// mode.
//
//	member   default  bounds
//	-------  -------  ------------------------------------------------------
//	message  16 MiB   one line of text
//	window   1 MiB    unread bytes of one stream
//	streams  256      inbound streams that are not yet consumed or cancelled
//
// docs/limits.md has those that belong to this implementation.
//
// # Dialects
//
// `Options.Dialect` makes a Go peer one end of another protocol that is built on JSON-RPC lines, as
// the plugin protocol is. It differs from plain mode in these ways:
//
//	subject                              in a dialect
//	-----------------------------------  ---------------------------------------------------------------
//	rpc.handshake                        method not found
//	a batch, "id": null, any line that   goes to Noise, and is not answered
//	is not a JSON-RPC message
//	timeoutMs, idempotencyKey            ignored
//	an error's data                      arrives whole in Details
//	a limit                              is reported as -32603
//	order                                with Ordered, a call returns after the notifications that
//	                                     preceded its response, and after such calls of Awaited methods;
//	                                     calls in one Lane take turns
//	memory                               with MaxHeld, a call fails if its request or result would take
//	                                     the open calls beyond that
//	EOF                                  handlers have a second to finish
//
// In any mode, `WithMember` adds a top-level member to a request or notification, and
// `Request.Member` reads one.
//
// # Transcripts
//
// wire/testdata has conversations that every implementation should pass. Each is a txtar file with
// a description and two sections. `options` is JSON with the peer's `hello` and `limits`, and the
// `nonce` that it demands. `script` has steps, each followed by all that it causes: first what the
// peer sends, then what its application sees.
//
//	line                                  meaning
//	------------------------------------  --------------------------------------------------------------
//	# text                                a comment
//	> TEXT                                feed the peer a line
//	>> data ID TEXT, >> credit ID N       feed it a frame
//	>> raw "STRING", >> eof               feed it the bytes of a JSON string, or half-close
//	! ACTION                              the application acts
//	< TEXT, << data ID TEXT, << credit    the peer sends that, or closes
//	ID N, << eof
//	= ACTION VALUE, = ACTION error CODE   an action has finished; one with no value reports only failure
//	= event JSON, = revoked NAME          a listener was called
//	REVISION, = stream ID META
//
// Another implementation should compare JSON as values, and ignore the `message` of an error. The
// transcripts number the peer's own requests from 1.
//
//	action                                                                  value
//	----------------------------------------------------------------------  ---------------------
//	handshake                                                               the other side's name
//	call METHOD PARAMS, then optionally timeout=MS or key=KEY               the result
//	abort (the latest call), close (the peer), wait MS (on a fake clock)
//	notify METHOD PARAMS, emit NAME PAYLOAD [CURSOR], revoke NAME REVISION
//	grants                                                                  the grants still held
//	open META, end ID, fail ID, cancel ID
//	write ID TEXT                                                           the bytes written
//	read ID MAX                                                             the text, or end
//
// The application serves these methods:
//
//	method  behaviour
//	------  -----------------------------------------------------------------------------
//	echo    returns its parameters
//	note    reports = note PARAMS
//	count   returns how many times it has run
//	slow    returns "done" after 1,000 ms, or reports = aborted and fails with the reason
//	large   returns a string of 1,000 characters
//	fail    fails with the example under Errors
//	throw   crashes
//
// To check the transcripts, or to rewrite what each step causes:
//
//	go test ./wire -run Transcripts [-update]
package wire
