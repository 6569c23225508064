//go:build !linux

package runner

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func errUnsupported() error { return wire.Errorf(api.CodeUnsupported, "sandboxes need Linux") }

func askForCredentials(int) error                            { return errUnsupported() }
func (*envelope) readCredentials(*unix.SocketControlMessage) {}
func seal() error                                            { return errUnsupported() }
func openPidfd(int) (int, error)                             { return 0, errUnsupported() }
func openTerminal(int) (_, _ *os.File, _ error)              { return nil, nil, errUnsupported() }
