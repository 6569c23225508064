// Package limits tries the rows of docs/limits.md at and over their limits. A probe
// is named after its row and reads its numbers from it. Every process is under a
// cap on memory, and every probe under a deadline.
package limits

import (
	"context"
	"flag"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/berthtest"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
)

// The caps on the heap of each process of berth's, and of this one, which holds what is sent.
const usualMemory, ownMemory = 512 * mib, 4 * gib

var all = flag.Bool("all", false, "also run the probes that take much work or wait in real time")

func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "relay" {
		relay(os.Args[2], os.Args[3])
		return
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: ownMemory, Max: ownMemory}); err != nil {
		panic(err)
	}
	berthtest.Main(m)
}

// A table has probes by the first cell of their rows.
type table map[string]func(*trial)

// The probes of a quick table share a daemon. Those that are heavy run one at a
// time, and those that are slow all at once, each with a daemon of its own.
var quickTables, heavyTables, slowTables = map[string]table{}, map[string]table{}, map[string]table{}

func quick(name string, probes table) table { quickTables[name] = probes; return probes }
func heavy(name string, probes table) table { heavyTables[name] = probes; return probes }
func slow(name string, probes table) table  { slowTables[name] = probes; return probes }

func TestQuick(t *testing.T) {
	for name, probes := range quickTables {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shared := newSite(t, usualMemory)
			for _, what := range slices.Sorted(maps.Keys(probes)) {
				t.Run(what, func(t *testing.T) { try(t, shared, what, probes[what], berthtest.Patience) })
			}
		})
	}
}

func TestHeavy(t *testing.T) { tryAlone(t, heavyTables, func(*testing.T) {}) }
func TestSlow(t *testing.T)  { tryAlone(t, slowTables, (*testing.T).Parallel) }

func tryAlone(t *testing.T, tables map[string]table, begin func(*testing.T)) {
	if !*all {
		t.Skip("make limits runs these")
	}
	t.Parallel()
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		for _, what := range slices.Sorted(maps.Keys(tables[name])) {
			t.Run(name+"/"+what, func(t *testing.T) {
				begin(t)
				try(t, newSite(t, usualMemory), what, tables[name][what], 7*time.Minute)
			})
		}
	}
}

// try runs a probe, after which the same daemon must answer.
func try(t *testing.T, s *site, what string, probe func(*trial), deadline time.Duration) {
	r, ok := page(t)[what]
	if !ok {
		t.Fatal("the page has no such row")
	}
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	trial := &trial{T: t, site: s, ctx: ctx, numbers: r.numbers(), read: map[int]bool{}}
	defer func() { // or the other probes' processes would be left behind
		if failure := recover(); failure != nil {
			t.Fatalf("%.500v\n%s", failure, debug.Stack())
		}
	}()
	probe(trial)
	trial.do("daemon.status", nil)
	if len(trial.read) != len(trial.numbers) {
		t.Errorf("the probe tried %d of the %d numbers in %q", len(trial.read), len(trial.numbers), r.limit)
	}
}
