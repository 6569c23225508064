package proctree

import (
	"bytes"
	"encoding/binary"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Spare does nothing on macOS, where a process cannot be renamed: a daemon or
// holder is known by its argv[0] alone.
func Spare(string) {}

var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

func procOf(k *unix.KinfoProc) proc {
	const (
		states = "?IRSTZ" // indexed by p_stat
		execed = 0x4000   // P_EXEC
	)
	p := proc{
		Process: Process{PID: int(k.Proc.P_pid), ParentPID: int(k.Eproc.Ppid), PGID: int(k.Eproc.Pgid), State: "?"},
		start:   uint64(k.Proc.P_starttime.Nano()),
		comm:    unix.ByteSliceToString(k.Proc.P_comm[:]),
		forked:  k.Proc.P_flag&execed == 0,
	}
	if s := int(k.Proc.P_stat); s > 0 && s < len(states) {
		p.State = states[s : s+1]
	}
	p.dead = p.State == "Z"
	p.session, _ = unix.Getsid(p.PID)
	return p
}

// stat reads everything about a process but its arguments.
func stat(pid int) (proc, error) {
	found, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return proc{}, err
	}
	if len(found) == 0 {
		return proc{}, unix.ESRCH
	}
	return procOf(&found[0]), nil
}

// argv is nil for a process that has exited or belongs to another user.
func argv(pid int) []string {
	// The record is a count, the program's path, padding, and then the
	// arguments and the environment with nothing between them.
	b, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(b) < 4 {
		return nil
	}
	count := int(binary.NativeEndian.Uint32(b))
	_, rest, _ := bytes.Cut(b[4:], []byte{0})
	words := splitArgv(bytes.TrimLeft(rest, "\x00"))
	return words[:min(count, len(words))]
}

// scan reads every process on the machine.
func scan() []proc {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]proc, len(all))
	for i := range all {
		table[i] = procOf(&all[i])
	}
	return table
}

// signal sends sigs to p, unless it is gone or has come to be spared.
func signal(p proc, leader key, sigs ...syscall.Signal) error {
	if !p.stillOurs(leader) {
		return nil
	}
	return sendAll(sigs, func(sig syscall.Signal) error { return unix.Kill(p.PID, sig) })
}
