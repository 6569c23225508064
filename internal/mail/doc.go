// Package mail carries messages between sessions and their owner. A message is
// on disk before it is acknowledged, is handed over at most once and in order,
// and is called received only on evidence. No request waits for ever.
//
// Recipients pull: programs through mail.inbox, and agents' drivers through
// [Service.Take].
//
// # Reading from a program
//
// mail.inbox and mail.await lease what they return to the connection, and mail.ack
// marks it received. Nobody else gets a leased message, and a call that is waiting
// gets one before the session's agent does. Without an acknowledgement:
//   - if the connection closes, they are soon unread again, or unknown if the
//     session has ended by then;
//   - if the daemon restarts, they wait briefly for one on a new connection;
//   - mail.inbox with the same key returns them again at once;
//   - after handoverTime they are unknown, though an acknowledgement still counts.
//
// An unknown message is never sent again, and never expires. A retry of a send with
// the same operation id and content stores nothing; the order of its targets does
// not count.
//
// # Requests and chains
//
// A request is waiting once it is accepted, and answered once a reply is. It may
// have more replies. It waits for its receipt for the receipt timeout, or its own
// reply timeout if that is longer. One that timed out before its receipt is still
// delivered, and its reply clock starts then. After a notice that its recipient
// went idle, it still counts as waiting.
//
// A message without a parent is hop 0, and each reply or child is one further. The
// message that passes the hop limit is stored, and its chain paused. Only the owner
// resumes that, for as many hops again. A paused chain holds up no other.
package mail
