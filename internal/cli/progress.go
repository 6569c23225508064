package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// A progress is a reader, or a writer to nowhere, that shows on stderr how far it has come.
type progress struct {
	r     io.Reader
	total int64 // 0 if it is not known
	start time.Time

	mu    sync.Mutex // an upload's last Read may outlast it
	shown bool
	count int64
	drawn time.Time
}

func (a *app) showsProgress() bool {
	return !a.json && isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"
}

func (a *app) progress(r io.Reader, total int64) *progress {
	return &progress{r: r, total: total, start: time.Now(), shown: a.showsProgress()}
}

func (p *progress) Read(buf []byte) (int, error) {
	n, err := p.r.Read(buf)
	_, _ = p.Write(buf[:n])
	return n, err
}

// Write counts buf, and never fails.
func (p *progress) Write(buf []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count += int64(len(buf)); p.shown && time.Since(p.drawn) > 100*time.Millisecond {
		p.draw(99)
	}
	return len(buf), nil
}

// finish leaves a full bar, or after an error, a clear line.
func (p *progress) finish(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown && err != nil {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	} else if p.shown {
		p.total = p.count
		p.draw(100)
		fmt.Fprintln(os.Stderr)
	}
	p.shown = false
}

// draw shows at most limit percent, since only the answer says that all is done.
func (p *progress) draw(limit int) {
	const width = 24
	p.drawn = time.Now()
	rate := float64(p.count) / max(time.Since(p.start).Seconds(), 0.001)
	line := fmt.Sprintf("%s  %s/s", byteCount(float64(p.count)), byteCount(rate))
	if p.total > 0 {
		percent := int(min(100*float64(p.count)/float64(p.total), float64(limit)))
		line = fmt.Sprintf("%3d%% [%-*s] %s", percent, width, strings.Repeat("=", width*percent/100), line)
	}
	redraw(line)
}

// redraw replaces the last line of stderr, which is a terminal.
func redraw(line string) {
	cols, _, _ := term.GetSize(int(os.Stderr.Fd()))
	fmt.Fprintf(os.Stderr, "\r%.*s\x1b[K", cmp.Or(max(cols, 0), 80)-1, line)
}

func byteCount(n float64) string {
	if n < 1024 {
		return fmt.Sprintf("%.0f B", n)
	}
	unit := 0
	for n /= 1024; n >= 1024 && unit < 3; n /= 1024 {
		unit++
	}
	return fmt.Sprintf("%.1f %ciB", n, "KMGT"[unit])
}
