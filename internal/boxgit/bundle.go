package boxgit

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/worktree"
	"github.com/berth/berth/wire"
)

// Limits on a bundle.
const (
	maxBundle = 2 << 30 // bytes
	maxObject = 1 << 30 // bytes that git may take for one object, unpacked
)

// fetch makes sure that the host has all of a ref in the sandbox, which was at
// tip a moment ago, and returns its commit. It changes no ref.
func (g Git) fetch(ctx context.Context, ref, tip string) (string, error) {
	if g.complete(ctx, g.host(), tip) == nil {
		return tip, nil
	}
	known, err := g.known(ctx)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r, w := io.Pipe()
	sent := make(chan error, 1)
	go func() {
		err := g.inside().Reading(known).Stream(ctx, w, "bundle", "create", "-q", "-", "--ignore-missing", ref, "--stdin")
		sent <- err
		w.Close()
	}()
	bundle := &io.LimitedReader{R: r, N: maxBundle}
	stop := context.AfterFunc(ctx, func() { r.Close() })
	defer stop()
	tip, err = g.receive(ctx, bundle, ref)
	var cause error
	select {
	case cause = <-sent: // it explains a bundle that ends too soon
	default:
		cancel()
		r.Close()
		<-sent // it was cut short
	}
	if err == nil {
		return tip, nil
	} else if bundle.N == 0 {
		return "", wire.Errorf(wire.CodeLimit, "the new commits take more than the limit of %d GiB", maxBundle>>30)
	}
	return "", cmp.Or(cause, err)
}

// complete fails unless id is a commit with all its history and files.
func (g Git) complete(ctx context.Context, host worktree.Git, id string) error {
	if commit, err := host.Commit(ctx, id); commit != id {
		return cmp.Or(err, fmt.Errorf("%.12s is no commit", id))
	}
	args := []string{"rev-list", "--quiet", "--objects", id, "--not", "--branches", "--remotes", "--tags"}
	if g.Partial {
		args = append(args, "--missing=allow-promisor")
	}
	return host.Stream(ctx, nil, args...)
}

// receive takes the objects of a bundle, and returns its commit for ref. Git
// checks them in a folder apart, so a bad bundle leaves nothing. It is given
// only the pack, since before 2.46 a fetch from a bundle skips those checks.
func (g Git) receive(ctx context.Context, bundle io.Reader, ref string) (string, error) {
	pack := bufio.NewReaderSize(bundle, 64<<10)
	tip, err := readHeader(pack, ref)
	if err != nil {
		return "", err
	}
	objects := g.Objects[0]
	apart, err := os.MkdirTemp(objects, "tmp_objdir-berth-") // after a crash, git gc clears such names
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(apart)
	host := g.host().With("GIT_OBJECT_DIRECTORY="+apart, "GIT_ALLOC_LIMIT="+strconv.Itoa(maxObject),
		`GIT_ALTERNATE_OBJECT_DIRECTORIES="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects)+`"`)
	check := "--strict"
	if g.Partial { // there a tree may name files that were never fetched
		check = "--fsck-objects"
	}
	if err := host.Reading(pack).Stream(ctx, io.Discard, "index-pack", "--stdin", "--fix-thin", check); err != nil {
		return "", err
	}
	if err := g.complete(ctx, host, tip); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(objects)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll("pack", 0o755); err != nil {
		return "", err
	}
	for _, ext := range []string{".pack", ".idx"} { // git finds a pack by its index
		for _, entry := range list(filepath.Join(apart, "pack")) {
			if name := "pack/" + entry.Name(); strings.HasSuffix(name, ext) {
				if err := root.Rename(filepath.Base(apart)+"/"+name, name); err != nil {
					return "", err
				}
			}
		}
	}
	return tip, nil
}

// readHeader reads up to a bundle's pack, and returns the id that it has for ref. Any other ref is ignored.
func readHeader(r *bufio.Reader, ref string) (tip string, err error) {
	for first := true; ; first = false {
		line, err := r.ReadSlice('\n')
		text := strings.TrimSuffix(string(line), "\n")
		for errors.Is(err, bufio.ErrBufferFull) { // the subject of a commit that it builds on
			_, err = r.ReadSlice('\n')
		}
		if err != nil || first && text != "# v2 git bundle" && text != "# v3 git bundle" || text == "" && tip == "" {
			return "", fmt.Errorf("git in the sandbox made no bundle of %s", ref)
		} else if text == "" {
			return tip, nil
		}
		if id, name, _ := strings.Cut(text, " "); name == ref && worktree.IsID(id) {
			tip = id
		}
	}
}
