//go:build linux

package provider_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/berth/berth/plugin"
)

func (h host) syncing(lease plugin.Lease, files ...plugin.SyncFile) plugin.SyncParams {
	return plugin.SyncParams{Environment: h.env, Lease: lease, Operations: []plugin.SyncOperation{{OperationID: "op", Files: files}}}
}

func file(from, to string) plugin.SyncFile {
	return plugin.SyncFile{Kind: "file", SourcePath: from, TargetPath: to}
}

func folder(from, to string, follow bool, exclude ...string) plugin.SyncFile {
	return plugin.SyncFile{Kind: "directory", SourcePath: from, TargetPath: to, FollowSymlinks: follow, Exclude: exclude}
}

// listing prints the files and links in a folder, with their types.
const listing = `find . ! -type d -printf '%y:%P\n' | LC_ALL=C sort | tr '\n' ' '`

func list(dir string) string {
	cmd := exec.Command("sh", "-c", listing)
	cmd.Dir = dir
	return strings.TrimSpace(string(must(cmd.Output())))
}

func syncing(h host) {
	lease, dir := h.acquire(), h.Work("sync")
	for _, name := range []string{"src/a", "src/sub/b", "src/sub/x.log", "src/sub/node_modules/c", "src/top", "src/sub/top", "src/[x]", "beside"} {
		write(filepath.Join(dir, name), "four", 0o640)
	}
	for link, target := range map[string]string{"link": "a", "out": "../beside", "nowhere": "missing", "sub/loop": ".."} {
		check(os.Symlink(target, filepath.Join(dir, "src", link)))
	}
	exclude := []string{"node_modules", "*.log", "./top", `\[x]`}
	const kept, followed = "f:a f:sub/b f:sub/top l:link l:nowhere l:out l:sub/loop", "f:a f:link f:out f:sub/b f:sub/top"

	secret, private := file(dir+"/beside", "/workspace/beside"), folder(dir+"/src", "/workspace/kept", false, exclude...)
	secret.Mode, private.Mode = new(uint32(0o600)), new(uint32(0o700))
	counts := do(h, plugin.EnvironmentSyncIn, h.syncing(lease, secret, private)).Operations
	equal(h, "counts", counts[0], plugin.SyncCount{OperationID: "op", FilesTransferred: 8, BytesTransferred: 16})
	do(h, plugin.EnvironmentSyncIn, h.syncing(lease, folder(dir+"/src", "/tmp/followed", true, exclude...), folder(dir+"/src", "/workspace/all", false)))
	equal(h, "links kept", h.sh(lease, "cd kept; "+listing), kept)
	equal(h, "links followed", h.sh(lease, "cd /tmp/followed; "+listing), followed)
	equal(h, "modes", h.sh(lease, "stat -c %a beside kept kept/a"), "600\n700\n640")

	secret, private = file("/workspace/all/a", dir+"/new/secret"), folder("/workspace/all", dir+"/new/kept", false, exclude...)
	secret.Mode, private.Mode = new(uint32(0o600)), new(uint32(0o700))
	equal(h, "counts", do(h, plugin.EnvironmentSyncOut, h.syncing(lease, secret, private)).Operations[0], counts[0])
	do(h, plugin.EnvironmentSyncOut, h.syncing(lease, folder("/workspace/all", dir+"/followed", true, exclude...)))
	equal(h, "links kept", list(dir+"/new/kept"), kept)
	equal(h, "links followed", list(dir+"/followed"), followed)
	equal(h, "content", string(must(os.ReadFile(dir+"/new/secret"))), "four")
	for name, mode := range map[string]os.FileMode{"secret": 0o600, "kept": 0o700, "kept/a": 0o640} {
		equal(h, "mode of "+name, must(os.Stat(dir+"/new/"+name)).Mode().Perm(), mode)
	}

	refused(h, plugin.EnvironmentSyncIn, h.syncing(lease, file(dir+"/src", "/workspace/x")), "not a file")
	refused(h, plugin.EnvironmentSyncOut, h.syncing(lease, folder("/workspace/beside", dir+"/x", false)), "not a directory")
	refused(h, plugin.EnvironmentSyncIn, h.syncing(lease, file("beside", "/workspace/x")), "absolute")
	refused(h, plugin.EnvironmentSyncOut, h.syncing(lease, file("/workspace/beside", dir+"/new/../x")), "..")
}

