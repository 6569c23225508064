package natslink

import (
	"bytes"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// pipes joins two ends by a network that delivers each frame as many times as copies says.
func pipes(t *testing.T, copies func(frame) int) (near, far *pipe) {
	var ends [2]*pipe
	queues := [2]chan []byte{make(chan []byte, 1<<14), make(chan []byte, 1<<14)}
	for i := range ends {
		ends[i] = newPipe("other", frameData, func(f frame) {
			for range copies(f) {
				queues[1-i] <- f.encode()
			}
		})
		t.Cleanup(func() { ends[i].Close() })
		go func() {
			for {
				select {
				case text := <-queues[i]:
					f, _ := decodeFrame(text)
					ends[i].take(f)
				case <-t.Context().Done():
					return
				}
			}
		}()
	}
	return ends[0], ends[1]
}

func TestPipeMakesGoodLostAndRepeatedFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var frames atomic.Int64
		near, far := pipes(t, func(frame) int { return []int{1, 1, 0, 1, 2, 1, 1, 1, 0, 0, 1, 1, 1}[frames.Add(1)%13] })
		sent := make([]byte, 5*window+17)
		_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
		go func() { _, _ = io.Copy(far, far) }()
		go func() { _, _ = near.Write(sent) }()
		got := make([]byte, len(sent))
		if _, err := io.ReadFull(near, got); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("the echo differs: %v", err)
		}
	})
}

func TestPipeNoticesALostLastFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lose atomic.Bool
		near, far := pipes(t, func(f frame) int {
			if len(f.data) > 0 && lose.Swap(false) {
				return 0
			}
			return 1
		})
		lose.Store(true)
		_, _ = near.Write([]byte("x"))
		if _, err := io.ReadFull(far, make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		lose.Store(true)
		_, _ = near.Write([]byte("y"))
		near.Close()
		if got, err := io.ReadAll(far); wire.CodeOf(err) != api.CodeOffline {
			t.Errorf("an end after a gap gave %q and %v", got, err)
		}
	})
}

func TestPipeHoldsAWriterBackAndBreaksOnlyOnSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cut atomic.Bool
		var carried atomic.Int64
		near, _ := pipes(t, func(f frame) int {
			if carried.Add(int64(len(f.data))); cut.Load() {
				return 0
			}
			return 1
		})
		go func() { _, _ = near.Write(make([]byte, 3*window)) }()
		time.Sleep(10 * deadAfter)
		if carried.Load() != window || near.failure() != nil {
			t.Errorf("%d bytes went to a reader that does not read; failure: %v", carried.Load(), near.failure())
		}
		cut.Store(true)
		if _, err := near.Read(make([]byte, 1)); wire.CodeOf(err) != api.CodeOffline {
			t.Errorf("silence gave %v", err)
		}
	})
}
