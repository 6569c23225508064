package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/natslink"
	"github.com/berth/berth/internal/natstest"
)

// fleet starts one NATS server for nodes. The caller closes it.
func (r *rig) fleet(nodes ...string) *natstest.Fleet {
	f := &natstest.Fleet{Dir: filepath.Join(r.dir, "fleet")}
	f.Launch(r.binary, 1, nodes, func(err error) {
		if err != nil {
			f.Close()
			panic(err)
		}
	})
	return f
}

// join makes r's daemon a node that allows control.
func (r *rig) join(f *natstest.Fleet, node string) {
	run(r.berth("fleet", "join", "tls://"+f.Addresses[0], "--node", node, "--creds", f.Creds(node), "--allow-control"))
}

// awaitFleet waits until r lists a number of sessions.
func (r *rig) awaitFleet(want int) {
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		var list []session
		if check(json.Unmarshal([]byte(run(r.berth("ls", "--fleet", "--json"))), &list)); len(list) == want {
			return
		} else if time.Since(start) > 2*time.Minute {
			panic(fmt.Errorf("the fleet lists %d sessions, not %d", len(list), want))
		}
	}
}

// fleetEcho times a keystroke in a session of this node, and in one of another.
func fleetEcho(r *rig) {
	f := r.fleet("near", "far")
	defer f.Close()
	check(withRig(r.binary, func(far *rig) {
		r.join(f, "near")
		far.join(f, "far")
		run(far.berthDetached("cat"))
		r.awaitFleet(1)
		var contenders []func() time.Duration
		for _, start := range [][]string{{"run", "--node", "far"}, {"run"}} {
			t := open(r.berth(append(start, "--", "sh", "-c", "stty raw -echo; printf @; exec cat")...))
			defer t.close()
			t.await('@')
			contenders = append(contenders, t.keystroke)
		}
		times := alternate(1500, contenders...)
		row("keystroke echo through a fleet, median", show(times[0]), "local "+show(times[1]),
			fmt.Sprintf("%.2fx its time", ratio(times[0], times[1])), "3x", ratio(times[0], times[1]) <= 3)
	}))
}

// fleetScale has one real daemon among simulated nodes: real links, whose sessions are made up.
func fleetScale(r *rig) {
	const nodes, sessions = 100, 50
	names := []string{"real"}
	for i := range nodes {
		names = append(names, fmt.Sprint("n", i))
	}
	f := r.fleet(names...)
	defer f.Close()
	r.join(f, "real")

	var each atomic.Int64
	var changed bell.Bell
	var links []*natslink.Link
	template := api.Session{
		Status: api.Running, Activity: api.Idle, Mode: "tty", Agent: "claude", Command: []string{"claude"}, Cwd: "/home/someone/project",
		StartedAt: time.Now(), ActivityAt: time.Now(),
	}
	hooks := natslink.Hooks{
		Changed: &changed, Report: func(api.Node, []byte) error { return nil }, Deliver: func(string, ...[]byte) error { return nil },
		Sessions: func() ([]api.Session, error) {
			list := slices.Repeat([]api.Session{template}, int(each.Load()))
			for i := range list {
				list[i].ID, list[i].Name = fmt.Sprintf("00000000-0000-4000-8000-%012d", i), fmt.Sprint("agent-", i)
			}
			return list, nil
		},
	}
	traffic := func() (total float64) {
		for _, link := range links {
			total += float64(link.Traffic().InBytes + link.Traffic().OutBytes)
		}
		return total
	}
	for _, stage := range [][2]int{{nodes / 2, 1}, {nodes, 1}, {nodes, sessions}} {
		each.Store(int64(stage[1]))
		changed.Ring()
		for _, name := range names[1+len(links) : 1+stage[0]] {
			link := must(natslink.Open(context.Background(), natslink.Member{
				ID: name, Node: name, URL: "tls://" + f.Addresses[0], Credential: string(must(os.ReadFile(f.Creds(name)))),
			}, hooks))
			defer link.Close()
			links = append(links, link)
		}
		r.awaitFleet(stage[0] * stage[1])
		time.Sleep(5 * time.Second) // the simulated nodes catch up too
		const seconds = 10
		bytes, busy := traffic(), cpuTime(f.PID(0))
		time.Sleep(seconds * time.Second)
		bytes, busy = (traffic()-bytes)/seconds, (cpuTime(f.PID(0))-busy)/seconds
		row(fmt.Sprintf("idle fleet, %d nodes × %d sessions", stage[0], stage[1]), fmt.Sprintf("%.0f kB/s in all", bytes/1000),
			fmt.Sprintf("nats-server %.1f%% of a core, %d MiB", 100*busy.Seconds(), statField(f.PID(0), 24)*os.Getpagesize()>>20),
			fmt.Sprintf("%.1f kB/s a node", bytes/1000/float64(stage[0])), "", true)
	}
	took := alternate(9, func() time.Duration { return timed(func() { run(r.berth("ls", "--fleet")) }) })[0]
	row(fmt.Sprintf("`ls --fleet`, %d nodes × %d sessions", nodes, sessions), show(took), "", "", "1s", took <= time.Second)
}

// statField returns a number from a process's stat, counted as proc(5) does.
func statField(pid, n int) int {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))), ") ")
	return must(strconv.Atoi(strings.Fields(rest)[n-3]))
}

func cpuTime(pid int) time.Duration {
	return time.Duration(statField(pid, 14)+statField(pid, 15)) * 10 * time.Millisecond
}
