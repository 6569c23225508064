//go:build !linux

package boxfs

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const pathOnly = 0

func openPlain(string, int) (int, error) {
	return 0, wire.Errorf(api.CodeUnsupported, "sandboxes need Linux")
}

func isProc(int) bool { return false }

func isMountPoint(int, string) bool { return false }
