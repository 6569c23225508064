package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/internal/nap"
)

// maxConnections is how many a sandbox may have open in each direction.
const maxConnections = 1024

// A door is a listener and the connections that came through it.
type door struct {
	listener net.Listener
	cancel   context.CancelFunc
	serving  sync.WaitGroup
}

// openDoor has serve handle each connection, and then closes that. Those that
// would take count beyond the limit go to busy, if there is one, which must not block.
func openDoor(l net.Listener, count *atomic.Int32, serve func(context.Context, net.Conn), busy func(net.Conn)) *door {
	ctx, cancel := context.WithCancel(context.Background())
	d := &door{listener: l, cancel: cancel}
	d.serving.Go(func() {
		for {
			conn, err := l.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // out of descriptors, say
				if !nap.For(ctx, 100*time.Millisecond) {
					return
				}
			case count.Add(1) > maxConnections:
				count.Add(-1)
				if busy != nil {
					busy(conn)
				}
				conn.Close()
			default:
				d.serving.Go(func() {
					defer count.Add(-1)
					defer hold(ctx, conn)()
					serve(ctx, conn)
				})
			}
		}
	})
	return d
}

func (d *door) close() {
	d.listener.Close()
	d.cancel()
	d.serving.Wait()
}

// hold closes conn when ctx ends or release is called.
func hold(ctx context.Context, conn net.Conn) (release func()) {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	return func() {
		stop()
		conn.Close()
	}
}

// join carries bytes both ways until both are done. fromA reads a.
func join(a net.Conn, fromA io.Reader, b net.Conn) {
	var back sync.WaitGroup
	back.Go(func() { pour(a, b, b) })
	pour(b, a, fromA)
	back.Wait()
}

// pour copies what r reads from src to dst, and passes on its end. A source that fails ends both directions.
func pour(dst, src net.Conn, r io.Reader) {
	w := &watchedWriter{Writer: dst}
	switch _, err := io.Copy(w, r); {
	case err == nil:
		closeWrite(dst)
	case !w.failed: // if dst did, its last words may still be on their way back
		dst.Close()
		src.Close()
	}
}

type watchedWriter struct {
	io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.failed = err != nil
	return n, err
}

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // a connection that broke has ended already
	} else {
		conn.Close()
	}
}
