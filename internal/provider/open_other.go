//go:build !linux

package provider

import (
	"errors"
	"os"
)

// openExactly is never reached, since only Linux has sandboxes to sync with.
func openExactly(string, uint64) (*os.File, error) { return nil, errors.ErrUnsupported }
