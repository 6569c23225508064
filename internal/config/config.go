// Package config reads config.toml. It takes the file as editors save it, and
// names the line of anything that it does not understand.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/keys"
	"github.com/berth/berth/internal/tty"
	"github.com/berth/berth/wire"
)

// Config is the file's content, with defaults for what it leaves out.
type Config struct {
	Session struct {
		LogLimit  Size     `toml:"log_limit"`
		StopGrace Duration `toml:"stop_grace"`
	} `toml:"session"`
	Attach struct {
		DetachKey Key `toml:"detach_key"`
	} `toml:"attach"`
	Sandbox   Sandbox   `toml:"sandbox"`
	Attention Attention `toml:"attention"`
	OTLP      OTLP      `toml:"otlp"`
	Database  Database  `toml:"database"`
	Retention Retention `toml:"retention"`
	// Env is added to the environment of every session outside a sandbox.
	Env map[string]string `toml:"env"`
}

// Load reads the file at path. A missing file gives the defaults.
func Load(path string) (Config, error) {
	var c Config
	c.Session.LogLimit.Bytes = 64 << 20
	c.Session.StopGrace.Duration = 5 * time.Second
	c.Attention.Timeout.Duration = 30 * time.Second
	c.Database.Timeout.Duration = 20 * time.Second
	c.Sandbox.Processes = 8192
	c.Attach.DetachKey.Key, _ = keys.Parse(`C-\`)

	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return c, nil
	} else if err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%v", err)
	}
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s is UTF-16; save it as UTF-8", path)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&c); err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s%s", path, describe(err))
	}
	if err := api.CheckEnv(c.Env); err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s: [env]: %v", path, err)
	}
	if err := c.OTLP.check(); err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s: [otlp]: %v", path, err)
	}
	if err := c.Attention.check(); err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s: [attention]: %v", path, err)
	}
	if err := c.Database.check(); err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s: [database]: %v", path, err)
	}
	if err := c.Retention.check(); err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s: [retention]: %v", path, err)
	}
	if err := c.Sandbox.Under(api.SandboxOptions{}, "/").Validate(); err != nil {
		return c, wire.Errorf(api.CodeInvalidConfig, "%s: [sandbox]: %v", path, err)
	}
	return c, nil
}

// valueForms says how TOML writes each of Go's types.
var valueForms = map[string]string{
	"int": "a whole number, without quotes", "bool": "true or false, without quotes", "string": "text in quotes", "[]string": `a list, like ["a", "b"]`,
}

func describe(err error) string {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Sprintf(", line %d: unknown key %q; correct or remove it", line, strings.Join(first.Key(), "."))
	}
	text := strings.TrimPrefix(err.Error(), "toml: ")
	if _, want, mistyped := strings.Cut(text, " of type "); mistyped && strings.HasPrefix(text, "cannot decode") {
		text = "the value must be " + cmp.Or(valueForms[want], "of another type")
	} else if strings.Contains(text, "U+00C2") { // the first byte of one
		text += "; replace any no-break space with a plain one"
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Sprintf(", line %d: %s", line, text)
	}
	return ": " + text
}

// badValue is an error that knows its line, which the decoder adds only for strings.
func badValue(text []byte, want string) error {
	return unstable.NewParserError(text, "%q is not %s", text, want)
}

// A Size is a number of bytes, written like 64MiB or 2GB.
type Size struct{ Bytes int64 }

const minSize, maxSize = 64 << 10, 1 << 40

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	units := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	}
	lower := strings.ToLower(strings.TrimSpace(string(text)))
	number := strings.TrimRight(lower, "kmgib")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	n *= units[lower[len(number):]]
	if inRange := n >= minSize && n <= maxSize; err != nil || !inRange {
		return badValue(text, `a size from 64KiB to 1024GiB, such as "64MiB"`)
	}
	s.Bytes = int64(n)
	return nil
}

// A Duration is written like 500ms, 30s or, in whole days, 90d.
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(strings.TrimSpace(string(text)))
	if number, ok := strings.CutSuffix(strings.TrimSpace(string(text)), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d.Duration = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d.Duration < 0 {
		return badValue(text, `a duration such as "500ms", "30s" or "90d"`)
	}
	return nil
}

// A Key is a detach key, named as for berth keys.
type Key struct{ keys.Key }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Key) UnmarshalText(text []byte) (err error) {
	if k.Key, err = keys.Parse(string(text)); err != nil {
		return err
	}
	return tty.CheckDetach(k.Key)
}
