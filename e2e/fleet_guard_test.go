package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/natslink"
	"github.com/berth/berth/internal/natstest"
)

// natsAs connects with a node's credential, or for "" with the administrator's.
func natsAs(t *testing.T, f *natstest.Fleet, node string) *nats.Conn {
	t.Helper()
	path := f.Creds(node)
	if node == "" {
		path = filepath.Join(f.Dir, "admin.creds")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := natslink.Connect("tls://"+f.Addresses[0], node, string(text), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func TestFleetNodeCannotActAsAnother(t *testing.T) {
	t.Parallel()
	f := natstest.New(t, 1, "rogue", "absent", "third")
	admin, rogue, third := natsAs(t, f, ""), natsAs(t, f, "rogue"), natsAs(t, f, "third")
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	ask := func(conn *nats.Conn, subject string, header nats.Header, data string) string {
		t.Helper()
		m, err := conn.RequestMsg(&nats.Msg{Subject: subject, Header: header, Data: []byte(data)}, berthtest.Patience)
		must(err)
		return string(m.Data)
	}
	listen := func(conn *nats.Conn, subjects ...string) chan *nats.Msg {
		heard := make(chan *nats.Msg, 1000)
		for _, subject := range subjects {
			_, err := conn.ChanSubscribe(subject, heard)
			must(err)
		}
		must(conn.Flush())
		return heard
	}

	// Nobody has absent's credential, so whatever is on its subjects is forged.
	forged := []string{
		"berth.wire.absent.third", "berth.call.absent.third", "berth.mail.absent.third.1", "berth.post.absent.third.1",
		"berth.seen.absent", "$KV.berth_presence.absent", "$KV.berth_directory.absent", "_INBOX.berth.third.x",
	}
	witness := listen(admin, forged...)
	victim := listen(third, "berth.call.*.third", "berth.post.*.third.*", "_INBOX.berth.third.x")
	const ownKey = "$JS.API.DIRECT.GET.KV_berth_directory.$KV.berth_directory.rogue"
	ask(rogue, "$KV.berth_directory.rogue", nil, "chosen")
	for _, subject := range forged {
		must(rogue.Publish(subject, []byte("direct")))
		for _, request := range []string{ownKey, "$KV.berth_presence.rogue", "berth.stream.INFO.KV_berth_presence"} {
			must(rogue.PublishRequest(request, subject, nil))
		}
		for _, prefix := range []string{"$JS.API.", "berth.stream."} {
			must(rogue.PublishRequest(prefix+"CONSUMER.CREATE.berth_mail_rogue", rogue.NewInbox(),
				[]byte(`{"stream_name":"berth_mail_rogue","config":{"deliver_subject":"`+subject+`"}}`)))
			must(rogue.PublishRequest(strings.Replace(prefix, "API.", "API.STREAM.", 1)+"UPDATE.berth_mail_rogue", rogue.NewInbox(),
				[]byte(`{"name":"berth_mail_rogue","subjects":["berth.mail.rogue.>"],"republish":{"src":">","dest":"`+subject+`"}}`)))
		}
	}
	sshSays(t, ask(rogue, "$KV.berth_presence.rogue", nats.Header{"Nats-Rollup": {"all"}}, ""), "rollup not permitted")
	ask(rogue, "berth.stream.INFO.KV_berth_presence", nil, "") // by now the earlier ones are answered
	ask(rogue, ownKey, nil, "")
	ask(rogue, "berth.mail.rogue.third.1", nil, "honest")
	if m := <-victim; m.Subject != "berth.post.rogue.third.1" {
		t.Errorf("third got %q on %s", m.Data, m.Subject)
	}
	sshSays(t, ask(admin, "$JS.API.STREAM.INFO.berth_mail_rogue", nil, ""), `"consumer_count":0`, `"dest":"berth.post.rogue.`)
	if len(witness) > 0 {
		t.Errorf("something was published on %s", (<-witness).Subject)
	}
	// From within the streams' account, a reply subject does forge.
	must(admin.PublishRequest(ownKey, forged[0], nil))
	if m := <-witness; string(m.Data) != "chosen" {
		t.Errorf("the witness heard %q on %s", m.Data, m.Subject)
	}

	// Nor does it read what is for another.
	overheard := listen(rogue, ">", "berth.post.*.absent.*", "berth.call.*.absent", "berth.wire.>", "berth.post.*.rogue.*", "_INBOX.berth.rogue.x")
	must(third.Publish("berth.wire.third.absent", []byte("private")))
	ask(third, "berth.mail.third.absent.1", nil, "private")
	for subject, data := range map[string]string{".berth.mail.third.absent.1": "", "": `{"seq":1}`, ".berth.mail.third.rogue.*": `{"seq":1}`} {
		must(rogue.PublishRequest("$JS.API.DIRECT.GET.berth_mail_third"+subject, "_INBOX.berth.rogue.x", []byte(data)))
	}
	must(rogue.Flush())
	ask(third, "berth.mail.third.rogue.1", nil, "last")
	for m := <-overheard; string(m.Data) != "last"; m = <-overheard {
		if len(m.Data) > 0 {
			t.Errorf("rogue read %q on %s", m.Data, m.Subject)
		}
	}
}

func TestFleetInitRefusesBadInput(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	for want, flags := range map[string]string{
		"one server or three": "--server a,b --node n", "bad or repeated": "--server a}b --node n", "repeated server": "--server a,a:4222,b --node n",
		"--node": "--server a", "bad name": "--server a --node *", "no node": "--server a --node n --remove m",
	} {
		sshFails(t, b, 2, want, append([]string{"fleet", "init", "f"}, strings.Fields(flags)...)...)
	}
	if _, err := os.Stat(filepath.Join(b.Dir, "f")); err == nil {
		t.Error("a refusal wrote files")
	}
	sshFails(t, b, 2, "berth fleet init wrote", "fleet", "setup", "f")
	b.Run("fleet", "init", "f", "--server", "a.example,b.example,[::1]:5000", "--node", "n")
	sshFails(t, b, 2, "cannot change", "fleet", "init", "f", "--server", "c.example")
	sshFails(t, b, 2, "other files", "fleet", "init", "f/nodes", "--server", "a", "--node", "n")
	if info, err := os.Stat(filepath.Join(b.Dir, "f/nodes/n.creds")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the credential: %v, %v", info, err)
	}
}

func TestFleetOnAnOpenServer(t *testing.T) {
	t.Parallel()
	program, err := natstest.Program()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	server := exec.Command(program, "-a", "127.0.0.1", "-p", "-1", "-js", "-sd", dir, "--ports_file_dir", dir)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	var fields []string
	berthtest.Eventually(t, "the server's port", func() bool {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.ports"))
		text, _ := os.ReadFile(strings.Join(paths, ""))
		fields = strings.Split(string(text), `"`) // {"nats":["URL"]}
		return len(fields) > 4
	})
	laptop, big := berthtest.New(t), berthtest.New(t)
	sshFails(t, laptop, 0, "can act as any node", "fleet", "join", fields[3], "--node", "laptop")
	big.Run("fleet", "join", fields[3], "--node", "big", "--allow-control")
	natstest.Await(t, laptop, "big", api.NodeOnline)
	sshSays(t, laptop.Run("run", "--node", "big", "--", "echo", "there"), "there")
}
