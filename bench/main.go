// Bench measures berth beside its peers, in one run on one machine, and prints
// a table of ratios. docs/performance.md explains each row. It needs Linux.
//
//	go run . -berth ../bin/berth [SUITE…]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"
)

var suites = []struct {
	name string
	run  func(*rig)
}{
	{"vt", emulator}, {"output", output}, {"echo", echo}, {"launch", launch}, {"memory", memory}, {"mail", mail}, {"mailbox", mailbox}, {"fleet-mail", fleetMail},
	{"sandbox", sandbox}, {"untar", untar}, {"template", template}, {"console", console}, {"rpc", rpc},
	{"plugin", pluginStart}, {"provider", provider}, {"board", board}, {"fleet-echo", fleetEcho}, {"fleet", fleetScale},
	{"scale", scaled(50, "sessions", manySessions)}, {"scale", scaled(100, "MB", longStream)}, {"scale", scaled(100_000, "events", manyEvents)},
}

func main() {
	log.SetFlags(0)
	berth := flag.String("berth", "../bin/berth", "the binary to measure")
	lend := flag.String("lend", "", "only lend this socket's connection, as a session of the mail suites")
	serve := flag.String("serve", "", "only serve wire or grpc, as a child of the rpc suite")
	flag.Parse()
	if child := map[string]func(){"wire": serveWire, "grpc": serveGRPC}[*serve]; child != nil {
		child()
		return
	}
	if *lend != "" {
		lendConnection(*lend)
		return
	}
	binary := must(filepath.Abs(*berth))

	fmt.Println("| measure | berth | peer | result | target |\n| --- | --- | --- | --- | --- |")
	for _, suite := range suites {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), suite.name) {
			if err := withRig(binary, suite.run); err != nil {
				log.Printf("%s: %v", suite.name, err)
				os.Exit(1)
			}
		}
	}
}

// row prints one result. A target of "" is no target.
func row(measure, berth, peer, result, target string, met bool) {
	if target != "" && !met {
		target += " (MISSED)"
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", measure, berth, peer, result, target)
}

// alternate runs each contender in turn, rounds times, so that they share the
// machine's moods, and returns the median time of each.
func alternate(rounds int, contenders ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, run := range contenders {
			samples[i] = append(samples[i], run())
		}
	}
	medians := make([]time.Duration, len(contenders))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// show rounds a duration to three digits.
func show(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

// check ends the suite on an error; withRig cleans up and reports it.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
