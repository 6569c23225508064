package exposure

import (
	"bufio"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/subpath"
)

// A toolchain's folder can hold credentials too, as ~/.cargo does, so only these parts of it are shown beside its programs.
var (
	toolchainParts = strings.Fields(`bin lib lib64 libexec include share pyvenv.cfg conda-meta ssl/cacert.pem
		versions version installs plugins completions tools pyenv.d rbenv.d Cellar opt`)
	goParts     = strings.Fields("pkg src api VERSION go.env") // of a GOROOT; a GOPATH's must stay writable
	javaParts   = strings.Fields("conf jmods release")
	scriptParts = strings.Fields("lib libexec dist node_modules package.json")
)

func isBin(dir string) bool {
	return slices.Contains([]string{"bin", "sbin", "shims", ".bin"}, filepath.Base(dir))
}

// Toolchains adds, read-only, the programs on PATH with what they need to run,
// and the installation of a command, if there is one.
func (v *View) Toolchains(command string) {
	for _, dir := range filepath.SplitList(v.env["PATH"]) {
		if !filepath.IsAbs(dir) || v.given(filepath.Clean(dir)) {
			continue
		}
		// An earlier sandbox may have put a link to something private in a folder's place.
		if target := real(dir); isBin(target) || filepath.Base(target) == filepath.Base(dir) {
			v.keepLinks(dir)
			v.programs(target, WhyToolchain)
		}
	}
	if command != "" && !v.given(filepath.Clean(command)) {
		v.program(command, WhyCommand)
		v.program(interpreter(command), WhyCommand)
	}
}

// Runtime adds one program, read-only, with its installation if it has one of its own.
func (v *View) Runtime(file string) {
	if prefix := filepath.Dir(filepath.Dir(file)); slices.Contains(v.homes, prefix) || filepath.Base(prefix) == ".local" {
		v.imply(file, WhyCommand)
	} else {
		v.program(file, WhyToolchain)
	}
}

// Path returns PATH without the state folder, which is not there inside.
func (v *View) Path() string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(v.env["PATH"]), func(dir string) bool {
		return real(dir) == filepath.Join(v.state, "bin")
	}), ":")
}

// given reports whether a path lies in what the user chose to show, where the sandbox's own links count for nothing.
func (v *View) given(path string) bool {
	return slices.ContainsFunc(v.mounts, func(m api.Mount) bool { return (m.Writable || m.Why == WhyWork) && subpath.Within(path, m.Path) })
}

// imply adds a path that is no link, unless it is shown already or may not be.
func (v *View) imply(path, why string) {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() || v.shows(path) || v.Check(path, false) != nil {
		return
	}
	// Nor a folder that many programs share, or one around the working folder.
	if info.Mode()&fs.ModeSticky != 0 || slices.ContainsFunc(v.mounts, func(m api.Mount) bool { return m.Why == WhyWork && subpath.Within(m.Path, path) }) {
		return
	}
	v.mounts = slices.DeleteFunc(v.mounts, func(m api.Mount) bool { return Implied(m) && subpath.Within(m.Path, path) })
	v.mounts = append(v.mounts, api.Mount{Path: path, Why: why})
}

func (v *View) implyParts(dir string, parts []string, why string) {
	for _, part := range parts {
		if path := filepath.Join(dir, part); !strings.Contains(part, "/") || real(path) == path {
			v.imply(path, why)
		}
	}
}

// programs adds a folder of programs, the toolchain around it, and what its links lead to.
func (v *View) programs(dir, why string) {
	if v.seen[dir] || v.Check(dir, false) != nil || v.shows(dir) && isSystem(dir) && dir != "/usr/local/bin" {
		return
	}
	v.seen[dir] = true
	v.imply(dir, why)
	switch prefix := filepath.Dir(dir); {
	case !isBin(dir), slices.Contains(v.homes, prefix), v.shows(prefix):
	case filepath.Base(prefix) == "node_modules":
		v.imply(prefix, why)
	case filepath.Base(prefix) == ".local": // its share is every program's data
		v.imply(filepath.Join(prefix, "lib"), why)
	case filepath.Base(prefix) == ".cargo":
		v.imply(real(cmp.Or(v.env["RUSTUP_HOME"], filepath.Join(filepath.Dir(prefix), ".rustup"))), why)
	default:
		v.implyParts(prefix, toolchainParts, why)
		if _, err := os.Stat(filepath.Join(prefix, "pkg", "tool")); err == nil {
			v.implyParts(prefix, goParts, why)
		} else if _, err := os.Stat(filepath.Join(dir, "java")); err == nil {
			v.implyParts(prefix, javaParts, why)
		}
	}
	entries, _ := os.ReadDir(dir) // what cannot be read is of no use inside
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			v.program(filepath.Join(dir, entry.Name()), why)
		}
	}
}

// program adds the installation of one executable file.
func (v *View) program(path, why string) {
	file, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || v.Check(file, false) != nil {
		return
	}
	v.keepLinks(path)
	dir := filepath.Dir(file)
	switch top, _, isPackage := strings.Cut(file, "/node_modules/"); {
	case v.shows(file):
	case isPackage:
		v.imply(top+"/node_modules", why)
	case isBin(dir):
		v.programs(dir, why)
	case filepath.Base(dir) == "versions": // so that it still starts after it has updated itself
		v.imply(dir, why)
	case why == WhyCommand && !slices.Contains(v.homes, dir):
		v.implyParts(dir, scriptParts, why)
	}
	v.imply(file, why)
}

// interpreter returns the program that a script's first line names, or "".
func interpreter(script string) string {
	f, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReaderSize(f, 256).ReadSlice('\n')
	if rest, ok := strings.CutPrefix(string(line), "#!"); ok {
		if words := strings.Fields(rest); len(words) > 0 && filepath.IsAbs(words[0]) {
			return words[0]
		}
	}
	return ""
}
