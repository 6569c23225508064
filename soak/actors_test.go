//go:build linux

package soak

// The programs that berth hosts. They are the test's binary under other names,
// and keep their part of the ledger in folders outside the home.

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/berth/berth/plugin"
)

var actors = map[string]func() error{"printer": printer, "worker": worker}

// The files in a printer's folder.
const (
	fromFile    = "from"    // the offset at which the log ends, where a restart takes up the stream
	printedFile = "printed" // its size is the offset that the printer has reached, or is about to
	inboxFile   = "inbox"   // what berth inbox printed
	restFile    = "rest"    // asks it to stop printing and reading
	restingFile = "resting" // it has
)

// In an inbox file these stand before each berth inbox, and after each that succeeded.
const begun, succeeded = "BEGUN\n", "SUCCEEDED\n"

// A stream is a session's output: an endless text that follows from this seed.
type stream uint64

const lineSize = 64

// text returns line n as a screen shows it.
func (s stream) text(n int64) string {
	random, letters := rand.NewPCG(uint64(s), uint64(n)), make([]byte, 46)
	for i := range letters {
		letters[i] = 'a' + byte(random.Uint64()%26)
	}
	return fmt.Sprintf("%07d %s", n, letters)
}

func (s stream) bytes(from, to int64) (p []byte) {
	for n := from / lineSize; n <= to/lineSize; n++ {
		p = fmt.Appendf(p, "\x1b[3%dm%s\x1b[m\r\n", n%8, s.text(n))
	}
	return p[from%lineSize:][:to-from]
}

// printer prints the stream that its first argument names. If the second is true, it also reads its mail.
func printer() error {
	id, err := strconv.ParseUint(os.Args[1], 10, 64)
	if err != nil {
		return err
	}
	_, _ = term.MakeRaw(0) // a pipe changes no bytes as it is
	from, _ := os.ReadFile(fromFile)
	at, _ := strconv.ParseInt(string(from), 10, 64) // the first run has none
	for random := rand.New(rand.NewPCG(id, 0)); ; {
		var reading sync.WaitGroup
		ctx, rest := context.WithCancel(context.Background())
		if os.Args[2] == "true" {
			reading.Go(func() { readMail(ctx) })
		}
		for ; err == nil && !exists(restFile); time.Sleep(between(random, 50*time.Millisecond, 450*time.Millisecond)) {
			to := at + 1 + random.Int64N(7*lineSize)
			if random.IntN(200) == 0 {
				to += 500 * lineSize
			}
			if err = os.Truncate(printedFile, to); err == nil {
				_, err = os.Stdout.Write(stream(id).bytes(at, to))
			}
			at = to
		}
		rest()
		reading.Wait()
		if err == nil {
			err = os.WriteFile(restingFile, nil, 0o644)
		}
		for err == nil && exists(restFile) {
			time.Sleep(250 * time.Millisecond)
		}
		if err != nil {
			return err
		} else if err := os.Remove(restingFile); err != nil {
			return err
		}
	}
}

// readMail has berth inbox print straight to the ledger, so that no death comes between the two.
func readMail(ctx context.Context) {
	f, err := os.OpenFile(inboxFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		panic(err)
	}
	defer f.Close()
	for ctx.Err() == nil {
		fmt.Fprint(f, begun)
		cmd := exec.CommandContext(ctx, "berth", "inbox", "--wait", "--json")
		if cmd.Stdout, cmd.Stderr = f, f; cmd.Run() == nil {
			fmt.Fprint(f, succeeded)
		} else {
			time.Sleep(retryPause)
		}
	}
}

// agentScript is the board's agent. $1 is a folder of the ledger.
const agentScript = `echo started >>"$1/$BERTH_RUN.starts"
until { printf '` + begun + `'; berth inbox --json && printf '` + succeeded + `'; } >>"$1/$BERTH_RUN.inbox" 2>&1; do sleep 0.3; done
sleep 0.5
until berth issue edit "$BERTH_ISSUE" --status done --op "$BERTH_RUN"; do sleep 0.3; done`

// subscriptions are the events that the plugin asks for.
var subscriptions = []string{"mail.sent", "issue.created", "agent.run.finished", "session.started", "session.lost"}

// worker is the plugin. Each one lists the events that it gets in a file of its own, in the folder that its description names.
func worker() error {
	var w plugin.Worker
	name := fmt.Sprint(time.Now().UnixNano())
	for _, kind := range subscriptions {
		w.Event(kind, func(_ context.Context, host *plugin.Host, e plugin.Event) error {
			defer time.Sleep(20 * time.Millisecond) // so that some kills find an event in flight
			return appendTo(filepath.Join(host.Info().Manifest.Description, name), fmt.Sprintln(e.EventID, e.EventType, e.EntityID))
		})
	}
	return w.Run()
}

func appendTo(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.WriteString(text)
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
