package boxgit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// maxText bounds a file of settings or patterns.
const maxText = 1 << 20

// A setting is one line of git's configuration. Its section and name are in lower case.
type setting struct{ key, value string }

// A config is settings in the order that git reads them.
type config []setting

// get returns the last value of a key, or "".
func (c config) get(key string) string {
	for _, s := range slices.Backward(c) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

// String returns the settings as a file.
func (c config) String() string {
	var b strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, s := range c {
		section, name, _ := strings.Cut(s.key, ".")
		if i := strings.LastIndexByte(name, '.'); i >= 0 {
			section, name = section+` "`+quote(name[:i])+`"`, name[i+1:]
		}
		fmt.Fprintf(&b, "[%s]\n\t%s = \"%s\"\n", section, name, quote(s.value))
	}
	return b.String()
}

// parseConfig reads a file of git's, up to its first mistake.
func parseConfig(text string) (c config) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	for section := ""; ; {
		switch text = strings.TrimLeft(text, " \t\r\n"); {
		case text == "":
			return c
		case text[0] == '#' || text[0] == ';':
			_, text, _ = strings.Cut(text, "\n")
		case text[0] == '[':
			if section, text = parseSection(text[1:]); section == "" {
				return c
			}
		default:
			rest := strings.TrimLeft(text, nameLetters)
			s := setting{section + "." + strings.ToLower(text[:len(text)-len(rest)]), "true"}
			if rest == text || section == "" {
				return c
			}
			if text = strings.TrimLeft(rest, " \t"); strings.HasPrefix(text, "=") {
				s.value, text = parseValue(text[1:])
			}
			c = append(c, s)
		}
	}
}

const nameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

// parseSection reads what follows a "[". The section is "" if that is malformed.
func parseSection(text string) (section, rest string) {
	rest = strings.TrimLeft(text, nameLetters+".")
	name := []byte(strings.ToLower(text[:len(text)-len(rest)]))
	if quoted, ok := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`); ok {
		name = append(name, '.')
		for ; quoted != "" && quoted[0] != '"'; quoted = quoted[1:] {
			if quoted[0] == '\\' && len(quoted) > 1 {
				quoted = quoted[1:]
			}
			name = append(name, quoted[0])
		}
		rest = strings.TrimPrefix(quoted, `"`)
	}
	if rest, ok := strings.CutPrefix(rest, "]"); ok {
		return string(name), rest
	}
	return "", ""
}

// parseValue reads what follows a "=".
func parseValue(text string) (value, rest string) {
	var out []byte
	kept, quoted := 0, false // kept leaves out the blanks at the end
	for ; text != "" && text[0] != '\n' && (quoted || text[0] != '#' && text[0] != ';'); text = text[1:] {
		switch c := text[0]; {
		case !quoted && (c == ' ' || c == '\t'):
			if len(out) > 0 {
				out = append(out, ' ')
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\' && len(text) > 1:
			text = text[1:]
			if i := strings.IndexByte(`ntb"\`, text[0]); i >= 0 {
				out = append(out, "\n\t\b\"\\"[i])
			}
		default:
			out = append(out, c)
		}
		kept = len(out)
	}
	return string(out[:kept]), text
}

func readConfig(dir, name string) config {
	text, _ := readIn(dir, name, maxText) // a missing file sets nothing
	return parseConfig(string(text))
}

// readUsers returns a file of the user's own, which may be a link to anywhere.
func readUsers(path string) []byte {
	if path = resolve("/", path); path == "" {
		return nil
	}
	text, _ := readIn(filepath.Dir(path), filepath.Base(path), maxText)
	return text
}

// userConfig returns the settings that git has outside any repository.
func userConfig(env map[string]string) (c config) {
	var include func(path string, depth int)
	include = func(path string, depth int) {
		for _, s := range parseConfig(string(readUsers(path))) {
			if c = append(c, s); s.key == "include.path" && depth < 10 {
				include(expand(env, filepath.Dir(path), s.value), depth+1)
			}
		}
	}
	if !isTrue(env["GIT_CONFIG_NOSYSTEM"]) {
		include(cmp.Or(env["GIT_CONFIG_SYSTEM"], "/etc/gitconfig"), 0)
	}
	if global, ok := env["GIT_CONFIG_GLOBAL"]; ok {
		include(global, 0)
	} else {
		include(xdg(env, "config"), 0)
		include(filepath.Join(env["HOME"], ".gitconfig"), 0)
	}
	return c
}

func isTrue(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}

func xdg(env map[string]string, name string) string {
	return filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config")), "git", name)
}

// expand returns the path that a setting names.
func expand(env map[string]string, dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(env["HOME"], rest)
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// The settings that a sandbox gets. None names a program or holds a credential.
// A * stands for any subsection.
var (
	personalKeys = []string{
		"user.name", "user.email", "author.name", "author.email", "committer.name", "committer.email",
		"init.defaultbranch", "pull.rebase", "pull.ff", "push.default", "merge.conflictstyle",
	}
	repositoryKeys = []string{
		"core.autocrlf", "core.eol", "core.filemode", "core.symlinks", "core.ignorecase",
		"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse", "extensions.objectformat", "extensions.partialclone",
		"remote.*.url", "remote.*.pushurl", "remote.*.fetch", "remote.*.promisor", "remote.*.partialclonefilter",
		"branch.*.remote", "branch.*.merge", "submodule.*.url", "submodule.*.active", "submodule.active",
	}
)

// only returns the settings that have one of some keys, with no credentials in their URLs.
func (c config) only(keys ...string) (kept config) {
	for _, s := range c {
		pattern, first, last := s.key, strings.IndexByte(s.key, '.'), strings.LastIndexByte(s.key, '.')
		if first != last {
			pattern = s.key[:first] + ".*" + s.key[last:]
		}
		// A remote's name can be its URL.
		if slices.Contains(keys, pattern) && !strings.Contains(s.key, "://") {
			kept = append(kept, setting{s.key, anonymous(s.value)})
		}
	}
	return kept
}

// anonymous takes the credentials and the query out of a URL. A user's name stays for ssh, where it is no secret.
func anonymous(url string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return url
	}
	if i := strings.LastIndexByte(strings.SplitN(rest, "/", 2)[0], '@'); i >= 0 && (scheme != "ssh" || strings.Contains(rest[:i], ":")) {
		rest = rest[i+1:]
	}
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		rest = rest[:i]
	}
	return scheme + "://" + rest
}

// identity returns who the user is to git, as the file that stands in for their own.
func (c config) identity(env map[string]string) config {
	var id config
	for _, key := range personalKeys {
		value := cmp.Or(env["GIT_"+strings.ToUpper(strings.ReplaceAll(key, ".", "_"))], c.get(key))
		if key == "user.email" {
			value = cmp.Or(value, env["EMAIL"])
		}
		if value != "" {
			id = append(id, setting{key, value})
		}
	}
	// Inside, the files of every other user seem to have one owner.
	return append(id, setting{"safe.directory", "*"})
}
