package main

// The same work at the usual size and at ten times that.

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A cost is what one unit of work took: a time with its CPU time, or memory.
type cost struct {
	what      string
	wall, cpu time.Duration
	mib       float64
}

// scaled makes a suite of a measurement that takes a size, and gives each size a rig of its own.
func scaled(usual int, noun string, measure func(r *rig, size int) []cost) func(*rig) {
	return func(r *rig) {
		var few []cost
		check(withRig(r.binary, func(small *rig) { few = measure(small, usual) }))
		for i, many := range measure(r, 10*usual) {
			times := many.mib / few[i].mib
			result := fmt.Sprintf("%.2fx", times)
			if many.mib == 0 {
				wall, cpu := ratio(many.wall, few[i].wall), ratio(many.cpu, few[i].cpu)
				times, result = max(wall, cpu), fmt.Sprintf("%.2fx, CPU %.2fx", wall, cpu)
			}
			row(fmt.Sprintf("%d %s: %s", 10*usual, noun, many.what), many.String(), fmt.Sprintf("at %d: %v", usual, few[i]), result, "at most 1.5x", times <= 1.5)
		}
	}
}

func (c cost) String() string {
	if c.mib != 0 {
		return mib(c.mib)
	}
	return show(c.wall) + ", CPU " + show(c.cpu)
}

// cost does some units of work. Its CPU time is that of the commands that it runs, and of the rig's processes that are left.
func (r *rig) cost(what string, units int, work func()) cost {
	before, cpu := r.clocks(), -childrensCPU()
	wall := timed(work)
	cpu += childrensCPU()
	for pid, now := range r.clocks() {
		cpu += now - before[pid]
	}
	return cost{what: what, wall: wall / time.Duration(units), cpu: cpu / time.Duration(units)}
}

// each is cost for a small piece of work of some units, which it repeats. Its time is the median.
func (r *rig) each(what string, rounds, units int, work func()) cost {
	var wall time.Duration
	c := r.cost(what, rounds*units, func() { wall = alternate(rounds, func() time.Duration { return timed(work) })[0] })
	c.wall = wall / time.Duration(units)
	return c
}

func childrensCPU() time.Duration {
	var used syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// clocks returns the CPU time of each process that has the rig's HOME.
func (r *rig) clocks() map[int]time.Duration {
	clocks := map[int]time.Duration{}
	for _, path := range must(filepath.Glob("/proc/[0-9]*/environ")) {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte("HOME="+r.dir+"\x00")) {
			pid := must(strconv.Atoi(filepath.Base(filepath.Dir(path))))
			var now unix.Timespec
			if unix.ClockGettime(int32(^pid<<3|2), &now) == nil { // as clock_getcpuclockid makes it
				clocks[pid] = time.Duration(now.Nano())
			}
		}
	}
	return clocks
}

// peak returns the most memory that a process has had, in MiB.
func peak(pid int) float64 {
	return float64(field(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "\nVmHWM:")) / 1024
}
