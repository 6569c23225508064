package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
)

// Sandbox is what every new sandbox is given.
type Sandbox struct {
	Cow       bool     `toml:"cow"`
	Mounts    []Mount  `toml:"mounts"`
	Allow     []string `toml:"allow"`
	Net       string   `toml:"net"`
	Secrets   []string `toml:"secrets"`
	MailTo    []string `toml:"mail_to"`
	Tools     []string `toml:"tools"`
	Memory    Size     `toml:"memory"`
	Processes int      `toml:"processes"`
}

// Under returns o with the defaults beneath it: lists are joined, and o's other values win.
func (d Sandbox) Under(o api.SandboxOptions, home string) api.SandboxOptions {
	var mounts []api.Mount
	for _, m := range d.Mounts {
		mounts = append(mounts, m.From(home))
	}
	return api.SandboxOptions{
		Cow: cmp.Or(o.Cow, &d.Cow), Net: cmp.Or(o.Net, d.Net), Mounts: append(mounts, o.Mounts...),
		Allow: slices.Concat(d.Allow, o.Allow), Secrets: slices.Concat(d.Secrets, o.Secrets), MailTo: slices.Concat(d.MailTo, o.MailTo),
		Tools:        slices.Concat(d.Tools, o.Tools),
		SandboxLimit: api.SandboxLimit{MemoryBytes: cmp.Or(o.MemoryBytes, d.Memory.Bytes), Processes: cmp.Or(o.Processes, d.Processes)},
	}
}

// A Mount is written PATH, PATH:ro or PATH:rw.
type Mount struct{ api.Mount }

// ParseMount reads a mount, whose path may be relative.
func ParseMount(text string) (m Mount) {
	if m.Path, m.Writable = strings.CutSuffix(text, ":rw"); !m.Writable {
		m.Path = strings.TrimSuffix(text, ":ro")
	}
	return m
}

// From returns the mount with home in place of a leading ~.
func (m Mount) From(home string) api.Mount {
	if m.Path == "~" || strings.HasPrefix(m.Path, "~/") {
		m.Path = filepath.Join(home, m.Path[1:])
	}
	return m.Mount
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *Mount) UnmarshalText(text []byte) error {
	if *m = ParseMount(string(text)); !filepath.IsAbs(m.From("/").Path) {
		return badValue(text, `a path from / or ~, such as "~/data" or "/srv/cache:rw"`)
	}
	return nil
}
