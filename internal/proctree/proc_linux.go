package proctree

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Spare marks this process as one of berth's own, for a start that could not
// choose its argv[0]. The name is [DaemonName], [HolderName] or [WardenName].
func Spare(name string) {
	// The main thread's name is the process's, and prctl names only its caller.
	_ = os.WriteFile("/proc/self/task/"+strconv.Itoa(os.Getpid())+"/comm", []byte(name), 0)
}

var bootID = sync.OnceValue(func() string {
	b, _ := readFile("/proc/sys/kernel/random/boot_id", 64)
	return string(bytes.TrimSpace(b))
})

// hasChildrenFiles reports whether the kernel lists each thread's children.
var hasChildrenFiles = sync.OnceValue(func() bool {
	return unix.Access("/proc/thread-self/children", unix.F_OK) == nil
})

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// readFile reads until the end or past limit bytes, in half the system calls
// that os.ReadFile makes.
func readFile(path string, limit int) ([]byte, error) { return readInto(nil, path, limit) }

// readInto is readFile that appends to b. Samples use their stack, since a holder keeps its garbage for long.
func readInto(b []byte, path string, limit int) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for len(b) < limit {
		b = slices.Grow(b, 128)
		n, err := unix.Read(fd, b[len(b):cap(b)])
		if n <= 0 {
			return b, err
		}
		b = b[:len(b)+n]
	}
	return b, nil
}

// numbersIn returns the entries of a directory that are numbers.
func numbersIn(path string) []int {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	return numbers(names)
}

func numbers(words []string) []int {
	var list []int
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			list = append(list, n)
		}
	}
	return list
}

// stat reads everything about a process but its arguments.
func stat(pid int) (proc, error) {
	b, err := readInto(make([]byte, 0, 512), procPath(pid, "stat"), 4096)
	if errors.Is(err, unix.ENOENT) {
		err = unix.ESRCH
	}
	if err != nil {
		return proc{}, err
	}
	// The name is in brackets, and may hold brackets and spaces of its own.
	line := string(b)
	left, right := strings.IndexByte(line, '('), strings.LastIndexByte(line, ')')
	fields := make([]string, 0, 20)
	for field := range strings.FieldsSeq(line[right+1:]) {
		if fields = append(fields, field); len(fields) == 20 {
			break
		}
	}
	if left < 0 || right < left || len(fields) < 20 {
		return proc{}, fmt.Errorf("cannot parse %s", procPath(pid, "stat"))
	}
	field := func(n int) uint64 { // numbered as in proc_pid_stat(5)
		v, _ := strconv.ParseUint(fields[n-3], 10, 64)
		return v
	}
	const forkNoExec = 0x40
	p := proc{
		Process: Process{PID: pid, ParentPID: int(field(4)), PGID: int(field(5)), State: fields[0]},
		start:   field(22),
		session: int(field(6)),
		comm:    line[left+1 : right],
		threads: int(field(20)),
		forked:  field(9)&forkNoExec != 0,
	}
	// A process whose main thread has exited looks like a zombie, yet runs.
	p.dead = (p.State == "Z" || p.State == "X") && p.threads <= 1
	return p, nil
}

// argv is nil for a process that has exited or is in the middle of an exec.
func argv(pid int) []string {
	b, _ := readFile(procPath(pid, "cmdline"), maxArgv)
	return splitArgv(b)
}

// scan reads every process on the machine.
func scan() []proc {
	var table []proc
	for _, pid := range numbersIn("/proc") {
		if p, err := stat(pid); err == nil {
			table = append(table, p)
		}
	}
	return table
}

// childPIDs asks the kernel for the children of each thread of p.
func childPIDs(p proc) []int {
	tids := []int{p.PID}
	if p.threads != 1 {
		tids = numbersIn(procPath(p.PID, "task"))
	}
	var pids []int
	for _, tid := range tids {
		b, _ := readInto(make([]byte, 0, 256), procPath(p.PID, "task/"+strconv.Itoa(tid)+"/children"), 64<<20)
		pids = append(pids, numbers(strings.Fields(string(b)))...)
	}
	return pids
}

// childrenOf reads the children of p.
func childrenOf(p proc) []proc {
	var children []proc
	for _, pid := range childPIDs(p) {
		// The parent tells a child from a stranger that has since got its pid.
		if child, err := stat(pid); err == nil && child.ParentPID == p.PID {
			children = append(children, child)
		} else if err != nil && p.PID == os.Getpid() {
			children = append(children, unseen(pid))
		}
	}
	return children
}

// signal sends sigs to p, unless it is gone or has come to be spared.
func signal(p proc, leader key, sigs ...syscall.Signal) error {
	// The descriptor is opened before the check, so it names the process that
	// passes it. Kernels before 5.3 leave a moment between check and signal.
	send := func(sig syscall.Signal) error { return unix.Kill(p.PID, sig) }
	if fd, err := unix.PidfdOpen(p.PID, 0); err == nil {
		defer unix.Close(fd)
		send = func(sig syscall.Signal) error { return unix.PidfdSendSignal(fd, sig, nil, 0) }
	} else if errors.Is(err, unix.ESRCH) {
		return nil
	}
	if !p.stillOurs(leader) && !hiddenChild(p.PID) {
		return nil
	}
	return sendAll(sigs, send)
}

// hiddenChild reports whether pid is a child of this process that /proc does not
// show. Mounted with hidepid, it hides those that are not dumpable, like ssh-agent.
func hiddenChild(pid int) bool {
	var info unix.Siginfo
	if unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) != nil {
		return false
	}
	_, err := stat(pid)
	return errors.Is(err, unix.ESRCH) || errors.Is(err, os.ErrPermission)
}
