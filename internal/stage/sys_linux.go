package stage

import "golang.org/x/sys/unix"

func renameNoReplace(dir int, from, to string) error {
	return unix.Renameat2(dir, from, dir, to, unix.RENAME_NOREPLACE)
}

func renameExchange(dir int, a, b string) error {
	return unix.Renameat2(dir, a, dir, b, unix.RENAME_EXCHANGE)
}

func mkfifoAt(dir int, name string) error { return unix.Mkfifoat(dir, name, 0o600) }
