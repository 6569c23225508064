// Package paperclip tests berth's sandbox provider in a real Paperclip server. make test-paperclip runs it.
package paperclip

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) { berthtest.Main(m) }

const (
	port     = "3177" // the test has a network of its own
	patience = 5 * time.Minute
)

// agent speaks as Claude Code does.
const agent = `#!/bin/sh
case "$*" in *--version*) echo '2.1.0 (Claude Code)'; exit; esac
cat >/dev/null
echo "$(cat question) in $BERTH_SANDBOX" >answer
echo '{"type":"system","subtype":"init","session_id":"scripted","model":"scripted"}'
echo '{"type":"result","subtype":"success","is_error":false,"session_id":"scripted","result":"done","usage":{"input_tokens":1,"output_tokens":1}}'
`

type object = map[string]any

func TestAgentRunsInASandbox(t *testing.T) {
	installed := os.Getenv("BERTH_TEST_PAPERCLIP")
	if installed == "" {
		t.Skip("make test-paperclip runs this")
	}
	b := berthtest.New(t)
	pack, tools, work := b.Work("package"), b.Work("tools/bin"), b.Work("work")
	b.Run("paperclip", "package", pack)
	calls := filepath.Join(b.Dir, "calls")
	write(t, filepath.Join(tools, "scripted"), agent)
	write(t, filepath.Join(work, "question"), "worked")
	serve(t, b, installed, tools)

	company := call(t, "POST", "/companies", object{"name": "Acme"})["id"]
	plugin := call(t, "POST", "/plugins/install", object{"packageName": pack, "isLocalPath": true})
	environment := object{"name": "berth", "driver": "sandbox", "config": object{"provider": "berth"}}
	unsaved := call(t, "POST", fmt.Sprint("/companies/", company, "/environments/probe-config"), environment)
	id := call(t, "POST", fmt.Sprint("/companies/", company, "/environments"), environment)["id"]
	saved := call(t, "POST", fmt.Sprint("/environments/", id, "/probe?companyId=", company), object{})
	if plugin["status"] != "ready" || unsaved["ok"] != true || saved["ok"] != true {
		t.Fatalf("the plugin is %v, and its probes gave\n%v\n%v", plugin["status"], unsaved, saved)
	}

	// From here on the worker's input is recorded, to tell a native sync from Paperclip's fallback.
	call(t, "POST", fmt.Sprint("/plugins/", plugin["id"], "/disable"), object{})
	b.Run("daemon", "restart") // the worker started it from the file that is now replaced
	write(t, filepath.Join(pack, "berth"), fmt.Sprintf("#!/bin/sh\ntee '%s' | '%s' \"$@\"\n", calls, b.Binary))
	call(t, "POST", fmt.Sprint("/plugins/", plugin["id"], "/enable"), object{})

	hired := call(t, "POST", fmt.Sprint("/companies/", company, "/agents"), object{
		"name": "Scripted", "role": "engineer", "adapterType": "claude_local", "defaultEnvironmentId": id,
		"adapterConfig": object{"engine": "cli", "command": "scripted", "cwd": work},
	})
	run := call(t, "POST", fmt.Sprint("/agents/", hired["id"], "/heartbeat/invoke"), object{})
	until(t, "the run's end", func() bool {
		run = call(t, "GET", fmt.Sprint("/heartbeat-runs/", run["id"]), nil)
		return run["status"] != "queued" && run["status"] != "running"
	})
	if run["status"] != "succeeded" {
		t.Fatalf("the run is %v: %v", run["status"], run["error"])
	}
	if answer, err := os.ReadFile(filepath.Join(work, "answer")); !bytes.HasPrefix(answer, []byte("worked in lease-")) {
		t.Errorf("the agent's answer is %q (%v)", answer, err)
	}
	until(t, "the lease's release", func() bool { return len(berthtest.JSON[[]api.Sandbox](b, "sandbox", "ls")) == 0 })
	recorded, _ := os.ReadFile(calls)
	for _, method := range []string{"AcquireLease", "RealizeWorkspace", "SyncIn", "Execute", "SyncOut", "ReleaseLease"} {
		count := bytes.Count(recorded, []byte(`"method":"environment`+method+`"`))
		if t.Logf("environment%s: %d calls", method, count); count == 0 {
			t.Fail()
		}
	}
}

// serve runs Paperclip until the test ends.
func serve(t *testing.T, b *berthtest.Berth, installed, tools string) {
	log, err := os.Create(filepath.Join(b.Dir, "paperclip.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	server := exec.Command("node", filepath.Join(installed, "node_modules/@paperclipai/server/dist/index.js"))
	server.Dir, server.Stdout, server.Stderr = b.Dir, log, log
	server.Env = append(strings.Fields(`HOST=127.0.0.1 PAPERCLIP_TELEMETRY_DISABLED=1 DO_NOT_TRACK=1 PAPERCLIP_ANNOUNCEMENTS_ENABLED=false
		PAPERCLIP_DB_BACKUP_ENABLED=false PAPERCLIP_MIGRATION_AUTO_APPLY=true`),
		"PORT="+port, "HOME="+b.Dir, "PAPERCLIP_HOME="+b.Work("paperclip"), "PATH="+tools+":"+os.Getenv("PATH"), "PAPERCLIP_AGENT_JWT_SECRET="+rand.Text())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait()
	}()
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(berthtest.Patience, func() { _ = server.Process.Kill() }).Stop()
		<-exited
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of Paperclip's log:\n%s", text[max(0, len(text)-8<<10):])
		}
	})
	until(t, "Paperclip's start", func() bool {
		select {
		case <-exited:
			t.Fatal("Paperclip exited")
		default:
		}
		_, err := request("GET", "/health", nil)
		return err == nil
	})
}

func until(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for since := time.Now(); !ok(); time.Sleep(200 * time.Millisecond) {
		if time.Since(since) > patience {
			t.Fatal("gave up on " + what)
		}
	}
}

func call(t *testing.T, method, path string, body object) object {
	t.Helper()
	result, err := request(method, path, body)
	if err != nil {
		t.Fatalf("%s %s: %v", method, path, err)
	}
	return result
}

func request(method, path string, body object) (result object, err error) {
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body)
	}
	req, err := http.NewRequest(method, "http://127.0.0.1:"+port+"/api"+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if text, _ = io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s: %s", response.Status, text)
	}
	err = json.Unmarshal(text, &result)
	return result, err
}

// write replaces a file, which may be a program that runs.
func write(t *testing.T, name, content string) {
	_ = os.Remove(name)
	if err := os.WriteFile(name, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}
