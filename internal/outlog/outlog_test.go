package outlog

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, unless -rapid.seed gives another (0 is random).
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// A failer is a *testing.T, a *testing.B or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// content returns the n bytes that tests store at an offset. Each depends on
// its offset, so that bytes out of place show.
func content(offset int64, n int) []byte {
	p := make([]byte, n)
	for i := range p {
		p[i] = byte(uint64(offset+int64(i)) * 0x9e3779b97f4a7c15 >> 56)
	}
	return p
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func open(t failer, dir string, limit int64) *Writer {
	t.Helper()
	w, err := Open(dir, "out", limit)
	must(t, err)
	return w
}

func write(t failer, w *Writer, n int) {
	t.Helper()
	if got, err := w.Write(content(w.End(), n)); got != n || err != nil {
		t.Fatalf("Write of %d bytes = %d, %v", n, got, err)
	}
}

func wantExtent(t failer, dir string, want Extent) {
	t.Helper()
	if got, err := Stat(dir, "out"); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("Stat = %+v, %v; want %+v", got, err, want)
	}
}

// files returns what is in dir, by name.
func files(t failer, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	all := map[string]string{}
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		must(t, err)
		all[e.Name()] = string(data)
	}
	return all
}

func TestFormat(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir, 64)
	if got := files(t, dir); len(got) != 0 {
		t.Errorf("Open made %v", got)
	}
	w.Skip(1)
	w.Skip(2)
	_, err := io.WriteString(w, "hello")
	must(t, err)
	for range 100 {
		w.Skip(1)
	}
	must(t, w.Close())

	want := map[string]string{"out.0": "", "out.3": "hell", "out.7": "o", "out.108": ""}
	if got := files(t, dir); !reflect.DeepEqual(got, want) {
		t.Errorf("files = %q, want %q", got, want)
	}
	wantExtent(t, dir, Extent{0, 108, []Span{{0, 3}, {8, 108}}})
	for name := range want {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v; want mode 0600", name, info, err)
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	others := []string{"out", "out.", "out.007", "out.+7", "out.-7", "out.7.0", "out.json", "outer.7", "err.7"}
	for _, name := range others {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("other"), 0o600))
	}
	wantExtent(t, dir, Extent{})
	w := open(t, dir, 16)
	write(t, w, 100)
	must(t, w.Close())
	wantExtent(t, dir, Extent{Oldest: 84, End: 100})
	if got := len(files(t, dir)); got != len(others)+16 {
		t.Errorf("%d files are left, want %d", got, len(others)+16)
	}
}

func TestLowerLimitAfterRestart(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir, 16000)
	write(t, w, 2000)
	must(t, w.Close())
	w = open(t, dir, 160)
	defer w.Close()
	write(t, w, 1)
	wantExtent(t, dir, Extent{Oldest: 1000, End: 2001})
	write(t, w, 149)
	wantExtent(t, dir, Extent{Oldest: 2000, End: 2150})
}

func TestMisuse(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "missing")
	if _, err := Open(missing, "out", 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Open in a missing folder: %v", err)
	}
	wantExtent(t, missing, Extent{})
	if _, err := Open(dir, "out", 0); err == nil {
		t.Error("Open took a limit of 0")
	}
	w, r := open(t, dir, 1), NewReader(dir, "out", 0)
	must(t, errors.Join(w.Close(), w.Close(), r.Close()))
	if _, err := w.Write([]byte("x")); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Write after Close: %v", err)
	}
	if _, err := r.Read(make([]byte, 1)); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Read after Close: %v", err)
	}
}

// A model is what a log should hold, next to the log itself.
type model struct {
	dir    string
	limit  int64
	w      *Writer
	r      *Reader
	stored []bool // by offset: written rather than skipped
	oldest int64
	keep   int64
}

func (m *model) end() int64 { return int64(len(m.stored)) }

