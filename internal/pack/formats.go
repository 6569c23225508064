package main

// This file writes the two kinds of package. It writes only to memory, which cannot fail.

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"path"
	"slices"
	"strings"
)

// archive has no entries for folders, so unpacking it over a prefix leaves the modes and links of those alone.
func (r release) archive(base string, content files) []byte {
	f := files{}
	for name, data := range content {
		f[base+"/"+name] = data
	}
	return r.tarball(f)
}

// debianPaths are where Debian differs from any other prefix.
var debianPaths = map[string]string{
	unitPath: "lib/systemd/user/" + path.Base(unitPath),
	zshPath:  "share/zsh/vendor-completions/_berth",
	manPath:  manPath + ".gz",
}

// The package has no scripts: each user enables the unit, and the next command replaces an older daemon.
const control = `Package: berth
Version: %s
Architecture: %s
Maintainer: %s
Installed-Size: %d
Recommends: git
Suggests: nodejs, openssh-client, postgresql
Section: devel
Priority: optional
Description: host for coding agents and other long-running programs
 berth runs programs in sessions that outlive terminals, crashes and upgrades.
 It gives agents mail, sandboxes, an issue board and a web console.
`

func (r release) deb(arch string, content files) []byte {
	data := files{"./usr/" + docPath + "copyright": slices.Concat(content[docPath+"LICENSE"], []byte("\n"), content[noticesPath])}
	for name, text := range content {
		if name == manPath {
			text = compress(text)
		}
		data["./usr/"+cmp.Or(debianPaths[name], name)] = text
	}
	var md5sums bytes.Buffer
	size := 0
	for _, name := range data.names() {
		fmt.Fprintf(&md5sums, "%x  %s\n", md5.Sum(data[name]), name[len("./"):])
		size += (len(data[name]) + 1023) / 1024
		for i, c := range name {
			if c == '/' {
				data[name[:i+1]] = nil
			}
		}
	}

	ar := bytes.NewBufferString("!<arch>\n")
	add := func(name string, member []byte) {
		fmt.Fprintf(ar, "%-16s%-12d%-6d%-6d%-8s%-10d`\n%s", name, r.time.Unix(), 0, 0, "100644", len(member), member)
		if len(member)%2 == 1 {
			ar.WriteByte('\n')
		}
	}
	add("debian-binary", []byte("2.0\n"))
	add("control.tar.gz", r.tarball(files{"./control": fmt.Appendf(nil, control, r.version, arch, r.maintainer, size), "./md5sums": md5sums.Bytes()}))
	add("data.tar.gz", r.tarball(data))
	return ar.Bytes()
}

// tarball makes a folder of each name that ends in a slash.
func (r release) tarball(f files) []byte {
	var plain bytes.Buffer
	w := tar.NewWriter(&plain)
	for _, name := range f.names() {
		mode := int64(0o644)
		if strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/"+binaryPath) {
			mode = 0o755
		}
		_ = w.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(f[name])), ModTime: r.time, Uname: "root", Gname: "root", Format: tar.FormatGNU})
		_, _ = w.Write(f[name])
	}
	w.Close()
	return compress(plain.Bytes())
}

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(plain)
	w.Close()
	return packed.Bytes()
}
