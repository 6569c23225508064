// Package environment runs sessions in the sandboxes that plugins provide.
//
// Such a session is an ordinary piped one, whose program is a relay that asks
// the daemon to run the command. Each step of a lease is stored before it is
// taken, so whatever is killed, the files come back and the lease is released.
// Nothing that a provider or a sandbox sends is trusted.
//
// A driver validates a config with the names of its secrets, and gets their values in every other
// call. A captured template goes into the config field that the driver names.
package environment
