//go:build !linux

package plugindb

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

const locale = "en_US.UTF-8"

func pathTo(dir string, _ uintptr) string { return dir }

func endWithParent(*syscall.SysProcAttr) {}

// stopOrphan ends the server that a killed daemon left in dir, which still holds the lock.
func stopOrphan(dir string) {
	var pid int
	text, _ := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid")) // without it, the server is ending
	if _, err := fmt.Sscan(string(text), &pid); err == nil && pid > 1 {
		_ = syscall.Kill(pid, syscall.SIGINT) // the wait for the lock reports a failure
	}
}
