// Package sshlink carries wire to another machine's daemon over the user's own
// ssh, so that their configuration and keys apply. Nothing in an address can
// become an option of ssh or a word of the remote shell's. A link whose other end
// falls silent ends by itself.
//
// Of the user's configuration it overrides only RemoteCommand, port forwardings, ConnectTimeout,
// ServerAliveInterval and BatchMode.
//
// With -H, relative paths start in the other machine's home folder, and `web` opens no browser.
// These commands are run by the berth over there: `daemon`, `doctor`, `version`, `mcp`,
// `paperclip`, `plugin new`, `sandbox cp`, `attachment add`, `fleet init`, `fleet setup` and `fleet
// join`.
package sshlink
