package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/api"
)

// manySessions measures idle sessions from their launch to their stop.
func manySessions(r *rig, count int) []cost {
	var ids []string
	costs := []cost{r.each("`run -d`", count, 1, func() { ids = append(ids, run(r.berthDetached("cat"))) })}
	processes := r.berthProcesses()
	return append(costs,
		cost{what: "memory a session", mib: pss(processes) / float64(count)},
		cost{what: "the daemon's memory a session", mib: pss(processes[:1]) / float64(count)},
		r.each("`ls`, a session", 20, count, func() { run(r.berth("ls")) }),
		r.each("one `show`", 100, 1, func() { run(r.berth("show", ids[0])) }),
		r.each("one `type`", 100, 1, func() { run(r.berth("type", ids[0], "x")) }),
		r.cost("a new daemon reaches all, a session", count, func() {
			run(r.berth("daemon", "restart"))
			c := clientOn(must(net.Dial("unix", r.socket())))
			defer c.Close()
			for _, id := range ids {
				do(c, api.SessionLocate, api.Target{Session: id}) // which its holder must answer
			}
		}),
		r.cost("`stop` of all, a session", count, func() { run(r.berth(append([]string{"stop"}, ids...)...)) }),
		r.cost("`prune`, a session", count, func() { run(r.berth("prune")) }),
	)
}

// longStream has a program print some MB: to a terminal with no viewer, and then losslessly to a reader.
func longStream(r *rig, megabytes int) []cost {
	const piece, logLimit = 10, 64 << 20 // in MB, and in bytes
	r.text("text", piece*1e6)
	text, want := must(os.ReadFile(filepath.Join(r.dir, "text"))), sha256.New()
	program := fmt.Sprintf("read go; for i in $(seq %d); do echo $i; cat text; done; exec sleep 600", megabytes/piece)
	var size, lines int64
	for i := range megabytes / piece {
		size += int64(must(fmt.Fprintln(want, i+1)) + must(want.Write(text)))
		lines += int64(1 + bytes.Count(text, []byte("\n")))
	}
	c := clientOn(must(net.Dial("unix", r.socket())))
	defer c.Close()
	look := func(id string) api.Session { return do(c, api.SessionShow, api.Target{Session: id}) }

	var folder int64
	shown := run(r.berthDetached("sh", "-c", program))
	costs := []cost{r.cost("a terminal, an MB", megabytes, func() {
		do(c, api.SessionType, api.TypeParams{Session: shown, Enter: true})
		for look(shown).OutputBytes < size+lines { // the terminal adds a CR to each line
			folder = max(folder, folderSize(filepath.Join(r.dir, "state", "sessions", shown)))
			time.Sleep(20 * time.Millisecond)
		}
	}), {what: "its holder's peak memory", mib: peak(*look(shown).HolderPID)}}
	row(fmt.Sprintf("%d MB: the session's folder at its largest", megabytes), mib(float64(folder)/(1<<20)), "`log_limit` "+mib(logLimit>>20),
		fmt.Sprintf("%.2fx", float64(folder)/logLimit), "at most 1.1x", folder <= logLimit*11/10)

	piped, got := run(r.berth("run", "-d", "--pipe", "--lossless", "--", "sh", "-c", program)), sha256.New()
	reader := r.berth("logs", piped, "--follow", "--ack")
	output := must(reader.StdoutPipe())
	check(reader.Start())
	costs = append(costs, r.cost("a lossless reader, an MB", megabytes, func() {
		do(c, api.SessionType, api.TypeParams{Session: piped, Text: "\n"})
		must(io.CopyN(got, output, size))
	}), cost{what: "the lossless holder's peak memory", mib: peak(*look(piped).HolderPID)})
	run(r.berth("stop", piped))
	must(io.Copy(got, output)) // there must be no more
	if check(reader.Wait()); !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		panic(fmt.Errorf("the reader of %d MB got other bytes than were printed", megabytes))
	}
	return costs
}

func folderSize(dir string) (total int64) {
	for _, entry := range must(os.ReadDir(dir)) {
		if info, err := entry.Info(); err == nil { // or it has been trimmed
			total += info.Size()
		}
	}
	return total
}