func commands(h host) {
	lease := h.acquire()
	h.sh(lease, "mkdir sub; ln -s /etc away")
	running := func(commands ...plugin.SyncCommand) plugin.SyncParams {
		p := h.syncing(lease)
		p.Operations[0].PostUploadCommands = commands
		return p
	}
	never := plugin.SyncCommand{Command: "echo never >>/workspace/log"}
	refused(h, plugin.EnvironmentSyncIn, running(
		plugin.SyncCommand{Command: "pwd >>log # a comment"}, plugin.SyncCommand{Command: "pwd >>../log", Cwd: "/workspace/sub"},
		plugin.SyncCommand{Command: "echo why >&2; exit 7"}, never,
	), `exit code 7: "why`)
	refused(h, plugin.EnvironmentSyncIn, running(plugin.SyncCommand{Command: "sleep 600", TimeoutMs: 50}, never), "timed out")
	for _, cwd := range []string{"/etc", "sub", "/workspace/../etc", "/workspace-2", "/workspace/away"} {
		never.Cwd = cwd
		refused(h, plugin.EnvironmentSyncIn, running(never), "cwd must be in /workspace")
	}
	equal(h, "what ran", h.sh(lease, "cat log"), "/workspace\n/workspace/sub")
}

// links has a sandbox plant links to a folder of the host that it was not given.
func links(h host) {
	const why = "came from a sandbox"
	outside, back, shared := h.Work("outside"), h.Work("back"), h.Work("shared")
	write(outside+"/secret", "secret", 0o644)
	h = h.with(plugin.Object{"mounts": []string{shared + ":rw"}})
	lease := h.acquire()
	h.sh(lease, "echo x >file; ln -s "+outside+" dir; ln -s "+outside+"/secret leak; ln -s "+outside+" "+shared+"/dir; mkdir sub; echo y >sub/y; ln -s y sub/near")

	refused(h, plugin.EnvironmentSyncOut, h.syncing(lease, file("/workspace/leak", back+"/got")), "leak")
	do(h, plugin.EnvironmentSyncOut, h.syncing(lease, folder("/workspace", back+"/followed", true), folder("/workspace", back+"/kept", false)))
	equal(h, "followed inside", list(back+"/followed"), "f:file f:sub/near f:sub/y")
	for _, planted := range []string{back + "/kept", shared} {
		refused(h, plugin.EnvironmentSyncOut, h.syncing(lease, file("/workspace/file", planted+"/dir/secret")), why)
		refused(h, plugin.EnvironmentSyncOut, h.syncing(lease, folder("/workspace/sub", planted+"/dir", false)), why)
		refused(h, plugin.EnvironmentSyncIn, h.syncing(lease, file(planted+"/dir/secret", "/tmp/got")), why)
		refused(h, plugin.EnvironmentSyncIn, h.syncing(lease, folder(planted, "/tmp/got", true)), why)
	}
	do(h, plugin.EnvironmentSyncIn, h.syncing(lease, folder(back+"/kept/sub", "/tmp/sub", true), file(outside+"/secret", "/workspace/sub/given")))
	equal(h, "a link that stays in its folder", h.sh(lease, "cat /tmp/sub/near"), "y")

	// A host copies the links without their mark, and links to what holds them.
	merged, skills := h.Work("merged"), h.Work("skills")
	check(exec.Command("cp", "-RP", back+"/kept/.", merged).Run())
	check(os.Symlink(merged+"/sub", skills+"/honest"))
	do(h, plugin.EnvironmentSyncIn, h.syncing(lease, folder(skills, "/tmp/skills", true)))
	equal(h, "a link that stays in the folder linked to", h.sh(lease, "cat /tmp/skills/honest/near"), "y")
	for _, target := range []string{merged, merged + "/dir", merged + "/dir/", "../merged/leak"} {
		check(os.Symlink(target, skills+"/skill"))
		refused(h, plugin.EnvironmentSyncIn, h.syncing(lease, folder(skills, "/tmp/got", true)), "by a second link")
		check(os.Remove(skills + "/skill"))
	}

	h.sh(lease, "rm dir leak; mkdir dir; echo x >dir/secret")
	do(h, plugin.EnvironmentSyncOut, h.syncing(lease, file("/workspace/file", back+"/kept/leak"), folder("/workspace", back+"/kept", false)))
	equal(h, "the folder outside", list(outside)+" "+string(must(os.ReadFile(outside+"/secret"))), "f:secret secret")
}
