// Package program finds the program that a command names, and says why one
// cannot run, in the same way on the host and in a sandbox.
package program

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A Place is where this process is. It decides what errors suggest.
type Place struct{ where, orMount string }

// The places.
var (
	Host    = Place{}
	Sandbox = Place{" in the sandbox", ", or give a new sandbox the host's with --mount"}
)

func failed(format string, args ...any) error {
	return wire.Errorf(api.CodeStartFailed, format, args...)
}

// CheckFolder reports whether dir can be a working folder.
func (p Place) CheckFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return failed("the folder %q does not exist%s; create it, or choose another with --cwd%s", dir, p.where, p.orMount)
	case err == nil && !info.IsDir():
		return failed("%q is not a folder%s; choose one with --cwd", dir, p.where)
	case err != nil || unix.Access(dir, unix.X_OK) != nil:
		return failed("cannot enter the folder %q%s; check its permissions", dir, p.where)
	}
	return nil
}

// Find finds a command as a shell in the folder cwd, with that PATH, would.
func (p Place) Find(command, cwd, path string) (string, error) {
	dirs := filepath.SplitList(path)
	failure := failed("command not found: %q; install it%s, or give its full path%s", command, p.where, p.orMount)
	if strings.Contains(command, "/") {
		dirs = []string{""}
		if failure = failed("command not found: there is no file %q%s", command, p.where); p == Sandbox {
			failure = failed("%v; copy it in%s", failure, p.orMount)
		}
	}
	if strings.ContainsAny(command, " =") {
		failure = failed("command not found: %q%s; no shell reads a command, so give each word apart and variables with -e, or use sh -c", command, p.where)
	}
	for _, dir := range dirs {
		file := command
		if dir != "" {
			file = dir + "/" + command
		}
		if !filepath.IsAbs(file) {
			file = cwd + "/" + file
		}
		if info, err := os.Stat(file); err != nil {
			continue
		} else if !info.IsDir() && unix.Access(file, unix.X_OK) == nil {
			return file, nil
		}
		failure = failed("cannot run %q: it is not an executable file; chmod +x it, or name its interpreter first", file)
	}
	return "", failure
}

// Explain describes the failure to start a command that was found.
func (p Place) Explain(command string, err error) error {
	failure, ok := errors.AsType[*os.PathError](err)
	switch {
	case !ok || failure.Op == "chdir":
	case errors.Is(err, syscall.ENOEXEC):
		err = errors.New("it is not a program for this machine; a script needs a #! line")
	case errors.Is(err, syscall.ENOENT):
		err = errors.New("its interpreter is missing" + p.where + "; check its #! line" + p.orMount)
	default:
		err = failure.Err
	}
	return failed("cannot run %q: %v", command, err)
}
