package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/subpath"
)

// A setting is a file in the sandbox's HOME.
type setting struct {
	name   string
	source string // the host's file that it is made from
	// content returns what to write, or nil, given what is there, or nil.
	content func(old []byte) []byte
}

// copySettings writes the files, and returns the host's that went into them.
func (g guest) copySettings(ctx context.Context, in *inside, sandbox api.Sandbox, files []setting) (sources []string, err error) {
	for _, f := range files {
		path := filepath.Join(sandbox.Home, f.name)
		if slices.ContainsFunc(sandbox.Mounts, func(m api.Mount) bool { return within(m.Path, path) && !within(m.Path, sandbox.Home) }) {
			continue // it is the host's own
		}
		old, err := readFile(ctx, in, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		text := f.content(old)
		if text == nil {
			continue
		}
		if err := in.write(ctx, path, text); err != nil {
			return nil, err
		}
		if old == nil && g.hostFile(f.source) != nil {
			sources = append(sources, f.source)
		}
	}
	return sources, nil
}

// within reports whether path is dir, or lies in it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// hostFile returns a file of the user's, or nil. An agent starts without one
// that cannot be read, or that a sandbox may have written or linked elsewhere.
func (g guest) hostFile(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) || subpath.Touches(path, g.writable) {
		return nil
	}
	text, _ := readFile(context.Background(), host{}, path)
	return text
}

// once is a setting that is made from the host's file, where the sandbox has none yet.
func (g guest) once(name, source string, convert func([]byte) []byte) setting {
	return setting{name, source, func(old []byte) []byte {
		if text := g.hostFile(source); old == nil && text != nil {
			return convert(text)
		}
		return nil
	}}
}

// harmless returns an object's switches and numbers, which can hold neither a
// credential nor a path, and whatever is under the listed keys.
func harmless(o object, keys string) object {
	kept := object{}
	for key, value := range o {
		switch value.(type) {
		case bool, float64, int64:
		default:
			if !listed(keys, key) {
				continue
			}
		}
		kept[key] = value
	}
	return kept
}

// trusts reports whether the user has told the agent to trust the host's folder
// that the guest's stands for: projects has one around it with a field set to a value.
func (g guest) trusts(projects object, field string, value any) bool {
	for dir := range projects {
		if child(projects, dir)[field] == value && slices.ContainsFunc(g.from, func(from string) bool { return within(dir, from) }) {
			return true
		}
	}
	return g.private
}
