//go:build linux

package soak

// After a clean verdict, faults are planted in the same home and ledger, from outside. The checker must find each.

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/plugin"
)

func (r *rig) plant() {
	if short := r.behind(r.progress()); len(short) != len(quota) {
		r.t.Errorf("with no load, only these are missed: %v", short)
	}
	r.plantLeaks()
	want := slices.Concat(r.plantInHome(), r.plantInDeliveries())
	if missed := unfound(r.judge(), want); missed != "" {
		r.t.Fatalf("the checker missed what was planted: %s", missed)
	}
	r.t.Log("the checker found each fault that was planted")
}

// unfound lists those of want that no finding begins with.
func unfound(findings, want []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(want), func(w string) bool {
		return slices.ContainsFunc(findings, func(finding string) bool { return strings.HasPrefix(finding, w) })
	}), "; ")
}

func (r *rig) plantLeaks() {
	web, stop := r.serve()
	defer stop()
	stray := exec.Command("sleep", "1000")
	must(r.t, stray.Start())
	defer stray.Wait()         //nolint:errcheck // it was killed
	defer stray.Process.Kill() //nolint:errcheck // dismantle looks for it

	must(r.t, unix.Mount("tmpfs", r.Work("mounted"), "tmpfs", 0, ""))
	defer func() { must(r.t, unix.Unmount(r.Work("mounted"), 0)) }()

	// Connections that stay open, and calls that never end.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s := r.sessions[0]
	defer r.dialHolder(s).Close()
	other := client.New(&client.Options{Home: r.Home, Binary: r.Binary})
	defer other.Close()
	go client.Do(ctx, other, api.SessionWait, api.WaitParams{Session: s.id}) //nolint:errcheck // it is cancelled

	want := []string{"leaked processes named sleep", "leaked mounts of berth-daemon"}
	for _, what := range []string{"descriptors", "goroutines"} {
		want = append(want, "leaked "+what+" of berth-daemon", fmt.Sprintf("leaked %s of berth-holder (pid %d)", what, s.holder))
	}
	r.await(100*time.Millisecond, func() string { return unfound(r.census(web).leaks(r.baseline), want) })
}

// plantInHome damages the database and two logs, and returns the findings that this should cause.
func (r *rig) plantInHome() []string {
	lost, doubled, eventLost, eventDoubled := r.letters[0], r.letters[1], r.letters[2], r.letters[3]
	do(r, api.MailSend, api.SendParams{Targets: []string{doubled.to.name}, Content: api.Content{Text: doubled.text}})

	r.Run("daemon", "stop")
	db, err := sql.Open("sqlite", r.home.Database())
	must(r.t, err)
	defer db.Close()
	var integrity string
	if must(r.t, db.QueryRow("PRAGMA integrity_check").Scan(&integrity)); integrity != "ok" {
		r.t.Errorf("the database was damaged already: %s", integrity)
	}
	const sent = " FROM events WHERE type = 'mail.sent' AND data ->> 'id' = ?"
	for statement, l := range map[string]letter{
		"DELETE FROM mail WHERE id = ?": lost,
		"DELETE" + sent:                 eventLost,
		"INSERT INTO events (type, time, session, data) SELECT type, time, session, data" + sent: eventDoubled,
	} {
		_, err := db.Exec(statement, l.id)
		must(r.t, err)
	}

	flipped, cut := r.sessions[2], r.sessions[3]
	path := filepath.Join(r.home.Session(flipped.id), "stdout.0")
	log := r.read(path)
	log[len(log)/2] ^= 1
	must(r.t, os.WriteFile(path, log, 0o600))
	// A segment that ends early is a gap, here from before the disk was ever full.
	must(r.t, os.Truncate(filepath.Join(r.home.Session(cut.id), "stdout.0"), lineSize))
	must(r.t, appendTo(filepath.Join(r.home.Session(cut.id), fmt.Sprint("stdout.", r.printed(cut))), ""))

	return []string{
		"lost message " + lost.id, "doubled message " + doubled.id,
		"lost event mail.sent " + eventLost.id, "doubled event mail.sent " + eventDoubled.id, "the log goes from", "events -f printed",
		"the output of " + flipped.name + " does not match", "lost output of " + cut.name,
	}
}

// plantInDeliveries changes what readers, the plugin and an agent say that they got.
func (r *rig) plantInDeliveries() []string {
	lost, doubled := r.letters[4], r.letters[5]
	path := filepath.Join(lost.to.dir, inboxFile)
	must(r.t, os.WriteFile(path, []byte(strings.ReplaceAll(string(r.read(path)), lost.id, "other")), 0o644))
	call := fmt.Sprintf("%s%s\n%s", begun, plugin.JSON([]api.Message{{ID: doubled.id}}), succeeded)
	must(r.t, appendTo(filepath.Join(doubled.to.dir, inboxFile), call+call))

	paths, _ := filepath.Glob(filepath.Join(r.Work("plugin"), "*"))
	lines := r.workers()[0]
	_, skipped, _ := strings.Cut(strings.TrimSpace(lines[2]), " ")
	lines[2] = lines[1]
	must(r.t, os.WriteFile(paths[0], []byte(strings.Join(lines, "")), 0o644))

	t := r.tasks[0]
	must(r.t, appendTo(filepath.Join(r.Work(t.agent), t.run.ID+".starts"), "started\n"))
	r.readings[0].sum[0] ^= 1
	return []string{
		"lost delivery of message " + lost.id, "doubled delivery of message " + doubled.id,
		"lost event at the plugin: " + skipped, "doubled event at the plugin: " + strings.TrimSpace(lines[1]),
		"doubled start of run " + t.run.ID, "logs -f of " + r.readings[0].of.name,
	}
}
