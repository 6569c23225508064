package seccomp

import "golang.org/x/sys/unix"

// Confine sets no_new_privs, and denies what reaches past the namespaces or
// opens up much of the kernel for little use.
func Confine() error {
	var f filter
	f.deny(unix.EPERM,
		// The machine's own.
		unix.SYS_ACCT, unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_SYSLOG, unix.SYS_VHANGUP,
		unix.SYS_KEXEC_LOAD, unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE,
		unix.SYS_SETTIMEOFDAY, unix.SYS_CLOCK_SETTIME, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
		// Ways around mounts, and common steps of kernel exploits.
		unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_FANOTIFY_INIT, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD)
	f.deny(unix.EPERM, machineCalls...)
	// Programs do without these where the kernel lacks them. The user's
	// keyrings belong to no namespace, and no filter sees what io_uring does.
	f.deny(unix.ENOSYS, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER)
	// These type into a terminal.
	f.denyIf(unix.EPERM, argument{unix.SYS_IOCTL, 1}, unix.BPF_JEQ, unix.TIOCSTI, unix.TIOCLINUX)
	// Of the other families some, such as vsock, ignore the network namespace.
	for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
		f.denyUnless(unix.EAFNOSUPPORT, argument{call, 0}, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	}
	return f.install()
}

// ForbidPrivilegedFiles denies giving a file a set-id bit or a capability. It
// is for a sandbox whose files are root's on the host.
//
// No filter can read openat2's mode, and bubblewrap needs that call. All that
// it can make is an empty file, which loses the bits with its first byte.
func ForbidPrivilegedFiles() error {
	const setID = unix.S_ISUID | unix.S_ISGID
	var f filter
	for _, mode := range append([]argument{{unix.SYS_FCHMOD, 1}, {unix.SYS_FCHMODAT, 2}, {unix.SYS_FCHMODAT2, 2}, {unix.SYS_MKNODAT, 2}}, olderModes...) {
		f.denyIf(unix.EPERM, mode, unix.BPF_JSET, setID)
	}
	for _, flags := range append([]argument{{unix.SYS_OPENAT, 2}}, olderOpens...) {
		// The mode comes next, and is any old value unless a file is to be made.
		f.decide(flags, append(filter{
			jump(unix.BPF_JSET, unix.O_CREAT|unix.O_TMPFILE&^unix.O_DIRECTORY, 1, 0), give(unix.SECCOMP_RET_ALLOW), load(argumentsAt + 8*(flags.index+1)),
		}, choose(unix.BPF_JSET, []uint32{setID}, fail(unix.EPERM), give(unix.SECCOMP_RET_ALLOW))...))
	}
	// Nor can it read an attribute's name. Programs cope with a file system that has none.
	f.deny(unix.EOPNOTSUPP, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT)
	return f.install()
}

// ForbidNesting denies making or entering a namespace, and so all that takes a capability.
func ForbidNesting() error {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	var f filter
	f.deny(unix.EPERM, unix.SYS_SETNS)
	f.denyIf(unix.EPERM, argument{unix.SYS_CLONE, 0}, unix.BPF_JSET, namespaces)
	f.denyIf(unix.EPERM, argument{unix.SYS_UNSHARE, 0}, unix.BPF_JSET, namespaces|unix.CLONE_NEWTIME)
	f.deny(unix.ENOSYS, unix.SYS_CLONE3) // no filter can read its flags, and programs fall back on clone
	return f.install()
}
