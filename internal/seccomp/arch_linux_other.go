//go:build linux && !amd64 && !arm64

package seccomp

const arch = 0 // no filter, and so no sandbox

var (
	machineCalls           []uint32
	olderModes, olderOpens []argument
)
