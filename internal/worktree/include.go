package worktree

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
)

// includeFile lists, as .gitignore would, the ignored files that a new worktree needs.
const includeFile = ".worktreeinclude"

// include copies the files of Source that includeFile lists and git ignores.
func (t Tree) include(ctx context.Context) error {
	names, err := t.included(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	// No link that the branch has checked out can lead a copy out of a root.
	root, err := os.OpenRoot(t.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	// Where the home is in the checkout, a wide pattern matches its files.
	// Opening and closing those would drop this process's locks on them.
	home, err := filepath.EvalSymlinks(t.Home)
	if err != nil {
		return err
	}
	for _, name := range names {
		if strings.HasPrefix(filepath.Join(t.Source, name), home+"/") && !strings.HasPrefix(t.Source, home+"/") {
			continue
		}
		err := copyInto(root, t.Source, filepath.Clean(name))
		// What the branch tracks wins, and the source is in use.
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (t Tree) included(ctx context.Context) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(t.Source, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	patterns := t.admin("berth-include")
	if err := os.WriteFile(patterns, []byte(plainText(text)), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(patterns)
	g := t.at(t.Source)
	listed, err := g.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	// After "./", no name is taken for pathspec magic.
	ignored, err := g.reading("./"+strings.Join(listed, "\x00./")+"\x00").list(ctx, "check-ignore", "-z", "--stdin", "--no-index")
	if denied(err) {
		return nil, nil
	}
	return ignored, err
}

// plainText undoes what editors do to a text file: byte order marks, UTF-16 and other line ends.
func plainText(data []byte) string {
	text := string(data)
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if bytes.HasPrefix(data, []byte(mark)) {
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = order.Uint16(data[2*i:])
			}
			text = string(utf16.Decode(units))
		}
	}
	return strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\r", "\n")
}

// copyInto copies a file or link, and makes the folders above it, with their
// modes. It overwrites nothing, and leaves out other kinds of file.
func copyInto(root *os.Root, source, name string) error {
	from := filepath.Join(source, name)
	info, err := os.Lstat(from)
	if err != nil || !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
		return err
	}
	if err := copyFolder(root, source, filepath.Dir(name)); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close())
}

// copyFolder fails with fs.ErrExist where something else than a folder is in the way.
func copyFolder(root *os.Root, source, name string) error {
	if name == "." {
		return nil
	}
	if err := copyFolder(root, source, filepath.Dir(name)); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return nil
	}
	info, err := os.Stat(filepath.Join(source, name))
	if err != nil {
		return err
	}
	if err := root.Mkdir(name, 0o700); err != nil {
		return err
	}
	return root.Chmod(name, info.Mode().Perm()|0o700)
}
