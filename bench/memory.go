package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	fleet = 50
	// settle is longer than berth's last timer after a burst of output.
	settle = 8 * time.Second
	idle   = 20 * time.Second
)

// memory measures 50 sessions: idle, and then with their scrollback full.
func memory(r *rig) {
	tmux := []int{must(strconv.Atoi(run(r.tmux("display-message", "-p", "#{pid}"))))}
	fill := func(program string) []int {
		for range fleet {
			run(r.berthDetached("sh", "-c", program))
			run(r.tmuxDetached(program))
		}
		for _, s := range r.sessions() {
			run(r.berth("wait", s.ID, "--for", "@"))
		}
		time.Sleep(settle)
		return r.berthProcesses()
	}

	berth := fill("printf @; exec sleep 600")
	ours, theirs := pss(berth)/fleet, pss(tmux)/fleet
	row("memory a session, idle", mib(ours), "tmux "+mib(theirs), mib(ours), "2.5 MiB", ours <= 2.5)

	cpu, wakeups := usage(berth)
	tmuxCPU, _ := usage(tmux)
	time.Sleep(idle)
	cpuAfter, wakeupsAfter := usage(berth)
	tmuxAfter, _ := usage(tmux)
	share := 100 * ratio(cpuAfter-cpu, idle)
	row(fmt.Sprintf("CPU of %d idle sessions in %v", fleet, idle), fmt.Sprintf("%s, %d wake-ups", show(cpuAfter-cpu), wakeupsAfter-wakeups),
		"tmux "+show(tmuxAfter-tmuxCPU), fmt.Sprintf("%.3f%% of a core", share), "none measurable", share < 0.05)

	r.clear()
	run(r.tmux("kill-session", "-a"))
	run(r.tmux("kill-session"))
	r.text("lines", 12_000*80)
	berth = fill("cat lines; printf @; exec sleep 600")
	ours, theirs = pss(berth)/fleet, pss(tmux)/fleet
	row("memory a session, with 10,000 lines", mib(ours), "tmux "+mib(theirs), fmt.Sprintf("%.2fx", ours/theirs), "0.5x", ours/theirs <= 0.5)
}

func mib(n float64) string { return fmt.Sprintf("%.2f MiB", n) }

// berthProcesses returns the daemon and its children: the holders, and the spare one.
func (r *rig) berthProcesses() []int {
	pids := []int{*r.daemon().PID}
	for _, path := range must(filepath.Glob("/proc/[0-9]*/status")) {
		if status, _ := os.ReadFile(path); field(string(status), "PPid:") == pids[0] {
			pids = append(pids, field(string(status), "\nPid:"))
		}
	}
	for _, s := range r.sessions() {
		if !slices.Contains(pids, s.HolderPID) {
			panic(fmt.Errorf("holder %d was not counted", s.HolderPID))
		}
	}
	time.Sleep(time.Second) // the daemon goes back to sleep
	return pids
}

// field returns the number after a label.
func field(text, label string) (n int) {
	_, rest, _ := strings.Cut(text, label)
	_, _ = fmt.Sscan(rest, &n) // a process that has exited has none
	return n
}

// pss returns the proportional set size of some processes, in MiB.
func pss(pids []int) (total float64) {
	for _, pid := range pids {
		total += float64(field(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid)))), "\nPss:")) / 1024
	}
	return total
}

// usage returns how long the threads of some processes have run, and how often.
func usage(pids []int) (cpu time.Duration, wakeups int) {
	for _, pid := range pids {
		for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
			var ran, waited, slices int
			must(fmt.Sscan(string(must(os.ReadFile(path))), &ran, &waited, &slices))
			cpu, wakeups = cpu+time.Duration(ran), wakeups+slices
		}
	}
	return cpu, wakeups
}
