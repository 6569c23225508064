package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// usualPlaces are where a manifest is looked for, if package.json names none.
var usualPlaces = []string{"dist/manifest.js", "manifest.js", "manifest.json"}

// IsScript reports whether a manifest or a worker is JavaScript.
func IsScript(name string) bool {
	ext := path.Ext(name)
	return ext == ".js" || ext == ".mjs" || ext == ".cjs"
}

// Find returns the path of a package's manifest.
func Find(pkg fs.FS) (string, error) {
	var npm struct{ PaperclipPlugin struct{ Manifest string } }
	if err := ReadJSON(pkg, "package.json", &npm); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if named := npm.PaperclipPlugin.Manifest; named != "" {
		var c checker
		if c.inside("paperclipPlugin.manifest", named); len(c.faults) == 0 {
			c.file(pkg, "paperclipPlugin.manifest", named)
		}
		if !IsScript(named) && path.Ext(named) != ".json" {
			c.fail("paperclipPlugin.manifest", "%.80q must end in .js, .mjs, .cjs or .json", named)
		}
		return path.Clean(named), c.err("package.json")
	}
	for _, name := range usualPlaces {
		if _, err := fs.Stat(pkg, name); err == nil {
			return name, nil
		}
	}
	return "", invalid("the package has no manifest: neither paperclipPlugin.manifest in package.json, nor any of %s; is it built?", strings.Join(usualPlaces, ", "))
}

// ReadJSON decodes one of a package's files.
func ReadJSON(pkg fs.FS, name string, into any) error {
	info, err := fs.Stat(pkg, name)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() || info.Size() > api.MaxPluginManifest {
		return invalid("%s must be a file of at most %d bytes", name, api.MaxPluginManifest)
	}
	text, err := fs.ReadFile(pkg, name)
	if err != nil {
		return err
	}
	return decode(name, text, into)
}

// Parse decodes and validates a manifest's JSON, which came from the file name. It drops unknown keys, except in a driver.
func Parse(name string, text []byte) (plugin.Manifest, error) {
	var m plugin.Manifest
	var raw struct{ EnvironmentDrivers []json.RawMessage }
	if err := decode(name, text, &m); err != nil {
		return m, err
	} else if err := decode(name, text, &raw); err != nil {
		return m, err
	}
	c := checker{asked: m.Capabilities}
	c.manifest(&m)
	for i, driver := range raw.EnvironmentDrivers {
		strict := json.NewDecoder(bytes.NewReader(driver))
		strict.DisallowUnknownFields()
		if err := strict.Decode(new(plugin.EnvironmentDriver)); err != nil {
			c.fail(index("environmentDrivers", i), "%.120s", strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return m, c.err(name)
}

// CheckFiles reports which of the files that a valid manifest names are not in its package.
func CheckFiles(pkg fs.FS, name string, m plugin.Manifest) error {
	var c checker
	worker := m.Entrypoints.Worker
	if info := c.file(pkg, "entrypoints.worker", worker); info != nil && !IsScript(worker) && info.Mode()&0o100 == 0 {
		c.fail("entrypoints.worker", "%.200q is neither JavaScript nor executable; chmod +x makes it so", worker)
	}
	if m.Entrypoints.UI != "" {
		c.file(pkg, "entrypoints.ui", path.Join(m.Entrypoints.UI, "index.js"))
	}
	if m.Database != nil {
		if info, err := fs.Stat(pkg, path.Clean(m.Database.MigrationsDir)); err != nil || !info.IsDir() {
			c.fail("database.migrationsDir", "the package has no folder %.200q", m.Database.MigrationsDir)
		}
	}
	return c.err(name)
}

func decode(name string, text []byte, into any) error {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return invalid("%s is not UTF-8; save it as that", name)
	}
	err := json.Unmarshal(text, into)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalid("%s is not JSON: line %d: %v", name, 1+bytes.Count(text[:max(0, e.Offset-1)], []byte("\n")), e)
	} else if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid("%s: it must be %s, not %.40s", strings.TrimSuffix(name+": "+e.Field, ": "), kind(e.Type), e.Value)
	} else if err != nil {
		return invalid("%s: %.200v", name, err)
	}
	return nil
}

// kind names a Go type as JSON would.
func kind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		return "an array"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	default:
		return fmt.Sprint("a ", t.Kind())
	}
}

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}
