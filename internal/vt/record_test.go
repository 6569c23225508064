package vt

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/berth/berth/internal/need"
)

var record = flag.Bool("record", false, "record the programs in testdata/recordings again")

// step waits until the screen shows some text, and then types.
type step struct{ see, keys string }

// scripts are the sessions in testdata/recordings, each at 80x24.
var scripts = []struct {
	name    string
	command []string
	steps   []step
}{
	{"vim", []string{"vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "+syntax on", "+set number", "sample.c"}, []step{
		{"value1 ", "\x06"}, {"value30 ", "\x05\x05\x19:vsplit\r"}, {"sample.c  ", "ggOnew 世界 text\x1b"},
		{"new 世界", ":only|split\r5ddG"}, {"value79 ", "\x19\x19:echo 6*7*1000\r"}, {"42000", ":qa!\r"},
	}},
	{"less", []string{"less", "sample.c"}, []step{
		{"sample.c", " "}, {"value30 ", "kkk/value7\r"}, {"value79 ", "g"}, {"value1 ", "q"},
	}},
	// Only htop's own process is listed, so that nothing else on the machine is recorded.
	{"htop", []string{"sh", "-c", "exec htop -d 2 -p $$"}, []step{
		{"Quit", "h"}, {"Released", " "}, {"Quit", "S"}, {"Display options", "q"}, {"Quit", "q"},
	}},
	{"bash", []string{"bash", "--norc", "--noprofile"}, []step{
		{"$", "grep --color=always value.5 sample.c; seq 30\r"},
		{"30\n$", "echo " + strings.Repeat("long 世界 ", 12) + "end"}, {"end", "\x01\x1bf new\x05\x17done\r"},
		{"done\n$", "\x12seq"}, {"seq 30", "\x05 | tail -1; echo $((6*7))\r"}, {"42\n$", "\x04"},
	}},
	{"python", []string{"python3", "-q"}, []step{
		{">>>", "for i in range(30): print(i, '\\t', 'é世' * i)\r\r"}, {"29 ", "1/0\r"},
		{"ZeroDivisionError", "\x1b[A\x7f8\r"}, {"0.125\n>>>", "\x04"},
	}},
}

func recordingPath(name string) string { return filepath.Join("testdata", "recordings", name+".tty") }

// recordedJobs returns each recording, up to several points along it.
func recordedJobs(t testing.TB) []job {
	const points = 8
	var jobs []job
	for _, s := range scripts {
		data, err := os.ReadFile(recordingPath(s.name))
		if err != nil {
			t.Fatal(err)
		}
		for i := 1; i <= points; i++ {
			n := len(data) * i / points
			jobs = append(jobs, job{name: fmt.Sprintf("%d bytes of %s", n, s.name), Cols: 80, Rows: 24, Input: data[:n:n]})
		}
	}
	return jobs
}

// TestRecord makes the recordings. It is a tool, and runs only with -record.
func TestRecord(t *testing.T) {
	if !*record {
		t.Skip("run with -record to make the recordings again")
	}
	var sample []byte
	for i := range 80 {
		sample = fmt.Appendf(sample, "int value%d = %d;\t/* naïve 世界 %s*/\n", i, i*i, strings.Repeat("long ", i%7*i%13))
	}
	for _, s := range scripts {
		t.Run(s.name, func(t *testing.T) {
			cmd := exec.Command(need.Program(t, s.command[0]), s.command[1:]...)
			cmd.Dir = t.TempDir()
			cmd.Env = []string{"TERM=xterm-256color", "LANG=C.UTF-8", "PS1=$ ", "HOME=" + cmd.Dir, "PATH=" + os.Getenv("PATH")}
			if err := os.WriteFile(filepath.Join(cmd.Dir, "sample.c"), sample, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(recordingPath(s.name), drive(t, cmd, s.steps), 0o644); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// drive takes a program through the steps with vt as its terminal, and returns its output.
func drive(t *testing.T, cmd *exec.Cmd, steps []step) []byte {
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 80, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	term, buf := New(80, 24), make([]byte, 4096)
	var out []byte
	for err == nil {
		var n int
		n, err = tty.Read(buf)
		out = append(out, buf[:n]...)
		_, input := term.Feed(buf[:n])
		if len(steps) > 0 && strings.Contains(term.Text(TextOptions{}), steps[0].see) {
			input, steps = append(input, steps[0].keys...), steps[1:]
		}
		_, _ = tty.Write(input) // fails only once the program is gone
	}
	if err := cmd.Wait(); err != nil || len(steps) > 0 {
		t.Fatalf("ended with %v, with steps %q left, showing:\n%s", err, steps, term.Text(TextOptions{}))
	}
	return out
}
