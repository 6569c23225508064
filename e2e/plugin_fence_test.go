package e2e

// What a plugin's worker can and cannot reach.

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

// A fenced is a probe with the feature fence, a file that is never granted, and a server.
type fenced struct {
	*plugintest.Probe
	t       *testing.T
	private string
	server  *httptest.Server
	host    string        // the server's
	hanging chan struct{} // gets a value when a request hangs, and another when its connection has closed
}

func TestPluginConfinement(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		b := berthtest.New(t)
		f := &fenced{Probe: plugintest.Install(t, b, build, "fence"), t: t, private: filepath.Join(b.Work("private"), "key"), hanging: make(chan struct{}, 2)}
		f.must(os.WriteFile(f.private, []byte("secret"), 0o644))
		f.server = httptest.NewServer(f)
		defer f.server.Close()
		defer f.server.CloseClientConnections()
		f.host = f.server.Listener.Addr().String()

		f.walls()
		f.network()
		if build != plugintest.OldSDK {
			f.folders()
			f.grants()
		}
		if build != plugintest.Go {
			return
		}
		if answer := f.Action("own.proxied", plugintest.Params{"url": f.server.URL}); !strings.Contains(answer, "berth plugin allow probe "+f.host) {
			t.Fatal(answer)
		}
		berthtest.Eventually(t, "the proxy's refusal in the log", func() bool { return strings.Count(f.Logs(), "refused a connection") == 3 })

		worker := *f.Show().PID
		b.KillDaemon()
		awaitWorkerGone(t, worker)
		b.Run("plugin", "trust", f.ID)
		f.gives("own.read", `"secret"`, "path", f.private)
		f.gives("own.get", `"GET  "`, "url", f.server.URL)
	})
}

func (f *fenced) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/hang":
		f.hanging <- struct{}{}
		<-r.Context().Done()
		f.hanging <- struct{}{}
	case "/moved":
		http.Redirect(w, r, "/", http.StatusFound)
	case "/204":
		w.WriteHeader(http.StatusNoContent)
	case "/304":
		w.WriteHeader(http.StatusNotModified)
	case "/huge":
		_, _ = w.Write(make([]byte, api.MaxPluginText+1))
	default:
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Name", "é✓")
		fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("X-Say"), body)
	}
}

func (f *fenced) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// try performs an action whose parameters are pairs. The folder is notes, unless they say otherwise.
func (f *fenced) try(action string, pairs ...any) (string, error) {
	params := plugintest.Params{"companyId": f.CompanyID(), "folderKey": "notes"}
	for i := 0; i < len(pairs); i += 2 {
		params[pairs[i].(string)] = pairs[i+1]
	}
	return f.TryAction(action, params)
}

func (f *fenced) gives(action, want string, pairs ...any) string {
	f.t.Helper()
	got, err := f.try(action, pairs...)
	if err != nil || !strings.Contains(got, want) {
		f.t.Fatalf("%s %v gave %s, %v; want %s\n%s", action, pairs, got, err, want, f.Logs())
	}
	return got
}

func (f *fenced) fails(action, want string, pairs ...any) {
	f.t.Helper()
	if got, err := f.try(action, pairs...); err == nil || !strings.Contains(strings.ToLower(err.Error()), want) {
		f.t.Fatalf("%s %v gave %s, %v; want the error %q", action, pairs, got, err, want)
	}
}

func (f *fenced) owner(verb string, args ...string) {
	f.t.Helper()
	f.Berth.Run(append([]string{"plugin", verb, f.ID}, args...)...)
}

func (f *fenced) walls() {
	f.gives("own.read", "probe", "path", "manifest.json")
	f.gives("own.write", "null", "path", "/tmp/scratch", "contents", "x")
	f.fails("own.read", "no such file", "path", f.private)
	f.fails("own.read", "no such file", "path", f.Berth.Home)
	f.fails("own.write", "read-only", "path", "manifest.json", "contents", "x")
	f.fails("own.nest", "not permitted")
}

