//go:build !linux

package landlock

// Version returns 0.
func Version() int { return 0 }
