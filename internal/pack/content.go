package main

// This file says what is installed, by its path under a prefix such as ~/.local.

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth/berth/internal/cli"
	"github.com/berth/berth/internal/launcher"
)

const (
	binaryPath  = "bin/berth"
	docPath     = "share/doc/berth/"
	noticesPath = docPath + "THIRD-PARTY-NOTICES"
	manPath     = "share/man/man1/berth.1"
	unitPath    = "share/systemd/user/" + launcher.Unit
	zshPath     = "share/zsh/site-functions/_berth"
)

//go:embed berth.service
var unit []byte

// manual keeps its places in the checkout, so that its links work.
var manual = []string{"LICENSE", "README.md", "CONTRIBUTING.md", "docs/*", "web/*/README.md"}

// commonFiles returns what is the same on every platform.
func commonFiles(r release) (_ files, err error) {
	f := files{}
	for _, pattern := range manual {
		paths, _ := filepath.Glob(pattern) // the patterns are well formed
		if len(paths) == 0 {
			return nil, fmt.Errorf("there is no %s", pattern)
		}
		for _, path := range paths {
			if f[docPath+path], err = os.ReadFile(path); err != nil {
				return nil, err
			}
		}
	}
	root := cli.Commands()
	var bash, zsh, fish bytes.Buffer
	f[manPath], err = manPage(root, r, f)
	err = errors.Join(err, root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, true))
	f["share/bash-completion/completions/berth"] = bash.Bytes()
	f["share/fish/vendor_completions.d/berth.fish"] = fish.Bytes()
	f[zshPath] = zsh.Bytes()
	return f, err
}

// platformFiles builds the binary, and returns it with what else depends on the platform.
func platformFiles(system, arch, ldflags string) (files, error) {
	dir, err := os.MkdirTemp("", "berth-pack")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	env := []string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0"}
	if _, err := output(env, "go", "build", "-trimpath", "-ldflags", ldflags, "-o", dir, product); err != nil {
		return nil, err
	}
	f := files{}
	if f[binaryPath], err = os.ReadFile(filepath.Join(dir, "berth")); err != nil {
		return nil, err
	}
	if page, _ := os.ReadFile("internal/web/dist/index.html"); len(page) == 0 || !bytes.Contains(f[binaryPath], page) {
		return nil, errors.New("the binary has no console; run make clean, and then make dist with Node.js installed")
	}
	if system == "linux" {
		f[unitPath] = unit
	}
	f[noticesPath], err = notices(env)
	return f, err
}
