package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/proctree"
)

// TestScripts runs the stories in testdata/script, each in an installation of
// its own. Beside testscript's commands they have those in scriptCommands.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", Cmds: scriptCommands, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			b := berthtest.New(t)
			env.Vars = append(env.Vars, b.Env...)
			env.Values[scriptKey{}] = scriptUser{t, b}
			as, err := filepath.Abs("testdata/as.sh")
			env.Setenv("AS", as)
			return err
		},
	})
}

type scriptKey struct{}

type scriptUser struct {
	testing.TB
	*berthtest.Berth
}

func userOf(ts *testscript.TestScript) scriptUser { return ts.Value(scriptKey{}).(scriptUser) }

var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	// berth ARG… must succeed.
	"berth": scriptCommand(0, func(ts *testscript.TestScript, args []string) { scriptExits(ts, "0", "berth", args...) }),
	// exits STATUS PROGRAM ARG… must exit with exactly that status.
	"exits": scriptCommand(2, func(ts *testscript.TestScript, args []string) { scriptExits(ts, args[0], args[1], args[2:]...) }),
	// refuses STATUS CODE ARG… runs berth with --json and without, and checks both forms of the error.
	"refuses": scriptCommand(3, scriptRefuses),
	// json CHECK… checks the one JSON value on stdout, and stream the array of its lines. See checkJSON.
	"json":   scriptCommand(1, func(ts *testscript.TestScript, args []string) { checkJSON(ts, decodeOne(ts, "stdout"), args) }),
	"stream": scriptCommand(1, func(ts *testscript.TestScript, args []string) { checkJSON(ts, decodeLines(ts), args) }),
	// save VARIABLE [PATH] sets a variable to stdout, or to a part of its JSON.
	"save": scriptCommand(1, func(ts *testscript.TestScript, args []string) {
		value := strings.TrimSpace(ts.ReadFile("stdout"))
		if len(args) > 1 {
			value = jsonAt(decodeOne(ts, "stdout"), args[1])
		}
		ts.Setenv(args[0], value)
	}),
	// crash kills the daemon.
	"crash": scriptCommand(0, func(ts *testscript.TestScript, _ []string) {
		if !userOf(ts).KillDaemon() {
			ts.Fatalf("no daemon is running")
		}
	}),
	// send SIGNAL PID
	"send": scriptCommand(2, func(ts *testscript.TestScript, args []string) {
		sig, err := proctree.ParseSignal(args[0])
		ts.Check(err)
		ts.Check(syscall.Kill(scriptPID(ts, args[1]), sig))
	}),
	// [!] alive PID… looks once.
	"alive": func(ts *testscript.TestScript, neg bool, args []string) {
		for _, arg := range args {
			if pidAlive(scriptPID(ts, arg)) == neg {
				ts.Fatalf("process %s: alive is %v", arg, neg)
			}
		}
	},
	// gone PID waits for a process to exit.
	"gone": scriptCommand(1, func(ts *testscript.TestScript, args []string) {
		pid := scriptPID(ts, args[0])
		berthtest.Eventually(userOf(ts).TB, "process "+args[0]+" to exit", func() bool { return !pidAlive(pid) })
	}),
	// await FILE REGEX waits for what a background command writes.
	"await": scriptCommand(2, func(ts *testscript.TestScript, args []string) {
		pattern := regexp.MustCompile("(?m)" + args[1])
		berthtest.Eventually(userOf(ts).TB, args[1]+" in "+args[0], func() bool {
			text, _ := os.ReadFile(ts.MkAbs(args[0]))
			return pattern.Match(text)
		})
	}),
	// need PROGRAM…
	"need": scriptCommand(1, func(ts *testscript.TestScript, args []string) {
		for _, name := range args {
			need.Program(userOf(ts).TB, name)
		}
	}),
}

// scriptCommand makes a command that has at least some arguments, and cannot be negated.
func scriptCommand(least int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) < least {
			ts.Fatalf("this command takes at least %d arguments, and no !", least)
		}
		do(ts, args)
	}
}

func scriptExits(ts *testscript.TestScript, want, program string, args ...string) {
	status, err := 0, ts.Exec(program, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != want {
		ts.Fatalf("exit status %d, want %s", status, want)
	}
}

var errorLine = regexp.MustCompile(`\Aberth: [^\x00-\x1f]+\n\z`)

func scriptRefuses(ts *testscript.TestScript, args []string) {
	status, code, args := args[0], args[1], args[2:]
	scriptExits(ts, status, "berth", append([]string{"--json"}, args...)...)
	checkJSON(ts, decodeOne(ts, "stderr"), []string{"error.code=" + code, "error.message~."})
	printed := ts.ReadFile("stdout")
	scriptExits(ts, status, "berth", args...)
	if printed+ts.ReadFile("stdout") != "" || !errorLine.MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("want one line on stderr, and nothing on stdout")
	}
}

// scriptPID takes a pid, or the name of a file that holds one.
func scriptPID(ts *testscript.TestScript, arg string) int {
	if strings.HasSuffix(arg, ".pid") {
		arg = strings.TrimSpace(ts.ReadFile(arg))
	}
	pid, err := strconv.Atoi(arg)
	if err != nil || pid < 2 {
		ts.Fatalf("%q is not a pid", arg)
	}
	return pid
}

// pidAlive reports whether any thread of a process has yet to exit.
func pidAlive(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	zombie := strings.Contains(string(status), "\nState:\tZ") && strings.Contains(string(status), "\nThreads:\t1\n")
	return !zombie && syscall.Kill(pid, 0) == nil
}
