package cli

// The line that says what a slow command is doing.

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
)

// slow says what each command that can take long is doing until it prints.
var slow = map[string]string{
	"stop":    "stopping; what outlasts the grace is killed",
	"restart": "restarting",
	"rm":      "removing",
	"prune":   "removing",
	"diff":    "comparing",
	"merge":   "merging",
	"doctor":  "checking",

	"wait":         "waiting",
	"prompt":       "waiting for the agent",
	"ask":          "waiting for the reply",
	"inbox":        "waiting for mail",
	"agent invoke": "waiting for the run",
	"runs wait":    "waiting for the run",
	"runs cancel":  "stopping the run",

	"sandbox create":   "making the sandbox",
	"sandbox stop":     "stopping; what outlasts the grace is killed",
	"sandbox rm":       "removing the sandbox",
	"sandbox diff":     "comparing",
	"sandbox apply":    "applying the changes",
	"sandbox snapshot": "copying the sandbox's files",
	"sandbox fork":     "copying the sandbox's files",
	"template rm":      "removing the template",

	"plugin install":    "fetching the plugin and its dependencies",
	"plugin upgrade":    "fetching the plugin and its dependencies",
	"plugin enable":     "starting the plugin",
	"plugin restart":    "starting the plugin",
	"plugin disable":    "stopping the plugin",
	"plugin rm":         "removing the plugin",
	"plugin tool":       "waiting for the plugin",
	"plugin data":       "waiting for the plugin",
	"plugin action":     "waiting for the plugin",
	"plugin job":        "waiting for the job",
	"environment add":   "asking the provider",
	"environment probe": "asking the provider",
	"environment setup": "asking the provider",
	"environment rm":    "asking the provider",

	"host add":       "connecting",
	"fleet setup":    "waiting for the servers",
	"fleet join":     "joining",
	"daemon stop":    "stopping the daemon",
	"daemon restart": "replacing the daemon",
}

// A busyLine appears on stderr after a second, and counts the seconds. It is safe for concurrent use.
type busyLine struct {
	mu    sync.Mutex
	what  string
	since time.Time
	timer *time.Timer
	drawn bool
}

// busy is the process's line. Whatever prints while it may show calls clear first.
var busy busyLine

// working shows what the command is doing, until it prints or calls done.
func (a *app) working(what string) (done func()) {
	if a.host.given() || !a.showsProgress() { // ssh may ask for a password on the terminal
		return func() {}
	}
	before := busy.set(what)
	return func() { busy.set(before) }
}

// workingOn starts the line for a command in slow.
func (a *app) workingOn(cmd *cobra.Command, args []string) {
	what := slow[strings.TrimPrefix(cmd.CommandPath(), "berth ")]
	typed := slices.Contains(args, "-") && isTerminal(os.Stdin)
	endless := strings.HasPrefix(what, "waiting") && os.Getenv("BERTH_SESSION") != "" // it would fill that session's log
	if what != "" && !typed && !endless {
		a.working(what)
	}
}

func (b *busyLine) clear() { b.set("") }

func (b *busyLine) set(what string) (before string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before, b.what = b.what, what
	switch {
	case what != "" && before == "":
		b.since, b.timer = time.Now(), time.AfterFunc(time.Second, b.draw)
	case what == "" && before != "":
		if b.timer.Stop(); b.drawn {
			fmt.Fprint(os.Stderr, "\r\x1b[K")
		}
		b.drawn = false
	}
	return before
}

func (b *busyLine) draw() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.what == "" {
		return
	}
	// A job in the background would write over the shell's prompt.
	if group, err := unix.IoctlGetInt(int(os.Stderr.Fd()), unix.TIOCGPGRP); err == nil && group == unix.Getpgrp() {
		redraw(fmt.Sprintf("%s (%v)", b.what, time.Since(b.since).Round(time.Second)))
		b.drawn = true
	}
	b.timer.Reset(time.Second)
}

// note prints a line on stderr that is no failure.
func note(format string, args ...any) {
	busy.clear()
	fmt.Fprintln(os.Stderr, "berth:", plain(fmt.Sprintf(format, args...)))
}
