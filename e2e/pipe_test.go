package e2e

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func noise(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(p) // it cannot fail
	return p
}

// noiseFile writes n random bytes to the file "noise", and returns them.
func noiseFile(t *testing.T, b *berthtest.Berth, n int) []byte {
	t.Helper()
	data := noise(n)
	if err := os.WriteFile(filepath.Join(b.Dir, "noise"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return data
}

func expectSameBytes(t *testing.T, what string, got, want []byte) {
	t.Helper()
	if sha256.Sum256(got) != sha256.Sum256(want) {
		t.Errorf("%s: %d bytes whose hash is not that of the %d sent", what, len(got), len(want))
	}
}

// A pipedBerth is a running command with pipes for stdin and stdout.
type pipedBerth struct {
	t      *testing.T
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    io.ReadCloser
	stderr bytes.Buffer
}

func startPiped(t *testing.T, b *berthtest.Berth, args ...string) *pipedBerth {
	t.Helper()
	p := &pipedBerth{t: t, cmd: b.Command(args...)}
	p.cmd.Stderr = &p.stderr
	var err error
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if p.out, err = p.cmd.StdoutPipe(); err != nil {
		t.Fatal(err)
	}
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *pipedBerth) read(n int) []byte {
	p.t.Helper()
	data := make([]byte, n)
	if _, err := io.ReadFull(p.out, data); err != nil {
		p.t.Fatalf("reading %d bytes: %v", n, err)
	}
	return data
}

// exits returns the rest of the output, and checks that the command ends silently with status.
func (p *pipedBerth) exits(status int) []byte {
	p.t.Helper()
	rest, _ := io.ReadAll(p.out) // the test may have closed it
	_ = p.cmd.Wait()
	if p.cmd.ProcessState.ExitCode() != status || p.stderr.Len() > 0 {
		p.t.Errorf("berth %q: %v, want %d; stderr: %q", p.cmd.Args[1:], p.cmd.ProcessState, status, &p.stderr)
	}
	return rest
}

func stdoutExtent(b *berthtest.Berth) api.Extent {
	return berthtest.JSON[api.Offsets](b, "call", api.SessionOffsets.Name, `{"session":"s"}`).Stdout
}

func TestPipeKeepsStreamsApart(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	in, other := noise(3<<20), noiseFile(t, b, 2<<20)
	var stdout, stderr bytes.Buffer
	cmd := b.Command("run", "--name", "s", "--", "sh", "-c", "cat noise >&2 & cat; wait; exit 6")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(in), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 6 {
		t.Errorf("%v, want status 6", err)
	}
	expectSameBytes(t, "stdout", stdout.Bytes(), in)
	expectSameBytes(t, "stderr", stderr.Bytes(), other)
	expectSameBytes(t, "logs", []byte(b.Run("logs", "s")), in)
	expectSameBytes(t, "logs --stderr", []byte(b.Run("logs", "s", "--stderr")), other)
}

func TestPipeInShellPipeline(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	for script, want := range map[string]string{
		`printf 'b\na\n' | berth run -- sort | berth run -- tr a-z A-Z`:  "A\nB\n",
		`{ berth run -- yes; echo $? >status; } | head -n 2; cat status`: "y\ny\n141\n",
		`yes | berth run -- head -n 1; echo $?`:                          "y\n0\n",
		`berth run -- cat <&-; echo $?`:                                  "0\n",
	} {
		if got := b.Run("run", "--", "sh", "-c", script); got != want {
			t.Errorf("%s printed %q, want %q", script, got, want)
		}
	}
	if left := berthtest.JSON[[]api.Session](b, "ls"); len(left) > 0 {
		t.Errorf("still running: %q", left[0].Command)
	}
}

func TestPipeTakesCtrlC(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := b.Terminal(berthtest.Window{}, "run", "--pipe", "--", "sh", "-c", `trap 'echo caught; exit 3' INT; echo ready; `+awaitSignal)
	u.Expect("ready")
	u.Type("\x03")
	u.Exits(3)
	u.Expect("caught")

	u = b.Terminal(berthtest.Window{}, "run", "--pipe", "--", "cat", "-n")
	u.Type("ready\r")
	u.Expect("1  ready")
	u.Type("\x03")
	u.Exits(130)

	// A command that did not start the session only lets go of it.
	b.Run("run", "-d", "--pipe", "--name", "s", "--", "sh", "-c", "echo ready; exec cat")
	u = attachReady(b, berthtest.Window{})
	u.Type("\x03")
	u.Exits(0)
	b.Run("type", "s", "still here", "--eof")
	b.Run("wait", "s")
	if log := b.Run("logs", "s"); log != "ready\nstill here" {
		t.Errorf("the log is %q", log)
	}
}

func TestPipeCarriesRequestsAndResponses(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	p := startPiped(t, b, "run", "--", "sh", "-c", `while read n; do printf 'Content-Length: %s\r\n\r\n' $n; dd bs=1 count=$n 2>/dev/null; done`)
	responses := bufio.NewReader(p.out)
	for n := 1; n <= 40; n++ {
		if n%10 == 0 {
			b.KillDaemon()
		}
		fmt.Fprintf(p.in, "%d\n%s", n, noise(n))
		want := fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", n, noise(n))
		got := make([]byte, len(want))
		if _, err := io.ReadFull(responses, got); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("response %d is %q (%v), want %q", n, got, err, want)
		}
	}
	p.in.Close()
	p.exits(0)
}

func TestPipeTypeEOF(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "-d", "--pipe", "--name", "s", "--", "sh", "-c", "sort; exec sleep 1000")
	b.Run("type", "s", "b", "--enter")
	b.Run("type", "s", "a\n")
	b.Run("type", "s", "--eof")
	b.Run("wait", "s", "--for", "^a\nb\n", "--from", "0")
	if _, stderr, status := b.Try("type", "s", "late"); status != 1 || !strings.Contains(stderr, "closed") {
		t.Errorf("typing after the end of input gave %d, %q", status, stderr)
	}
}

