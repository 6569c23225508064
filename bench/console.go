package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"
)

const listed = 200

// console measures the web console in Chromium, which web/bench/console.ts drives.
func console(r *rig) {
	for range listed - 1 {
		run(r.berthDetached("sh", "-c", "echo waiting; exec sleep 3600"))
	}
	run(r.berth("run", "-d", "--name", "shell", "-e", "PS1=ready> ", "--", "sh"))
	r.text("lines", 10<<20)
	time.Sleep(settle)

	var web struct{ URL string }
	check(json.Unmarshal([]byte(run(r.berth("web", "--json"))), &web))
	driver := exec.Command("node_modules/.bin/jiti", "bench/console.ts",
		web.URL, strconv.Itoa(r.berthProcesses()[0]), "shell", "while cat lines; do :; done")
	driver.Dir, driver.Stderr = "../web", os.Stderr
	var got struct {
		Usable, Stall, Interrupt float64 // milliseconds
		MemoryFirst, MemoryPeak  float64 // MiB
		Requests, Frames         int
	}
	check(json.Unmarshal(must(driver.Output()), &got))

	within := func(measure string, ms float64, limit time.Duration) {
		took := time.Duration(ms * float64(time.Millisecond))
		row("console: "+measure, show(took), "", show(took), "under "+show(limit), took < limit)
	}
	within(fmt.Sprintf("a list of %d sessions is usable", listed), got.Usable, time.Second)
	row("console: an idle page", fmt.Sprintf("%d requests, %d frames", got.Requests, got.Frames), "",
		strconv.Itoa(got.Requests+got.Frames), "0", got.Requests+got.Frames == 0)
	within("longest stall in a flood", got.Stall, 200*time.Millisecond)
	within("slowest Ctrl-C in a flood", got.Interrupt, time.Second)
	growth := got.MemoryPeak - got.MemoryFirst
	row("console: the daemon's growth in a flood", mib(got.MemoryFirst)+" to "+mib(got.MemoryPeak), "", mib(growth), "under 8 MiB", growth < 8)
}
