//go:build unix && (!linux || race)

package rawio

import "syscall"

// Only Linux has stable call numbers, and the race detector must see each call.
var read, write = syscall.Read, syscall.Write
