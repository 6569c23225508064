package seccomp

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data.
const (
	callAt      = 0
	archAt      = 4
	argumentsAt = 16
)

// x32 marks the calls of an ABI that shares amd64's architecture number.
const x32 = 0x40000000

// A filter is a run of BPF rules. Each finds the call's number in the
// accumulator, and either returns or leaves it there for the next.
type filter []unix.SockFilter

// An argument is the low half of one argument of one call. The kernel ignores
// the high half of those that are tested, so a rule must too.
type argument struct{ call, index uint32 }

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(test uint16, value uint32, yes, no int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(yes), Jf: uint8(no)}
}

func give(verdict uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: verdict}
}

func fail(errno unix.Errno) unix.SockFilter { return give(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// choose returns hit if the accumulator passes the test with any value, and otherwise miss.
func choose(test uint16, values []uint32, hit, miss unix.SockFilter) (f filter) {
	for i, value := range values {
		f = append(f, jump(test, value, len(values)-i, 0))
	}
	return append(f, miss, hit)
}

func (f *filter) deny(errno unix.Errno, calls ...uint32) {
	skip := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: 1}
	*f = append(*f, choose(unix.BPF_JEQ, calls, fail(errno), skip)...)
}

func (f *filter) denyIf(errno unix.Errno, a argument, test uint16, values ...uint32) {
	f.decide(a, choose(test, values, fail(errno), give(unix.SECCOMP_RET_ALLOW)))
}

func (f *filter) denyUnless(errno unix.Errno, a argument, values ...uint32) {
	f.decide(a, choose(unix.BPF_JEQ, values, give(unix.SECCOMP_RET_ALLOW), fail(errno)))
}

// decide has verdict, which always returns, judge a call by one argument.
func (f *filter) decide(a argument, verdict filter) {
	*f = append(append(*f, jump(unix.BPF_JEQ, a.call, 0, len(verdict)+1), load(argumentsAt+8*a.index)), verdict...)
}

func (f filter) install() error {
	if arch == 0 {
		return fmt.Errorf("berth has no system call filter for %s", runtime.GOARCH)
	}
	// Another ABI has other numbers, and would get past every rule. A tracer
	// skips a call by making its number -1, which is no ABI's.
	program := slices.Concat(filter{
		load(archAt), jump(unix.BPF_JEQ, arch, 1, 0), give(unix.SECCOMP_RET_KILL_PROCESS),
		load(callAt), jump(unix.BPF_JEQ, ^uint32(0), 2, 0), jump(unix.BPF_JGE, x32, 0, 1), fail(unix.ENOSYS),
	}, f, filter{give(unix.SECCOMP_RET_ALLOW)})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header))); errno != 0 {
		return fmt.Errorf("install a seccomp filter: %w", errno)
	}
	return nil
}
