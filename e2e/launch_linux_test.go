package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/holder"
)

func TestAProgramThatMayHaveStartedIsNotStartedAgain(t *testing.T) {
	b := berthtest.New(t)
	program := filepath.Join(b.Dir, "program")
	// Another process writes it, so that no fork of this one has it open for writing.
	if err := exec.Command("sh", "-c", `printf '#!/bin/sh\n' >"$0"; chmod +x "$0"`, program).Run(); err != nil {
		t.Fatal(err)
	}
	// A lease holds up the exec, and so the holder's answer.
	leased, err := os.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer leased.Close()
	if _, err := unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		t.Skipf("no leases here: %v", err)
	}

	run := []string{"run", "-d", "--pipe", "--name", "once", "--op", "first", "--", program}
	first := b.Command(run...)
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	berthtest.Eventually(t, "the exec", func() bool {
		lease, _ := unix.FcntlInt(leased.Fd(), unix.F_GETLEASE, 0)
		return lease != unix.F_WRLCK
	})
	var record holder.Record
	records, _ := filepath.Glob(filepath.Join(b.Home, "sessions/*/run-1"))
	if len(records) != 1 {
		t.Fatalf("the records are %q", records)
	} else if text, _ := os.ReadFile(records[0]); json.Unmarshal(text, &record) != nil || record.HolderPID == 0 {
		t.Fatalf("the record is %q", text)
	}
	_ = unix.Kill(record.HolderPID, unix.SIGKILL)
	_, _ = unix.FcntlInt(leased.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	_ = first.Wait()

	b.Run(run...)
	berthtest.Eventually(t, "the session's end", func() bool { return b.Show("once").Status != api.Running })
	if session := b.Show("once"); session.Status != api.Lost || session.ID != filepath.Base(filepath.Dir(records[0])) {
		t.Errorf("session %s is %s, and the first try's record was %s", session.ID, session.Status, records[0])
	}
}
