package limits

import (
	"fmt"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// Run with the argument "stuck", this binary waits in the kernel for a child of vfork, which prints an x.
func init() {
	if len(os.Args) != 2 || os.Args[1] != "stuck" {
		return
	}
	if pid, _, failure := syscall.RawSyscall(syscall.SYS_CLONE, syscall.CLONE_VFORK|uintptr(syscall.SIGCHLD), 0, 0); pid == 0 && failure == 0 {
		// The child has no runtime, so its calls are raw.
		_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, 1, uintptr(unsafe.Pointer(unsafe.StringData("x"))), 1)
		for {
			_, _, _ = syscall.RawSyscall6(syscall.SYS_PPOLL, 0, 0, 0, 0, 0, 0)
		}
	}
	syscall.Exit(0)
}

var _ = slow("pause", table{
	"a pause taking effect": func(t *trial) {
		const each = 250 * time.Millisecond // that a pause gives a process to come out of the kernel
		// delayed returns a snapshot of a sandbox whose processes take so long to pause.
		delayed := func(by time.Duration) func() error {
			n := int(by / each)
			s := t.run(fmt.Sprintf("for i in $(seq %d); do '%s' stuck & done; wait", n, self), obj{"cwd": t.folder(), "sandbox": obj{"mounts": []obj{{"path": self}}}})
			t.expect(s, xs(n))
			box := t.do("session.show", obj{"session": s}).str("sandboxId")
			return func() error {
				defer t.do("sandbox.stop", obj{"sandbox": box, "graceMs": 0})
				return t.try("sandbox.snapshot", obj{"sandbox": box, "name": item(n)})
			}
		}
		t.ok(delayed(t.time(0) * 3 / 4)())
		snapshot := delayed(t.time(0) + each)
		t.lasts(t.time(0), func() { t.fails(snapshot(), "did not pause") })
	},
})
