package warden

import (
	"bytes"
	"log"
	"os"
	"strings"
	"testing"
)

func TestComplaintsFromInsideAreBounded(t *testing.T) {
	const limit = 64 << 10
	defer log.SetOutput(log.Writer())
	for _, n := range []int{limit, limit + 1, 4 * limit} { // the last is more than a pipe holds
		var logged bytes.Buffer
		log.SetOutput(&logged)
		r, w, err := os.Pipe()
		must(t, err)
		written := make(chan error)
		go func() {
			_, err := w.WriteString(strings.Repeat("#", limit/2) + "\n" + strings.Repeat("#", n-limit/2-1))
			w.Close()
			written <- err
		}()
		relay(r)
		r.Close()
		must(t, <-written)
		if got := strings.Count(logged.String(), "#") + len("\n"); got != limit {
			t.Errorf("%d bytes are logged of %d", got, n)
		}
	}
}
