package landlock

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	reading = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// never is what no rule allows. A socket that was made under the same rules can still be reached.
	never = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// ofFolders is what a rule for a file may not name.
	ofFolders = (unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1) &^ (unix.LANDLOCK_ACCESS_FS_READ_DIR - 1)
)

// Version returns the version of Landlock that the kernel has, or 0.
func Version() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// known returns all that a version can restrict.
func known(version int) (attr unix.LandlockRulesetAttr) {
	for _, added := range []struct {
		version        int
		access, scoped uint64
	}{
		{1, unix.LANDLOCK_ACCESS_FS_REFER - 1, 0},
		{2, unix.LANDLOCK_ACCESS_FS_REFER, 0},
		{3, unix.LANDLOCK_ACCESS_FS_TRUNCATE, 0},
		{5, unix.LANDLOCK_ACCESS_FS_IOCTL_DEV, 0},
		{6, 0, unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL},
		{9, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX, 0},
	} {
		if added.version <= version {
			attr.Handled_access_fs, attr.Scoped = attr.Handled_access_fs|added.access, attr.Scoped|added.scoped
		}
	}
	return attr
}

// Restrict leaves the calling thread only what lies at these paths; one that is
// missing is skipped. The caller has locked its thread, and set no_new_privs.
func Restrict(readable, writable []string) error {
	attr := known(Version())
	if attr.Handled_access_fs == 0 {
		return nil
	}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer unix.Close(int(rules))
	for access, paths := range map[uint64][]string{reading: readable, attr.Handled_access_fs &^ never: writable} {
		for _, path := range paths {
			if err := allow(rules, path, access); err != nil {
				return fmt.Errorf("make a Landlock rule for %q: %w", path, err)
			}
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

func allow(rules uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	} else if st.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &^= ofFolders
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
