// Package keeper is the first process of a sandbox.
//
// It starts with the capabilities of its new namespaces, sets them up, gives
// the capabilities away and runs berth again, from the read-only mount. That
// exec is what confines every thread, with or without cgo. From then on it
// starts runners, reaps, moves files and pauses the sandbox, with no more
// rights than anything else in there. When it exits, the kernel ends the rest.
package keeper
