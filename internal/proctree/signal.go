package proctree

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ParseSignal reads a signal's name, in any case and with or without SIG, or
// its number.
func ParseSignal(s string) (syscall.Signal, error) {
	name := strings.TrimPrefix(strings.ToUpper(s), "SIG")
	if sig := unix.SignalNum("SIG" + name); sig != 0 {
		return sig, nil
	}
	if n, err := strconv.ParseUint(name, 10, 8); err == nil && n >= 1 && syscall.Signal(n) <= lastSignal() {
		return syscall.Signal(n), nil
	}
	return 0, fmt.Errorf("unknown signal %q: use a name such as TERM, or a number from 1 to %d", s, lastSignal())
}

// SignalName returns a name such as "SIGTERM", or "SIG40" for a signal that has
// only a number. ParseSignal reads both.
func SignalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return "SIG" + strconv.Itoa(int(sig))
}

func lastSignal() syscall.Signal {
	if runtime.GOOS == "linux" {
		return 64 // it has real-time signals
	}
	return 31
}