func (f *fenced) network() {
	url := f.server.URL
	f.fails("own.get", "", "url", url)
	f.fails("http.fetch", "berth plugin allow probe "+f.host, "url", url)
	f.AwaitLog("refused a connection: no rule allows " + f.host)
	pluginCommandFails(f.t, f.Berth, "a rule is a host, not a URL", "allow", f.ID, url)
	pluginCommandFails(f.t, f.Berth, "no rule allows", "deny", f.ID, f.host)

	worker := *f.Show().PID
	f.owner("allow", f.host)
	f.gives("own.get", `"GET  "`, "url", url)
	f.gives("http.fetch", `"body":"POST hi there"`, "url", url, "init", plugin.FetchInit{Method: "post", Headers: plugin.Strings{"x-say": "hi"}, Body: "there"})
	f.gives("http.fetch", `"location":"/"},"status":302,"statusText":"Found"`, "url", url+"/moved")
	f.gives("http.fetch", `"body":null`, "url", url+"/204")
	f.gives("http.fetch", `"body":null`, "url", url+"/304")
	f.fails("http.fetch", "larger than the limit", "url", url+"/huge")
	f.fails("http.fetch", "must start with http", "url", "file://"+f.private)

	// Taking the rule or the capability away ends what is under way, whoever connected.
	for _, change := range [][3]string{{"deny", "allow", f.host}, {"revoke", "grant", "http.outbound"}} {
		for _, action := range []string{"http.fetch", "own.get"} {
			ended := make(chan error)
			go func() {
				_, err := f.TryAction(action, plugintest.Params{"url": url + "/hang"})
				ended <- err
			}()
			select {
			case <-f.hanging:
			case err := <-ended:
				f.t.Fatal(err)
			}
			f.owner(change[0], change[2])
			if err := <-ended; err == nil || action == "http.fetch" && plugintest.Code(err) != plugin.CodeCapabilityDenied {
				f.t.Fatalf("%s during %s: %v", change[0], action, err)
			}
			<-f.hanging
			f.owner(change[1], change[2])
		}
	}
	f.owner("deny", f.host)
	f.fails("http.fetch", "no rule allows", "url", url)
	if now := *f.Show().PID; now != worker {
		f.t.Fatalf("a change of rules restarted the worker\n%s", f.Logs())
	}
}