func (m *model) write(t *rapid.T) {
	n := rapid.IntRange(1, 120).Draw(t, "n")
	write(t, m.w, n)
	m.stored = append(m.stored, slices.Repeat([]bool{true}, n)...)

	e, err := Stat(m.dir, "out")
	must(t, err)
	var kept int64
	for _, stored := range m.stored[e.Oldest:] {
		if stored {
			kept++
		}
	}
	switch trimmed := e.Oldest > m.oldest; {
	case e.Oldest < m.oldest, trimmed && m.keep >= 0 && e.Oldest > m.keep:
		t.Fatalf("oldest went from %d to %d, with Keep(%d)", m.oldest, e.Oldest, m.keep)
	case trimmed && kept*16 < m.limit*15, kept > m.limit && m.keep < 0:
		t.Fatalf("%d bytes are kept, with a limit of %d", kept, m.limit)
	}
	m.oldest = e.Oldest
}

func (m *model) read(t *rapid.T) {
	at := m.r.Offset()
	p := make([]byte, rapid.IntRange(1, 40).Draw(t, "size"))
	n, err := m.r.Read(p)
	next := at + int64(n)
	var want error
	switch {
	case n > 0:
		if next > m.end() || slices.Contains(m.stored[at:next], false) || !bytes.Equal(p[:n], content(at, n)) {
			t.Fatalf("wrong bytes at %d: %x", at, p[:n])
		}
	case at >= m.end():
		want = io.EOF
	case at < m.oldest:
		want = &DroppedError{at, m.oldest}
	case m.stored[at]:
		t.Fatalf("Read at %d = 0, %v; want bytes", at, err)
	default:
		for next < m.end() && !m.stored[next] {
			next++
		}
		want = &GapError{Span{at, next}}
	}
	if !reflect.DeepEqual(err, want) || m.r.Offset() != next {
		t.Fatalf("Read at %d = %v, then at %d; want %v, then at %d", at, err, m.r.Offset(), want, next)
	}
}

func (m *model) check(t *rapid.T) {
	want := Extent{Oldest: m.oldest, End: m.end()}
	for at := m.oldest; at < m.end(); at++ {
		switch {
		case m.stored[at]:
		case at > m.oldest && !m.stored[at-1]:
			want.Gaps[len(want.Gaps)-1].To++
		default:
			want.Gaps = append(want.Gaps, Span{at, at + 1})
		}
	}
	wantExtent(t, m.dir, want)
	if m.w.End() != m.end() {
		t.Fatalf("End = %d, want %d", m.w.End(), m.end())
	}
}

// kill drops the writer as the death of its process would.
func (m *model) kill() {
	if m.w.file != nil {
		m.w.file.Close()
	}
}

func TestAgainstModel(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		m := &model{dir: dir, keep: -1, limit: rapid.SampledFrom([]int64{256, 200, 500, 100, 15}).Draw(t, "limit")}
		m.w, m.r = open(t, dir, m.limit), NewReader(dir, "out", 0)
		defer func() { m.kill(); m.r.Close() }()
		t.Repeat(map[string]func(*rapid.T){
			"":      m.check,
			"write": m.write,
			"read":  m.read,
			"read on": func(t *rapid.T) {
				for range 10 {
					m.read(t)
				}
			},
			"skip": func(t *rapid.T) {
				n := rapid.IntRange(0, 20).Draw(t, "n")
				m.w.Skip(int64(n))
				m.stored = append(m.stored, make([]bool, n)...)
			},
			"keep": func(t *rapid.T) {
				m.keep = rapid.Int64Range(-m.end(), m.end()).Draw(t, "offset")
				m.w.Keep(m.keep)
			},
			"seek": func(t *rapid.T) {
				m.r.Close()
				m.r = NewReader(dir, "out", rapid.Int64Range(0, m.end()+5).Draw(t, "offset"))
			},
			"restart": func(t *rapid.T) {
				m.kill()
				m.w, m.keep = open(t, dir, m.limit), -1
			},
		})
	})
}

