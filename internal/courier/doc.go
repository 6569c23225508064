// Package courier takes items to other nodes, each once and in order, over
// carriers that promise neither. An item commits to an outbox with the change
// that made it, and stays there until the other node has committed it too.
//
// # The protocol
//
// A carrier is relied on for nothing but the sender's name. Items in the outbox have rising
// numbers, never below the time in microseconds, and travel in packets. The receiver commits them
// with the number of the last one, drops what is at or below that or follows a gap, and then
// acknowledges. Without an acknowledgement, the sender repeats after 1 s, doubling to 32 s, while
// the node is online. An idle link carries nothing.
//
// Each end of a link has a random epoch, which a wipe, a restore or a removal replaces. A node
// takes items only from the epoch that it has adopted, and only those meant for its own. It adopts
// one after a round trip, so a late packet from an earlier epoch changes nothing. The first message
// between two nodes waits for that round trip.
//
// When a node's next packet shows that it has forgotten something, as after a restore, it logs a
// warning, and what it had taken and not reported as received becomes `unknown`.
//
// # Guests
//
// A machine that dials over ssh is a guest of the host. It is named after its fleet name or its
// host name, with -2, -3 and so on if that is taken. A guest with a new home is a new guest.
//
// # What mail makes of it
//
// docs/fleet.md has the main rules. These are the rest:
//
//   - A name that an online node does not list within 2 s is refused, with `target_unregistered` or
//     `target_archived`. A guest looks a name up when the message arrives.
//   - The sender sees `pending` in place of `dispatching`. The reply clock starts when the receipt
//     reaches the sender's node, and `late` is by that clock.
//   - A message counts as queued on both nodes until it is handed over.
//   - A pause of all mail on the sender's node holds new messages, and does not recall those in the
//     outbox. On the recipient's, they arrive as `held`.
//   - `mail cancel` waits 2 s for a node that is online; the status changes when the node answers.
//     `mail resolve --closed` leaves the message `cancelled` and `uncertain`, and sends a cancel.
//   - The session that began a chain may pause, resume and close it, and so may the owner of each
//     node that has one of its messages. Those travel in order with the mail.
//   - `--mail-to NAME@NODE` is tied to the first session that the node lists under that name. Until
//     then it is for the name. It opens no history.
//   - A node may report on messages that were sent to it, reply to those that are requests, and
//     cancel its own. What else it says of messages is ignored or refused, and notices quote none
//     of its words.
package courier
