package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

const senders = 64

var body = api.Content{Text: strings.Repeat("x", 128)}

func do[P, R any](c *client.Client, method api.Method[P, R], params P) R {
	return must(client.Do(context.Background(), c, method, params))
}

func send(c *client.Client, targets ...string) {
	do(c, api.MailSend, api.SendParams{Targets: targets, Content: body})
}

func acknowledge(c *client.Client, inbox api.Inbox) {
	do(c, api.MailAck, api.MailAckParams{IDs: []string{inbox.Messages[0].ID}})
}

func mail(r *rig) {
	mailLatency(r)
	mailRate(r)
}

// mailRate has each sender, on its own connection, wait for one message to be on disk before it sends the next.
func mailRate(r *rig) {
	const count = 10_000
	run(r.berthDetached("cat"))
	server := r.startJetStream()
	defer server.stop()
	var ours, theirs []func()
	for range senders {
		c := r.owner()
		defer c.Close()
		ours, theirs = append(ours, func() { send(c, "cat") }), append(theirs, server.publisher([]byte(body.Text)))
	}
	times := alternate(5, func() time.Duration { return share(count, ours) }, func() time.Duration { return share(count, theirs) })
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f/s", count/d.Seconds()) }
	speed := ratio(times[1], times[0])
	row("mail: 64 senders, on disk", rate(times[0]), "JetStream "+rate(times[1]), fmt.Sprintf("%.2fx as fast", speed), "at least 1x", speed >= 1)
}

// share times count calls, which the workers make side by side.
func share(count int, workers []func()) time.Duration {
	var taken atomic.Int64
	var failure atomic.Value
	var all sync.WaitGroup
	start := time.Now()
	for _, work := range workers {
		all.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					failure.Store(fmt.Sprint(p))
				}
			}()
			for taken.Add(1) <= int64(count) {
				work()
			}
		})
	}
	if all.Wait(); failure.Load() != nil {
		panic(failure.Load())
	}
	return time.Since(start)
}

func mailLatency(r *rig) {
	owner, session := r.owner(), r.session("reader")
	defer owner.Close()
	defer session.Close()
	file := must(os.Create(filepath.Join(r.dir, "sync")))
	defer file.Close()
	times := alternate(300, func() time.Duration {
		started := make(chan time.Time, 1)
		time.AfterFunc(2*time.Millisecond, func() { // once the reader is waiting
			started <- time.Now()
			send(owner, "reader")
			close(started)
		})
		inbox := do(session, api.MailInbox, api.InboxParams{Wait: true})
		took := time.Since(<-started)
		<-started
		acknowledge(session, inbox)
		return took
	}, func() time.Duration {
		must(file.WriteAt(make([]byte, 4096), 0))
		return timed(func() { check(syscall.Fdatasync(int(file.Fd()))) })
	})
	bound := 10*times[1] + 2*time.Millisecond
	row("mail: send to a waiting inbox", show(times[0]), "fdatasync "+show(times[1]), fmt.Sprintf("%.1fx", ratio(times[0], times[1])), "under "+show(bound), times[0] < bound)
}

// mailbox compares two homes, one with a thousand messages and one with a million.
func mailbox(small *rig) {
	check(withRig(small.binary, func(large *rig) {
		few, many := small.filled(1000), large.filled(1_000_000)
		for i, name := range []string{"send", "inbox", "list"} {
			times := alternate(300, many[i], few[i])
			slower := ratio(times[0], times[1])
			row("mail: "+name+", a million stored", show(times[0]), "a thousand "+show(times[1]), fmt.Sprintf("%.2fx", slower), "at most 1.5x", slower <= 1.5)
		}
	}))
}

// filled stores count messages, a twentieth of them unread in the owner's inbox, and returns the calls to time.
func (r *rig) filled(count int) []func() time.Duration {
	owner, session := r.owner(), r.session("writer")
	targets := []string{api.Owner}
	for len(targets) < 20 {
		targets = append(targets, run(r.berthDetached("cat")))
	}
	fill := func() { send(session, targets...) }
	share(count/len(targets), []func(){fill, fill, fill, fill, fill, fill, fill, fill})
	return []func() time.Duration{
		func() time.Duration { return timed(func() { send(session, api.Owner) }) },
		func() time.Duration {
			return timed(func() { acknowledge(owner, do(owner, api.MailInbox, api.InboxParams{Limit: 1})) })
		},
		func() time.Duration {
			return timed(func() {
				do(owner, api.MailList, api.MailListParams{})
				do(session, api.MailList, api.MailListParams{})
			})
		},
	}
}
