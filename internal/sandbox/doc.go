// Package sandbox is the daemon's side of sandboxes: their rows, their events,
// what each is given, and the way to their wardens and keepers. It keeps
// nothing that it cannot rebuild from the database and the wardens.
//
// # Folders that have gone
//
// A sandbox whose working folder or mount has gone from the host still starts for
// files and commands, but takes no session. The working folder is then empty and
// read-only, and the mount is left out, so what is written at its path stays
// inside. A running sandbox notices such a change only after a stop.
//
// # Templates and forks
//
// Removing a template frees its name at once, and its space when the last thing
// built on it goes. A sandbox made from one works in the template's folder, which
// has no tie to the host, unless it is given a folder of its own, which replaces
// what the template has at that path. A command that starts during a pause waits
// for its end, and the pause ends if the daemon dies. A fork belongs to no session,
// but a worktree that it shares goes with that worktree's session, whose removal
// imports the fork's commits first. A repository made at the top of a --cow copy is
// never applied, and so counts as unsaved work for good.
//
// # Grants
//
// A sandbox's sessions can use each other's sockets, so grants are the sandbox's. A
// session outside the grant is refused in the same words whether or not it exists,
// and of a granted one no command, folder or pid is shown. For a run of the board,
// the name of an agent in its company grants all that agent's sessions.
//
// # When berth is root
//
// The sandbox runs as host uid 2000018118, or 65534 where that is not available,
// with no supplementary groups, so root's private files in the system folders are
// closed to it. What it was given is shown through idmapped mounts, and what it
// writes there belongs to the folder's owner. That is why it may set neither set-id
// bits nor extended attributes.
package sandbox
