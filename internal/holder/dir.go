package holder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A Dir is a session's folder. It holds:
//
//	stdout.*, stderr.*  the output logs, which go on from run to run
//	journal.*           a log of Notes, one JSON object a line
//	run-N               run N's Record, as JSON padded with spaces
//	screen-N            run N's last screen, as a vt snapshot
//
// A holder has the folder itself locked for as long as its run lasts, so a
// free lock proves that none is starting, running or frozen.
type Dir string

// recordSize is fixed, so that the exit overwrites space that the start took,
// and fits on a full disk.
const recordSize = 1024

// ErrHeld reports that a holder has the folder.
var ErrHeld = errors.New("the session has a holder")

// Lock takes the folder until the file is closed, or fails with ErrHeld.
func (d Dir) Lock() (*os.File, error) {
	f, err := os.Open(string(d))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrHeld
		}
		return nil, fmt.Errorf("lock %s: %w", d, err)
	}
	return f, nil
}

// Unlock gives up a lock at once, although a child that is between fork and
// exec may still share its file.
func Unlock(lock *os.File) {
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN) // closing is the fallback
	lock.Close()
}

func (d Dir) file(kind string, run int) string {
	return filepath.Join(string(d), kind+"-"+strconv.Itoa(run))
}

// Record returns what is recorded of a run: the zero Record if it never started.
func (d Dir) Record(run int) (Record, error) {
	var record Record
	var earlier []byte
	for { // until two reads agree, since a late acknowledgement may be rewriting it
		text, err := os.ReadFile(d.file("run", run))
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
			return record, nil
		} else if err != nil {
			return record, err
		}
		if bytes.Equal(text, earlier) {
			return record, json.Unmarshal(text, &record)
		}
		earlier = text
	}
}

// Save replaces the record of a run that has no holder.
func (d Dir) Save(record Record) error {
	f, err := os.OpenFile(d.file("run", record.Run), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(writeRecord(f, record), f.Close())
}

// Disown makes the records in a copy of a folder name no process, so that ending
// the copy's session cannot end the original's.
func (d Dir) Disown() error {
	entries, err := os.ReadDir(string(d))
	for _, e := range entries {
		number, _ := strings.CutPrefix(e.Name(), "run-")
		run, _ := strconv.Atoi(number) // other files give 0, which no run has
		if record, _ := d.Record(run); record.Leader.PID != 0 {
			record.Leader.Start, record.Holder.Start = "", ""
			err = errors.Join(err, d.Save(record))
		}
	}
	return err
}

func writeRecord(f *os.File, record Record) error {
	text, err := json.Marshal(record)
	if err == nil {
		_, err = f.WriteAt(fmt.Appendf(nil, "%-*s\n", recordSize-1, text), 0)
	}
	return err
}

// Forget deletes the files of a run that another has replaced, or that never started.
func (d Dir) Forget(run int) {
	// One that stays does no harm, and goes with the folder.
	_ = os.Remove(d.file("run", run))
	_ = os.Remove(d.file("screen", run))
}

// saveScreen stores a run's last screen, whole or not at all.
func (d Dir) saveScreen(run int, snapshot []byte) error {
	path := d.file("screen", run)
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(snapshot)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}