// The writer of the next test skips the last quarter of every period.
const period, periodStored = 400, 300

// realGap reports whether nothing in s was stored.
func realGap(s Span) bool {
	return s.From < s.To && s.From%period >= periodStored && s.From/period == (s.To-1)/period
}

func TestReadersRaceTheWriter(t *testing.T) {
	const total = 500 * period
	dir := t.TempDir()
	// With these, a listing takes several system calls, and is not atomic.
	for i := range 200 {
		must(t, os.WriteFile(filepath.Join(dir, string(rune('一'+i))+string(bytes.Repeat([]byte("x"), 100))), nil, 0o600))
	}
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)

	readers.Go(func() {
		for !done.Load() {
			e, err := Stat(dir, "out")
			if err != nil || slices.ContainsFunc(e.Gaps, func(s Span) bool { return !realGap(s) }) {
				t.Errorf("Stat = %+v, %v", e, err)
				return
			}
		}
	})
	readers.Go(func() {
		r, p := NewReader(dir, "out", 0), make([]byte, 150)
		defer func() { r.Close() }()
		for r.Offset() < total {
			at, finished := r.Offset(), done.Load()
			n, err := r.Read(p)
			ok := err == nil && bytes.Equal(p[:n], content(at, n)) && at%period+int64(n) <= periodStored
			if gap, is := errors.AsType[*GapError](err); is {
				ok = gap.From == at && realGap(gap.Span)
			} else if dropped, is := errors.AsType[*DroppedError](err); is {
				ok = dropped.Oldest > at
				r.Close()
				r = NewReader(dir, "out", dropped.Oldest)
			} else if errors.Is(err, io.EOF) {
				ok = !finished
			}
			if !ok {
				t.Errorf("Read at %d = %x, %v", at, p[:n], err)
				return
			}
		}
	})

	w, random := open(t, dir, 2000), rand.New(rand.NewPCG(1, 2))
	for w.End() < total {
		if at := w.End() % period; at < periodStored {
			write(t, w, int(min(1+random.Int64N(80), periodStored-at)))
		} else {
			w.Skip(min(1+random.Int64N(40), period-at))
		}
	}
	must(t, w.Close())
}

func TestKeepLosesNothing(t *testing.T) {
	const total = 100_000
	dir := t.TempDir()
	var acknowledged atomic.Int64
	wrote := make(chan struct{}, 1)
	go func() {
		defer close(wrote)
		w, err := Open(dir, "out", 16<<10)
		for err == nil && w.End() < total {
			w.Keep(acknowledged.Load())
			_, err = w.Write(content(w.End(), 1000))
			wrote <- struct{}{}
		}
		if err == nil {
			err = w.Close()
		}
		if err != nil {
			t.Error(err)
		}
	}()
	r := NewReader(dir, "out", 0)
	defer r.Close()
	var got bytes.Buffer
	for range wrote { // the reader falls ever further behind
		if _, err := io.CopyN(&got, r, 700); err != nil {
			t.Error(err)
		}
		acknowledged.Store(r.Offset())
	}
	if _, err := io.Copy(&got, r); err != nil || !bytes.Equal(got.Bytes(), content(0, total)) {
		t.Errorf("read %d bytes, %v; want the %d that were written", got.Len(), err, total)
	}
}

func BenchmarkWrite(b *testing.B) {
	w, p := open(b, b.TempDir(), 64<<20), content(0, 4096)
	defer w.Close()
	b.SetBytes(int64(len(p)))
	for b.Loop() {
		_, err := w.Write(p)
		must(b, err)
	}
}

func BenchmarkStat(b *testing.B) {
	dir := b.TempDir()
	w := open(b, dir, 1600)
	defer w.Close()
	write(b, w, 1600)
	for b.Loop() {
		_, err := Stat(dir, "out")
		must(b, err)
	}
}
