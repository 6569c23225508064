// Package provider is berth as a Paperclip sandbox provider: a plugin's worker
// whose leases are local sandboxes.
//
// It stores nothing. A lease's id is its sandbox's name, which says whose it
// is, so a new worker carries on where another stopped.
//
// docs/paperclip.md is the guide, and has the config's keys.
//
// # Leases
//
// Another company's call for a lease fails with -32005.
//
//   - The working folder is the sandbox's own `/workspace`, whatever the host asks for, because
//     Paperclip empties it. If a mount overlaps that, it is `/LEASE-ID`.
//   - A release or a destroy waits up to 10 s for the lease's commands and syncs, or with
//     `cancelActiveWork` not at all, and then kills everything in it. The receipt comes after that.
//     A stopped lease must be resumed before it is used.
//   - At `requestedExpiresAt`, the sandbox's warden kills all inside, with or without a worker or a
//     daemon, and it never starts again. Its files go at the next release, destroy or resume. A
//     lease that asked for no expiry has none.
//
// # Commands
//
// Commands run concurrently, each in a process tree of its own, so `bypassSession` changes nothing.
// Files, the loopback and background processes last from one to the next. A timeout, or the
// worker's shutdown, kills a command with all that it started. One that cannot start exits with
// 127.
//
// Output also streams as `execute.log`, in chunks of whole characters. Bytes that are not UTF-8
// become U+FFFD.
//
// # Sync
//
// Folders travel as archives, and merge into their target. Each file or folder arrives whole or not
// at all; an error keeps those before it. Paths are absolute, without `..`.
//
//	field
//	------------------  --------------------------------------------------------------------------------
//	mode                of the file, or of the folder itself. On the host it is set before any content
//	                    is written
//	exclude             as tar --exclude: a pattern matches at any depth unless it starts with ./, and *
//	                    matches / too
//	followSymlinks      copies what links lead to, on the side that they are on. Those that lead nowhere
//	                    or in a circle are left out
//	postUploadCommands  each is given unaltered to /bin/sh -c, in order, until one fails. Its cwd, with
//	                    links resolved, must be in the working folder or in one that its operation fills
//
// On the host, a sync follows your own links, but not a sandbox's: one that a sync brought out, or
// one in the lease's writable mounts. `followSymlinks` follows such a link only within the folder
// that is being copied. berth knows those that it brought out by their modification time,
// 2001-02-03 04:05:06 UTC.
//
// A link loses that mark when Paperclip merges a workspace, or when git checks it out. So
// `followSymlinks` leaves the folder by one link only, as Paperclip's links to skills do. If that
// leads to another link, or to a folder with a link that leads out again, the sync is refused. An
// unmarked link still counts as yours where it is in the copied folder itself, or is a folder on
// the way to a path that a sync or a link names: do not sync a merged workspace itself with
// `followSymlinks`. Paperclip does not.
//
// # Runner ingress
//
// An endpoint listens on the host's 127.0.0.1, and passes WebSockets that have its secret header
// and its path to the port inside. No other port is opened. It lasts until the lease is released or
// the worker ends; the next one has another `generation`.
//
// # Templates
//
// Only a template's company, or its environment, can start from it, and only its company can delete
// it.
//
// # Login terminals and duplex channels
//
//	loginCommandKey  runs                       with sessionHome in
//	---------------  -------------------------  -------------------
//	claude           claude setup-token         CLAUDE_CONFIG_DIR
//	codex            codex login --device-auth  CODEX_HOME
//	grok             grok login --device-auth   GROK_HOME
//
// `sessionHome` must be `/tmp/paperclip-adapter-login/UUID`. A login needs its vendor's hosts in
// `allow`. It is a session, which is removed with its output when it ends.
//
// A duplex channel is a command's standard input and output; its standard error is discarded. No
// shell sees its arguments. A stop kills it, and gives an exit with no code. The end of its sandbox
// gives `transportClosed`.
//
// Both kinds close by the host's route id alone, send nothing after that, and refuse input for any
// other pair of ids.
package provider
