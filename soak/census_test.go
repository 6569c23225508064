//go:build linux

package soak

// Leaks. At rest, nothing may have more processes, descriptors, mounts or goroutines than at the last rest.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/wire"
)

// databaseFiles is what the daemon's five connections, which it makes on demand, can have open: two files each, and one that they share.
const databaseFiles = 11

type process struct {
	pid  int
	argv []string // one empty string for a zombie
}

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); err == nil {
				all = append(all, process{pid, strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")})
			}
		}
	}
	return all
}

// A measure is something to count: processes of a name, or what one process has.
type measure struct {
	what string
	pid  int
}

type census map[measure]int

func processCensus() census {
	c := census{}
	for _, p := range processes() {
		name := filepath.Base(cmp.Or(p.argv[0], "zombie"))
		c[measure{what: "processes named " + name}]++
		if mounts, err := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", p.pid)); err == nil {
			c[measure{"mounts of " + name, p.pid}] = bytes.Count(mounts, []byte("\n"))
		}
		if p.pid == os.Getpid() {
			continue
		}
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.pid))
		database := 0
		for _, link := range links {
			if target, _ := os.Readlink(link); strings.HasPrefix(filepath.Base(target), "berth.db") {
				database++
			}
		}
		c[measure{"descriptors of " + name, p.pid}] = len(links) - min(database, databaseFiles)
	}
	return c
}

// census is processCensus with the goroutines of the daemon and the holders.
func (r *rig) census(web api.WebLink) census {
	c := processCensus()
	c[measure{"goroutines of berth-daemon", r.daemon()}] = r.metric(web, "go_goroutines")
	for _, s := range r.sessions {
		peer := r.dialHolder(s)
		var n int
		must(r.t, peer.Call(context.Background(), holder.MethodGoroutines, nil, &n))
		peer.Close()
		c[measure{"goroutines of berth-holder", s.holder}] = n
	}
	return c
}

func (r *rig) dialHolder(s *session) *wire.Peer {
	conn, err := unixsock.Dial(context.Background(), do(r, api.SessionLocate, api.Target{Session: s.id}).Socket)
	must(r.t, err)
	peer := wire.NewPeer(conn, nil)
	_, err = peer.Handshake(context.Background())
	must(r.t, err)
	return peer
}

// serve has the daemon serve /metrics until stop is called.
func (r *rig) serve() (web api.WebLink, stop func()) {
	return berthtest.JSON[api.WebLink](r.Berth, "web", "--listen", "127.0.0.1:0"), func() { r.Run("web", "stop") }
}

func (r *rig) metric(web api.WebLink, name string) (value int) {
	request, err := http.NewRequest(http.MethodGet, web.Origin+"/metrics", nil)
	must(r.t, err)
	request.Header.Set("Authorization", "Bearer "+web.Token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(r.t, err)
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	_, err = fmt.Sscan(rest, &value)
	must(r.t, err)
	return value
}

// leaks returns what c has more of than an earlier census. A new process is only counted.
func (c census) leaks(before census) (found []string) {
	for m, n := range c {
		if was, known := before[m]; n > was && m.pid == 0 {
			found = append(found, fmt.Sprintf("leaked %s: %d, and before %d", m.what, n, was))
		} else if n > was && known {
			found = append(found, fmt.Sprintf("leaked %s (pid %d): %d, and before %d", m.what, m.pid, n, was))
		}
	}
	slices.Sort(found)
	return found
}

// countLeaks waits for all that is on its way out, which a leak never is. What is left is the next baseline.
func (r *rig) countLeaks() {
	web, stop := r.serve()
	defer stop()
	least, steady := r.census(web), 0
	r.await(300*time.Millisecond, func() string {
		now := r.census(web)
		for m, n := range now {
			if was, known := least[m]; known && m.pid != 0 {
				now[m] = min(n, was) // counting takes a connection, which may not be gone by the next count
			}
		}
		if steady++; !maps.Equal(now, least) {
			steady = 0
		}
		if least = now; r.baseline == nil || len(now.leaks(r.baseline)) == 0 {
			return unless(steady >= 3, "the counts to settle")
		}
		return "these to go:\n" + strings.Join(now.leaks(r.baseline), "\n")
	})
	r.baseline = least
}

// dismantle removes all that was started, after which there must be no more than there was at first.
func (r *rig) dismantle(empty census) {
	for _, s := range r.sessions {
		r.Run("rm", "--force", s.id)
	}
	r.Run("daemon", "stop")
	left, _ := filepath.Glob(filepath.Join(r.Work("plain"), ".git/worktrees/*"))
	for _, pattern := range []string{"sessions/*", "sandboxes/*", "worktrees/*", "plugins/staging-*", "run/*-*-*"} {
		found, _ := filepath.Glob(filepath.Join(r.Home, pattern))
		left = append(left, found...)
	}
	if len(left) > 0 {
		r.t.Errorf("leaked files: %v", left)
	}
	r.await(100*time.Millisecond, func() string { return strings.Join(processCensus().leaks(empty), "\n") })
}