func (f *fenced) folders() {
	notes := f.Berth.Work("notes")
	at := func(name string) string { return filepath.Join(notes, name) }
	f.gives("localFolders.declarations", `"folderKey":"books"`)
	f.gives("localFolders.status", "not_configured")
	f.fails("localFolders.configure", "berth plugin folder probe notes", "path", notes)
	f.fails("localFolders.readText", "not configured", "relativePath", "index.md")
	f.fails("localFolders.status", "declares no folder", "folderKey", "other")

	f.owner("folder", "notes", notes)
	f.gives("localFolders.status", `"missingDirectories":[],"missingFiles":["index.md"]`)
	f.gives("localFolders.writeTextAtomic", `"healthy":true`, "relativePath", "index.md", "contents", "héllo")
	f.gives("localFolders.writeTextAtomic", `"healthy":true`, "relativePath", "a/b/c.md", "contents", "c")
	f.gives("own.read", "héllo", "path", at("index.md"))
	f.gives("own.write", "null", "path", at("a/b/c.md"), "contents", "mine")
	f.gives("localFolders.readText", `"mine"`, "relativePath", "a/b/c.md")
	long := strings.Repeat("0123456789", 30_000)
	f.must(os.WriteFile(at("raw/long"), []byte(long), 0o644))
	f.gives("localFolders.readText", `"`+long+`"`, "relativePath", "raw/long")

	// No name and no link leads out, and a pipe holds nothing up.
	f.must(os.Symlink(filepath.Dir(f.private), at("out")))
	f.must(syscall.Mkfifo(at("pipe"), 0o644))
	f.fails("localFolders.readText", "stays inside", "relativePath", "../private/key")
	f.fails("localFolders.readText", "stays inside", "relativePath", f.private)
	f.fails("localFolders.readText", "escapes", "relativePath", "out/key")
	f.fails("localFolders.writeTextAtomic", "escapes", "relativePath", "out/key", "contents", "x")
	f.fails("localFolders.deleteFile", "escapes", "relativePath", "out/key")
	f.fails("localFolders.list", "escapes", "relativePath", "out")
	f.fails("localFolders.configure", "escapes", "path", at("out"))
	f.fails("localFolders.configure", "not inside a granted folder", "path", notes+"/../private")
	f.fails("own.read", "no such file", "path", at("out/key"))
	f.fails("localFolders.readText", "not a regular file", "relativePath", "pipe")
	f.fails("localFolders.list", "not a directory", "relativePath", "pipe")
	f.fails("localFolders.configure", "not a directory", "path", at("pipe"))

	lists := func(want string, pairs ...any) {
		f.t.Helper()
		var list plugin.FolderListing
		f.must(json.Unmarshal([]byte(f.gives("localFolders.list", "", pairs...)), &list))
		got := fmt.Sprint(list.Truncated)
		for _, entry := range list.Entries {
			got += " " + entry.Path
		}
		if got != want {
			f.t.Fatalf("list %v gave %q, want %q", pairs, got, want)
		}
	}
	lists("false a index.md raw")
	lists("false a/b a/b/c.md", "relativePath", "a", "recursive", true)
	lists("true a a/b", "recursive", true, "maxEntries", 2)
	for range 2 {
		f.gives("localFolders.deleteFile", `"missingFiles":["index.md"]`, "relativePath", "index.md")
	}
	f.fails("localFolders.deleteFile", "is a directory", "relativePath", "raw/new")

	// A worker can narrow its folder, and that lasts.
	f.gives("localFolders.configure", `"missingDirectories":[]`, "path", at("a/wiki"), "requiredDirectories", []string{"pages"})
	f.gives("localFolders.configure", `"access":"read"`, "path", at("a"), "access", "read")
	f.owner("restart")
	lists("false b b/c.md wiki wiki/pages wiki/raw wiki/raw/new", "recursive", true)
	f.fails("localFolders.deleteFile", "read-only", "relativePath", "b/c.md")
}

func (f *fenced) grants() {
	b := f.Berth
	notes, books := b.Work("notes"), b.Work("notes/shelf/books")
	book := filepath.Join(books, "key")
	f.must(os.WriteFile(book, []byte("words"), 0o644))
	for want, args := range map[string][]string{
		"BERTH_HOME": {"notes", b.Home}, "a sandbox can write": {"books", notes + "/out"},
		"there is no folder": {"notes", f.private}, "[notes, books]": {"other", notes}, "or --revoke": {"notes"},
	} {
		pluginCommandFails(f.t, b, want, append([]string{"folder", f.ID}, args...)...)
	}

	f.owner("folder", "books", books)
	f.gives("own.read", "words", "path", book)
	f.fails("own.write", "read-only", "path", book, "contents", "x")
	f.gives("localFolders.configure", `"access":"read"`, "folderKey", "books", "path", books, "access", "readWrite")
	f.fails("localFolders.writeTextAtomic", "read-only", "folderKey", "books", "relativePath", "key", "contents", "x")

	// A link in a granted folder's place leads nowhere.
	f.must(os.Rename(books, books+".old"))
	f.must(os.Symlink(filepath.Dir(f.private), books))
	f.fails("localFolders.readText", "a link has taken the place", "folderKey", "books", "relativePath", "key")
	f.owner("folder", "books", "--revoke")

	other := *f
	other.Probe = f.AddCompany("Acme")
	other.gives("localFolders.status", "not_configured")
	other.fails("localFolders.configure", "not inside a granted folder", "path", notes)

	// What is taken back is gone from the worker's own view too.
	mine := filepath.Join(notes, "a/b/c.md")
	f.owner("revoke", "local.folders")
	f.fails("localFolders.status", "lacks the capability")
	f.fails("own.read", "no such file", "path", mine)
	f.owner("grant", "local.folders")
	f.gives("own.read", "mine", "path", mine)
	f.owner("folder", "notes", "--revoke")
	f.fails("own.read", "no such file", "path", mine)
	f.gives("localFolders.status", "not_configured")
}
