package main

// This file gathers the licences of what the binary links and the console bundles.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// bundles are Vite's lists of the packages that it put in each build.
var bundles = []string{"web/console/dist/.vite/licenses.json", "web/frame/dist/frame/.vite/licenses.json"}

var legal = regexp.MustCompile(`^(LICEN[CS]E|COPYING|NOTICE|PATENTS)`)

// notices fails if any part has no licence. env chooses the platform.
func notices(env []string) ([]byte, error) {
	texts := files{}
	if err := addLinked(texts, env); err != nil {
		return nil, err
	}
	if err := addBundled(texts); err != nil {
		return nil, err
	}
	out := bytes.NewBufferString("berth contains the following software, under these licences.\n")
	for _, title := range texts.names() {
		fmt.Fprintf(out, "\n%s\n%s\n\n%s\n", title, strings.Repeat("=", len(title)), bytes.TrimSpace(texts[title]))
	}
	return out.Bytes(), nil
}

// addLinked looks in each linked package's folder, and in those above it in its module.
func addLinked(texts files, env []string) error {
	list, err := output(env, "go", "list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}", product)
	if err != nil {
		return err
	}
	for line := range strings.SplitSeq(list, "\n") {
		fields := strings.Split(line, "\t")
		module, top, found := fields[0]+" "+fields[1], fields[2], false
		for dir := fields[3]; strings.HasPrefix(dir, top); dir = filepath.Dir(dir) {
			entries, _ := os.ReadDir(dir) // then none is found
			for _, entry := range entries {
				if path := filepath.Join(dir, entry.Name()); legal.MatchString(entry.Name()) && !entry.IsDir() {
					title := module + ", " + path[len(top)+1:]
					if fields[0] == "golang.org/x/sys" { // it has Go's own files, which not every GOROOT does
						title = "Go, its standard library, and " + title
					}
					if texts[title], err = os.ReadFile(path); err != nil {
						return err
					}
					found = true
				}
			}
		}
		if !found {
			return fmt.Errorf("%s is linked, but has no licence in %s", module, top)
		}
	}
	return nil
}

func addBundled(texts files) error {
	for _, path := range bundles {
		var packages []struct{ Name, Version, Text string }
		list, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(list, &packages)
		}
		if err != nil {
			return fmt.Errorf("cannot tell what the console bundles (%w); run make clean first", err)
		}
		for _, p := range packages {
			if p.Text == "" {
				return fmt.Errorf("the npm package %s is bundled, but has no licence file", p.Name)
			}
			texts["npm: "+p.Name+" "+p.Version] = []byte(p.Text)
		}
	}
	return nil
}
