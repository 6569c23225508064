package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// breather lets the last round's processes go, and spares be started, before a time is taken.
const breather = 50 * time.Millisecond

func (r *rig) folder(name string) string {
	dir := filepath.Join(r.dir, name)
	check(os.MkdirAll(dir, 0o755))
	return dir
}

func ratioRow(measure string, berth time.Duration, peer string, theirs time.Duration, limit float64) {
	row(measure, show(berth), peer+" "+show(theirs), fmt.Sprintf("%.2fx its time", ratio(berth, theirs)),
		fmt.Sprint(limit, "x"), ratio(berth, theirs) <= limit)
}

func settled(cmd *exec.Cmd) time.Duration {
	time.Sleep(breather)
	return timed(func() { run(cmd) })
}

func (r *rig) bubblewrap() time.Duration {
	return settled(r.command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "true"))
}

// sandbox times true, from the command's start to its end, in a new sandbox and in one that runs.
func sandbox(r *rig) {
	work := r.folder("work")
	run(r.berth("sandbox", "create", "box", "--dir", work))
	defer run(r.berth("sandbox", "rm", "box"))
	times := alternate(60,
		r.bubblewrap,
		func() time.Duration {
			defer r.clear()
			return settled(r.berth("run", "--sandbox", "--cwd", work, "--", "true"))
		},
		func() time.Duration { return settled(r.berth("sandbox", "exec", "box", "--", "true")) },
	)
	ratioRow("`run --sandbox -- true`", times[1], "bubblewrap", times[0], 6)
	ratioRow("`sandbox exec -- true`", times[2], "bubblewrap", times[0], 2.5)
}

// untar times 10,000 files of up to 8 KiB, in 100 folders, into a new folder.
func untar(r *rig) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 10_000 {
		name := filepath.Join(r.folder("tree/"+strconv.Itoa(i%100)), strconv.Itoa(i))
		check(os.WriteFile(name, bytes.Repeat([]byte{'x'}, random.IntN(8<<10)), 0o644))
	}
	run(r.command("tar", "-cf", "tree.tar", "-C", "tree", "."))
	run(r.berth("sandbox", "create", "box"))
	defer run(r.berth("sandbox", "rm", "box"))
	round := 0
	extract := func(cmd *exec.Cmd) time.Duration {
		archive := must(os.Open(filepath.Join(r.dir, "tree.tar")))
		defer archive.Close()
		cmd.Stdin = archive
		round++
		syscall.Sync()
		return settled(cmd)
	}
	times := alternate(9,
		func() time.Duration {
			return extract(r.berth("sandbox", "untar", "box", fmt.Sprint("/workspace/", round)))
		},
		func() time.Duration {
			return extract(r.command("tar", "-x", "-C", r.folder(fmt.Sprint("out/", round))))
		},
	)
	ratioRow("`sandbox untar` of 10,000 files", times[0], "GNU tar", times[1], 1.5)
}

// template times a sandbox's creation from 1 GiB in 1,024 files, and from nothing.
func template(r *rig) {
	run(r.berth("sandbox", "create", "source"))
	run(r.berth("sandbox", "snapshot", "source", "small"))
	run(r.berth("sandbox", "exec", "source", "--", "sh", "-c", "head -c 1G /dev/urandom | split -b 1M -a 4"))
	run(r.berth("sandbox", "snapshot", "source", "large"))
	run(r.berth("sandbox", "rm", "source"))
	syscall.Sync()
	from := func(template string) func() time.Duration {
		return func() time.Duration {
			defer run(r.berth("sandbox", "rm", "box"))
			return settled(r.berth("sandbox", "create", "box", "--from", template))
		}
	}
	times := alternate(30, from("large"), from("small"))
	ratioRow("`sandbox create --from` a 1 GiB template", times[0], "an empty one", times[1], 1.5)
}
