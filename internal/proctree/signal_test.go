package proctree

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestParseSignal(t *testing.T) {
	for _, s := range []string{"TERM", "SIGTERM", "term", "SigTerm", "15"} {
		if sig, err := ParseSignal(s); sig != syscall.SIGTERM || err != nil {
			t.Errorf("ParseSignal(%q) = %d, %v", s, sig, err)
		}
	}
	for _, s := range []string{"", "SIG", "0", "-9", "+9", "65", "271", "TERM ", "SIGSIGTERM", "NOPE"} {
		if _, err := ParseSignal(s); err == nil || !strings.Contains(err.Error(), strconv.Quote(s)) {
			t.Errorf("ParseSignal(%q): error %v", s, err)
		}
	}
}

func TestSignalNamesParse(t *testing.T) {
	if got := SignalName(syscall.SIGTERM); got != "SIGTERM" {
		t.Errorf("SignalName(SIGTERM) = %q", got)
	}
	for sig := syscall.Signal(1); sig <= lastSignal(); sig++ {
		if got, err := ParseSignal(SignalName(sig)); got != sig {
			t.Errorf("signal %d is named %q, which parses as %d, %v", sig, SignalName(sig), got, err)
		}
	}
}
