// Package natslink makes a daemon a node of a fleet on NATS: its presence, its
// session directory, wire connections and mail. It also writes the servers' configuration.
//
// Who sent something is only ever read from its subject, and never from a payload or a header.
// No node answers a reply subject.
//
// # How it works
//
//	part                  mechanism
//	--------------------  ------------------------------------------------------------------------------
//	presence              A key in the bucket berth_presence, written every 2 s, or every 50 ms times
//	                      the number of nodes if that is longer. After four missed beats a node is
//	                      offline, with its last known sessions
//	one owner for a name  Each beat names the revision that it follows. A machine that finds another's
//	                      value there is refused, even if that one is offline
//	the directory         A key in berth_directory, written when the sessions change. A beat carries its
//	                      digest, and the others fetch it only when that differs
//	calls and streams     wire in frames on berth.wire.FROM.TO. Each has its offset, so a lost one is
//	                      noticed and sent again. A connection thus outlives a server. After 10 s of
//	                      silence it breaks, and commands resume
//	mail                  Packets in the sender's stream berth_mail_FROM, where they wait for a receiver
//	                      that is away, even if the sender then goes too. They are purged once it has
//	                      committed them
//
// A sender is known only by the subject that it published on. Permissions alone do not protect
// that: NATS does not check a request's reply subject, and a consumer, a stream's republishing or
// its sources can write to any subject. So:
//
//   - Each node has a NATS account of its own, which imports only that node's subjects. Replies
//     stay in that account.
//   - No node answers a reply subject.
//   - A node cannot create or change a stream or a consumer. That is why `setup` is a step of its
//     own.
//   - A node reads mail by subject, and only the subjects that name it.
package natslink
