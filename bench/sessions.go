package main

import (
	"fmt"
	"os/exec"
	"time"
)

// output times 50 MB of text from cat to its end.
func output(r *rig) {
	const size = 50_000_000
	r.text("text", size)
	whole := 0 // rounds in which berth's viewer got every byte, and no repaint
	const rounds = 5
	times := alternate(rounds,
		func() time.Duration { return timed(func() { open(r.command("cat", "text")).drain() }) },
		func() time.Duration {
			defer r.clear()
			return timed(func() {
				if open(r.berth("run", "--", "cat", "text")).drain() > size {
					whole++
				}
			})
		},
		func() time.Duration { return timed(func() { open(r.tmux("new-session", "cat", "text")).drain() }) },
		func() time.Duration {
			defer r.clear()
			return timed(func() { run(r.berth("wait", run(r.berthDetached("cat", "text")))) })
		},
		func() time.Duration {
			return timed(func() {
				run(r.tmuxDetached("cat text; tmux wait-for -S done"))
				run(r.tmux("wait-for", "done"))
			})
		},
	)
	bare := times[0]
	for i, how := range []string{"attached", "detached"} {
		berth, tmux, goal := times[1+2*i], times[2+2*i], []float64{3, 2}[i]
		row("50 MB of text, "+how, show(berth), "tmux "+show(tmux),
			fmt.Sprintf("%.1fx as fast", ratio(tmux, berth)), fmt.Sprint(goal, "x"), ratio(tmux, berth) >= goal)
	}
	row(fmt.Sprintf("50 MB of text, attached (every byte shown in %d of %d rounds)", whole, rounds),
		show(times[1]), "bare pty "+show(bare), fmt.Sprintf("%.2fx its time", ratio(times[1], bare)), "1.3x", ratio(times[1], bare) <= 1.3)
}

// echo times one key from the user's terminal to the program and back.
func echo(r *rig) {
	const program = "stty raw -echo; printf @; exec cat"
	var contenders []func() time.Duration
	for _, t := range []*terminal{
		open(r.berth("run", "--", "sh", "-c", program)),
		open(r.tmux("new-session", program)),
		open(r.command("sh", "-c", program)),
	} {
		defer t.close()
		t.await('@')
		contenders = append(contenders, t.keystroke)
	}
	times := alternate(1500, contenders...)
	berth, tmux, bare := times[0], times[1], times[2]
	row("keystroke echo, median", show(berth), fmt.Sprintf("tmux %s; bare pty %s", show(tmux), show(bare)),
		fmt.Sprintf("%.2fx tmux's time", ratio(berth, tmux)), "1.1x", ratio(berth, tmux) <= 1.1)
}

func (t *terminal) keystroke() time.Duration {
	time.Sleep(2 * time.Millisecond) // everything goes back to sleep, as between real keys
	return timed(func() {
		t.write("z")
		t.await('z')
	})
}

// launch times the command that starts a detached session.
func launch(r *rig) {
	const rounds = 40
	one := func(detached func(...string) *exec.Cmd, count int) func() time.Duration {
		return func() time.Duration {
			time.Sleep(50 * time.Millisecond)
			return timed(func() {
				for range count {
					run(detached("sleep", "600"))
				}
			}) / time.Duration(count)
		}
	}
	for _, count := range []int{1, 10} {
		times := alternate(max(rounds/count, 5), one(r.berthDetached, count), one(r.tmuxDetached, count))
		measure, goal := "`run -d`", 1.5
		if count > 1 {
			measure, goal = fmt.Sprintf("%s, %d in a row, each", measure, count), 3
		}
		row(measure, show(times[0]), "tmux "+show(times[1]),
			fmt.Sprintf("%.2fx its time", ratio(times[0], times[1])), fmt.Sprint(goal, "x"), ratio(times[0], times[1]) <= goal)
	}
}
