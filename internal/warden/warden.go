// Package warden starts and stops sandboxes, and is the process outside each.
//
// A warden is its keeper's parent and runs its proxy. It needs no daemon, and
// holds a lock from before the keeper starts until all inside is gone, so the
// kernel always knows whether a sandbox runs. If it dies, so does the sandbox.
// A sandbox that cannot be confined in full does not start.
package warden
