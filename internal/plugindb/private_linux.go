package plugindb

import (
	"fmt"
	"syscall"
)

const locale = "C.UTF-8"

// pathTo returns a path to a folder for a process that has it open as fd. It is short
// enough for a socket, and works for a user who may not enter the folders above.
func pathTo(_ string, fd uintptr) string { return fmt.Sprint("/proc/self/fd/", fd) }

func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGINT }

// stopOrphan has nothing to do: the kernel has signalled the server of a daemon that died.
func stopOrphan(string) {}
