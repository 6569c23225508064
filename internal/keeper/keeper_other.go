//go:build !linux

package keeper

// Main fails, since only Linux has sandboxes.
func Main() int { return 1 }

// Runner fails, since only Linux has sandboxes.
func Runner(func() int) int { return 1 }
