// Package treetest makes and compares trees of files and archives, for tests.
package treetest

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Dir is [testing.TB.TempDir] for a tree with read-only folders.
func Dir(t testing.TB) string {
	dir := t.TempDir()
	t.Cleanup(func() { Unlock(dir) })
	return dir
}

// Unlock makes every folder under dir writable.
func Unlock(dir string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
}

// Describe lists all that is under dir, a line each: its name, mode, time to
// the second, number of names, and content.
func Describe(t testing.TB, dir string) string {
	t.Helper()
	var b strings.Builder
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		fmt.Fprintf(&b, "%q %v %d", "."+strings.TrimPrefix(path, dir), info.Mode(), info.ModTime().Unix())
		if target, err := os.Readlink(path); err == nil {
			fmt.Fprintf(&b, " -> %q", target)
		} else if info.Mode().IsRegular() {
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(&b, " %d %.6x", info.Sys().(*syscall.Stat_t).Nlink, sha256.Sum256(content))
		}
		b.WriteByte('\n')
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// Expect fails the test unless dir is as [Describe] once said.
func Expect(t testing.TB, dir, want string) {
	t.Helper()
	if got := Describe(t, dir); got != want {
		t.Errorf("%s has\n%s\nwant\n%s", dir, got, want)
	}
}

// Tar returns an archive. An entry is "folder/", "file=content", "link->target",
// "hard=>target" or "device!", with an optional " MODE" in octal at its end.
func Tar(entries ...string) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, entry := range entries {
		entry, mode, _ := strings.Cut(entry, " ")
		h, content := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o755, ModTime: time.Unix(1e9, 0)}, ""
		_, _ = fmt.Sscanf(mode, "%o", &h.Mode) // there may be none
		if name, target, ok := strings.Cut(entry, "->"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, name, target
		} else if name, target, ok := strings.Cut(entry, "=>"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeLink, name, target
		} else if name, text, ok := strings.Cut(entry, "="); ok {
			h.Typeflag, h.Name, h.Size, content = tar.TypeReg, name, int64(len(text)), text
		} else if name, ok := strings.CutSuffix(entry, "!"); ok {
			h.Typeflag, h.Name = tar.TypeChar, name
		}
		if err := w.WriteHeader(h); err != nil {
			panic(err)
		}
		_, _ = w.Write([]byte(content)) // it has the size that the header says
	}
	w.Close()
	return b.Bytes()
}

// Awkward is a shell script that fills the current folder with all that an archive should keep.
const Awkward = `set -e
long=$(printf 'a-long-name-%.0s' 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20)
mkdir -p "$long/$long" empty locked/inner sticky
echo deep > "$long/$long/$long"
echo text > 'naïve 文件.txt'
echo latin > "$(printf 'caf\351')"
echo odd > "$(printf 'new\nline')"
: > nothing
echo '#!/bin/sh' > run; chmod 751 run
echo secret > private; chmod 400 private
echo kept > locked/inner/file; ln locked/inner/file hard
ln -s run relative; ln -s /etc/absolute absolute; ln -s "$long/$long/$long" far; ln -s ../.. up
mkfifo -m 640 fifo
printf start > sparse; printf middle | dd of=sparse bs=1024 seek=2000 2>/dev/null; truncate -s 4M sparse
chmod 1777 sticky; chmod 555 locked/inner locked; chmod 750 .
find . -exec touch -h -d 2001-02-03T04:05:06Z {} +
touch -d 2040-01-01T00:00:00Z run
`
