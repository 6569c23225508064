package main

// The provider suite: berth's Paperclip worker, driven on its standard streams.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/berth/berth/plugin"
)

func ask[P, R any](conn *plugin.Conn, m plugin.WorkerMethod[P, R], params P) R {
	return must(m.Call(context.Background(), conn, nil, params))
}

func provider(r *rig) {
	worker := r.berth("paperclip", "worker")
	stdio := struct {
		io.Reader
		io.WriteCloser
	}{must(worker.StdoutPipe()), must(worker.StdinPipe())}
	check(worker.Start())
	defer worker.Wait() //nolint:errcheck // it has done its work
	received, totals := 0, make(chan int, 1)
	conn := plugin.NewConn(stdio, plugin.ConnOptions{Handler: func(_ context.Context, req *plugin.Request) (any, error) {
		switch req.Method {
		case plugin.DuplexChannelData.Name:
			var data plugin.DuplexDataParams
			check(req.Decode(&data))
			received += len(data.Chunk)
		case plugin.DuplexChannelExit.Name:
			totals <- received
			received = 0
		}
		return nil, nil
	}})
	defer conn.Close()
	ask(conn, plugin.Initialize, plugin.InitializeParams{APIVersion: 1})

	env := plugin.Environment{DriverKey: "berth", CompanyID: "bench"}
	leased := func(use func(plugin.Lease)) {
		lease := ask(conn, plugin.EnvironmentAcquireLease, plugin.AcquireLeaseParams{Environment: env})
		defer ask(conn, plugin.EnvironmentReleaseLease, plugin.EndLeaseParams{Environment: env, ProviderLeaseID: lease.ProviderLeaseID})
		use(lease)
	}
	times := alternate(60,
		func() time.Duration {
			time.Sleep(breather)
			return timed(func() {
				leased(func(lease plugin.Lease) {
					if result := ask(conn, plugin.EnvironmentExecute, plugin.ExecuteParams{Environment: env, Lease: lease, Command: "true"}); *result.ExitCode != 0 {
						panic(result.Stderr)
					}
				})
			})
		},
		r.bubblewrap,
	)
	ratioRow("a lease: acquire, execute, release", times[0], "bubblewrap", times[1], 10)

	const size, chunk = 128 << 20, 64 << 10
	data := make([]byte, chunk)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	message := must(json.Marshal(struct{ Chunk []byte }{data}))
	leased(func(lease plugin.Lease) {
		round := 0
		times = alternate(5,
			func() time.Duration {
				round++
				open := plugin.DuplexOpenParams{
					HostRouteID: strconv.Itoa(round), CompanyID: env.CompanyID, ProviderLeaseID: *lease.ProviderLeaseID,
					Command: []string{"head", "-c", strconv.Itoa(size), "/dev/zero"},
				}
				defer ask(conn, plugin.DuplexChannelClose, plugin.ClosingChannel{HostRouteID: open.HostRouteID})
				return timed(func() {
					if ask(conn, plugin.DuplexChannelOpen, open); <-totals != size {
						panic("the channel lost bytes")
					}
				})
			},
			func() time.Duration {
				return timed(func() {
					for range size / chunk {
						check(json.Unmarshal(message, &struct{ Chunk []byte }{}))
					}
				})
			},
		)
	})
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f MB/s", size/1e6/d.Seconds()) }
	share := ratio(times[1], times[0])
	row("a duplex channel", rate(times[0]), "base64 from JSON "+rate(times[1]), fmt.Sprintf("%.2fx as fast", share), "0.5x", share >= 0.5)
}
