package session

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// joined returns the two ends of a connection. The second has options.
func joined(t *testing.T, options *wire.Options) (a, b *wire.Peer) {
	near, far := net.Pipe()
	a, b = wire.NewPeer(near, nil), wire.NewPeer(far, options)
	t.Cleanup(func() {
		a.Close()
		b.Close()
	})
	must(a.Handshake(t.Context()))
	return a, b
}

func TestInputOutlastsItsViewerByASecond(t *testing.T) {
	const window, typed = 1 << 10, 8 << 10
	for busy, whole := range map[time.Duration]bool{time.Second - 1: true, time.Second + 1: false} {
		synctest.Test(t, func(t *testing.T) {
			var atHolder *wire.Reader
			toHolder, _ := joined(t, &wire.Options{Limits: wire.Limits{Window: window}, Handler: func(_ context.Context, r *wire.Request) (any, error) {
				var p api.AttachParams
				err := json.Unmarshal(r.Params, &p)
				atHolder = r.Peer.Inbound(*p.Input)
				return api.Attachment{Stdout: api.Output{Stream: must(r.Peer.Open(nil)).ID()}}, err
			}})
			viewer, daemon := joined(t, nil)
			keys := must(viewer.Open(nil))
			synctest.Wait()
			a := must(new(Service).relay(t.Context(), daemon, daemon.Inbound(keys.ID()), toHolder, api.AttachParams{}))
			must(keys.Write(make([]byte, typed)))
			keys.Close()
			synctest.Wait()
			viewer.Inbound(a.Stdout.Stream).Close()

			time.Sleep(busy)
			if n, _ := io.Copy(io.Discard, atHolder); n == typed != whole {
				t.Errorf("a holder that was busy for %v got %d bytes of %d", busy, n, typed)
			}
		})
	}
}
