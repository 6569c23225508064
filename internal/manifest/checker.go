package manifest

// The checks that a manifest's rules are written in.

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/conform"
	"github.com/berth/berth/internal/cron"
)

const maxFaults = 5 // that one error lists

// A checker collects what is wrong with a manifest.
type checker struct {
	asked  []string // its capabilities
	faults []string
	seen   map[[2]string]string // a kind of key and a key, to the field that first had it
}

func (c *checker) fail(field, format string, args ...any) {
	c.faults = append(c.faults, field+": "+fmt.Sprintf(format, args...))
}

func (c *checker) err(file string) error {
	if len(c.faults) == 0 {
		return nil
	} else if more := len(c.faults) - maxFaults; more > 0 {
		c.faults = append(c.faults[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	return invalid("%s: %s", file, strings.Join(c.faults, "; "))
}

// A form is what a string must look like.
type form struct {
	pattern func() *regexp.Regexp
	advice  string
}

// newForm compiles on first use, since every berth process runs this package's initialisers.
func newForm(pattern, advice string) form {
	return form{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }), advice}
}

var (
	idForm       = newForm(`[a-z0-9][a-z0-9._-]{0,199}`, "up to 200 of a-z, 0-9 and ._-, with a letter or digit first")
	keyForm      = newForm(`[a-z0-9][a-z0-9._:-]{0,99}`, "up to 100 of a-z, 0-9 and ._:-, with a letter or digit first")
	versionForm  = newForm(`\d+\.\d+\.\d+(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?`, "a version like 1.2.0 or 1.2.0-beta.1")
	slugForm     = newForm(`[a-z0-9][a-z0-9_]{0,39}`, "up to 40 of a-z, 0-9 and _, with a letter or digit first")
	routeForm    = newForm(`/[a-zA-Z0-9:_./-]*`, "a path like /notes/:id")
	segmentForm  = newForm(`[a-z0-9][a-z0-9-]*`, "one path segment of a-z, 0-9 and -")
	providerForm = newForm(`[a-z][a-z0-9_.-]{0,79}`, "up to 80 of a-z, 0-9 and _.-, with a letter first")
	typeForm     = newForm(`[a-z][a-z0-9_]{0,79}`, "up to 80 of a-z, 0-9 and _, with a letter first")
	variableForm = newForm(`[A-Za-z]\w*`, "letters, digits and _, with a letter first")
	bindingForm  = newForm(`[A-Za-z_][\w-]{0,99}`, "a top-level config key")
)

func (c *checker) match(field, value string, f form) bool {
	ok := f.pattern().MatchString(value)
	if value == "" {
		c.fail(field, "it is required")
	} else if !ok {
		c.fail(field, "%.80q must be %s", value, f.advice)
	}
	return ok
}

// text checks a required string.
func (c *checker) text(field, value string, limit int) {
	if strings.TrimSpace(value) == "" {
		c.fail(field, "it is required")
	}
	c.atMost(field, value, limit)
}

func (c *checker) atMost(field, value string, limit int) {
	if n := utf8.RuneCountInString(value); n > limit {
		c.fail(field, "it has %d characters, and the limit is %d", n, limit)
	}
}

// oneOf checks a required value against choices, which spaces separate.
func (c *checker) oneOf(field, value, choices string) {
	if all := strings.Fields(choices); !slices.Contains(all, value) {
		c.fail(field, "%.80q must be one of %s", value, strings.Join(all, ", "))
	}
}

// maybe is oneOf for an optional value.
func (c *checker) maybe(field, value, choices string) {
	if value != "" {
		c.oneOf(field, value, choices)
	}
}

func (c *checker) within(field string, value, least, most int) {
	if value < least || value > most {
		c.fail(field, "%d must be from %d to %d", value, least, most)
	}
}

// unique checks that no earlier field of the same kind had the key.
func (c *checker) unique(field, kind, key string) {
	if first, ok := c.seen[[2]string{kind, key}]; ok {
		c.fail(field, "%.80q is a duplicate of %s", key, first)
		return
	} else if c.seen == nil {
		c.seen = map[[2]string]string{}
	}
	c.seen[[2]string{kind, key}] = field
}

func (c *checker) demand(field string, capabilities ...string) {
	for _, capability := range capabilities {
		if !slices.Contains(c.asked, capability) {
			c.fail(field, "it needs %s in capabilities", capability)
		}
	}
}

// inside checks a path that must stay in the folder that it starts from.
func (c *checker) inside(field, name string) {
	if name == "" {
		c.fail(field, "it is required")
	} else if !filepath.IsLocal(name) || strings.ContainsAny(name, "\\\x00") || slices.Contains(strings.Split(name, "/"), "..") {
		c.fail(field, "%.200q must be a relative path, with no .. and no backslash", name)
	}
}

// file returns a regular file of the package, or nil.
func (c *checker) file(pkg fs.FS, field, name string) fs.FileInfo {
	info, err := fs.Stat(pkg, path.Clean(name))
	if err != nil || !info.Mode().IsRegular() {
		c.fail(field, "the package has no file %.200q; is it built?", name)
		return nil
	}
	return info
}

func (c *checker) schema(field string, text json.RawMessage) {
	if len(text) == 0 || text[0] != '{' {
		c.fail(field, `it must be a JSON Schema, such as {"type": "object"}`)
	} else if err := conform.Valid(text); err != nil {
		c.fail(field, "%v", err)
	}
}

func (c *checker) cron(field, schedule, zone string) {
	if _, err := cron.Parse(schedule, zone); err != nil {
		c.fail(field, "%.300v", err)
	}
}

func index(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }

// each checks a list's items, and that the manifest asks for what any item demands.
func each[T any](c *checker, field string, list []T, check func(at string, item T), demands ...string) {
	if len(list) > api.MaxPluginDeclarations {
		c.fail(field, "it has %d items, and the limit is %d", len(list), api.MaxPluginDeclarations)
		return
	} else if len(list) > 0 {
		c.demand(field, demands...)
	}
	for i, item := range list {
		check(index(field, i), item)
	}
}
