package main

import (
	"fmt"
	"time"

	"github.com/berth/berth/api"
)

// fleetMail times mail to a session of this node, and to one of another until that node has acknowledged it all.
func fleetMail(r *rig) {
	const count = 5000
	f := r.fleet("near", "far")
	defer f.Close()
	check(withRig(r.binary, func(far *rig) {
		r.join(f, "near")
		far.join(f, "far")
		run(r.berthDetached("cat"))
		run(far.berthDetached("cat"))
		r.awaitFleet(2)
		far.owner().Close() // which makes room there
		watcher := r.owner()
		defer watcher.Close()
		var local, remote []func()
		for range senders {
			c := r.owner()
			defer c.Close()
			local, remote = append(local, func() { send(c, "cat") }), append(remote, func() { send(c, "cat@far") })
		}
		drain := func() {
			for start := time.Now(); ; time.Sleep(2 * time.Millisecond) {
				switch last := do(watcher, api.MailList, api.MailListParams{Limit: 1}).Messages[0]; {
				case last.Status != api.MailPending || time.Since(start) > time.Minute:
					panic(fmt.Errorf("the last message is %s, and has not arrived", last.Status))
				case !last.InTransit:
					return
				}
			}
		}
		times := alternate(5, func() time.Duration { return share(count, remote) + timed(drain) }, func() time.Duration { return share(count, local) })
		rate := func(d time.Duration) string { return fmt.Sprintf("%.0f/s", count/d.Seconds()) }
		speed := ratio(times[1], times[0])
		row("mail between two nodes: 64 senders, on both disks", rate(times[0]), "local "+rate(times[1]), fmt.Sprintf("%.2fx as fast", speed), "at least 0.25x", speed >= 0.25)
	}))
}
