package home

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// Deleting a session takes a running daemon and a commit, and both take some
// space. The reserve is a file that holds that space for when the disk is full.
const (
	reserveSize = 2 << 20
	reserveStep = 64 << 10
)

func (h Home) reserve() string { return filepath.Join(h.Dir, "reserve") }

// FillReserve tops the reserve up, to no more than an eighth of the free space.
func (h Home) FillReserve() error {
	f, err := os.OpenFile(h.reserve(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	have, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(h.Dir, &disk); err != nil {
		return err
	}
	want := int64(min(disk.Bavail*uint64(disk.Bsize)/8, reserveSize))
	_, err = io.CopyN(f, rand.Reader, max(want-have, 0)) // zeros might be compressed away
	return err
}

// Full reports whether the disk has next to no space left.
func (h Home) Full() bool {
	var disk unix.Statfs_t
	return unix.Statfs(h.Dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < reserveSize
}

// spendReserve frees a part of the reserve, and reports whether there was any.
func (h Home) spendReserve() bool {
	info, err := os.Stat(h.reserve())
	return err == nil && info.Size() > 0 && os.Truncate(h.reserve(), max(info.Size()-reserveStep, 0)) == nil
}

// WithReserve calls do, and while that finds the disk full, spends some of the reserve and calls it again.
func (h Home) WithReserve(do func() error) error {
	for {
		if err := do(); wire.CodeOf(err) != api.CodeStorageFull || !h.spendReserve() {
			return err
		}
	}
}
