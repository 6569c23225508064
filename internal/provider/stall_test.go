package provider

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/plugin"
)

func TestOutputWaitsAnHourForTheHost(t *testing.T) {
	for stall, sent := range map[time.Duration]bool{time.Hour - 1: true, time.Hour + 1: false} {
		synctest.Test(t, func(t *testing.T) {
			var w plugin.Worker
			outcome := make(chan error, 1)
			plugin.Handle(&w, plugin.DuplexChannelOpen, func(_ context.Context, host *plugin.Host, _ plugin.DuplexOpenParams) (c plugin.Channel, err error) {
				for i := 0; i < 4 && err == nil; i++ { // more than the connection holds
					err = tell(new(route), host, plugin.DuplexChannelData, plugin.DuplexDataParams{Chunk: make([]byte, 128<<10)})
				}
				outcome <- err
				return c, err
			})
			host, worker := net.Pipe()
			defer host.Close()
			go func() { _ = w.Serve(t.Context(), worker) }() // until the test ends
			if _, err := io.WriteString(host, `{"jsonrpc":"2.0","id":1,"method":"duplexChannelOpen","params":{}}`+"\n"); err != nil {
				t.Fatal(err)
			}
			time.Sleep(stall)
			go func() { _, _ = io.Copy(io.Discard, host) }() // until it is closed
			if err := <-outcome; err == nil != sent {
				t.Errorf("after %v: %v", stall, err)
			}
		})
	}
}