func TestLosslessWaitsForItsReader(t *testing.T) {
	t.Parallel()
	for name, reader := range map[string][]string{"attach": {"attach", "s"}, "logs": {"logs", "s", "-f", "--ack"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			configureBerth(t, b, "[session]\nlog_limit = '64KiB'\n")
			data := noiseFile(t, b, 4<<20)
			first := startPiped(t, b, "run", "--name", "s", "--", "cat", "noise")
			got := first.read(1 << 20)
			if err := first.cmd.Process.Signal(syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			got = append(got, first.exits(-1)...)
			b.KillDaemon()

			var extent api.Extent
			berthtest.Eventually(t, "the program to get ahead", func() bool {
				extent = stdoutExtent(b)
				return extent.End-extent.Acked >= 32<<10
			})
			if extent.Oldest == 0 || extent.Oldest > extent.Acked || extent.Acked > int64(len(got)) || b.Show("s").Status != api.Running {
				t.Fatalf("after a reader took %d bytes, the log is %+v and the session %s", len(got), extent, b.Show("s").Status)
			}
			expectSameBytes(t, "the first reader", got, data[:len(got)])
			// A killed reader may have passed on bytes that it had yet to acknowledge,
			// and its last acknowledgements may still have been on their way.
			rest := startPiped(t, b, reader...).exits(0)
			from := len(data) - len(rest)
			if int64(from) < extent.Acked || from > len(got) {
				t.Fatalf("the second reader began at %d; the first took %d bytes and acknowledged %d", from, len(got), extent.Acked)
			}
			expectSameBytes(t, "the second reader", rest, data[from:])
		})
	}
}

func TestLosslessKeepsOutputOfEndedSession(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "-d", "--pipe", "--lossless", "--name", "s", "--", "sh", "-c", "echo out; echo err >&2; exit 4")
	b.Try("wait", "s")
	for _, c := range []struct{ flag, want string }{{"--read-only", "out\nerr\n"}, {"--", "out\nerr\n"}, {"--", ""}} {
		if stdout, stderr, status := b.Try("attach", c.flag, "s"); stdout+stderr != c.want || status != 4 {
			t.Errorf("attach %s gave %q, %q and status %d; want %q and 4", c.flag, stdout, stderr, status, c.want)
		}
	}
}

func TestRandomBytesSurviveDaemonKills(t *testing.T) {
	t.Parallel()
	const pieces, piece = 12, 1 << 20
	b := berthtest.New(t)
	data := noise(pieces * piece)
	run := startPiped(t, b, "run", "--name", "s", "--", "cat")
	go func() { _, _ = run.in.Write(data) }() // a failure shows in the hash
	fromRun := run.read(1)
	follow := startPiped(t, b, "logs", "s", "-f")
	fromLogs := follow.read(1)
	for range pieces - 1 {
		berthtest.Eventually(t, "a daemon to kill", func() bool {
			b.Run("ls")
			return b.KillDaemon()
		})
		fromRun = append(fromRun, run.read(piece)...)
		fromLogs = append(fromLogs, follow.read(piece)...)
	}
	fromRun = append(fromRun, run.read(piece-1)...)
	b.KillDaemon()
	run.in.Close()
	expectSameBytes(t, "run", append(fromRun, run.exits(0)...), data)
	expectSameBytes(t, "logs -f", append(fromLogs, follow.exits(0)...), data)
}
