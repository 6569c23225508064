package home

import (
	"errors"
	"io/fs"
	"os"
)

// maxLog is the size above which the log starts afresh.
const maxLog = 4 << 20

// TrimLog empties a large log, and keeps its end in one older file. It is not
// renamed, since holders have it open for as long as they run.
func (h Home) TrimLog() error {
	f, err := os.OpenFile(h.Log(), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() <= maxLog {
		return err
	}
	end := make([]byte, maxLog)
	if _, err := f.ReadAt(end, info.Size()-maxLog); err != nil {
		return err
	}
	return errors.Join(f.Truncate(0), os.WriteFile(h.Log()+".old", end, 0o600)) // in this order, for a full disk
}
