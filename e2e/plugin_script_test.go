package e2e

// The scripts in testdata/host, in which a probe calls the host. A line is
//
//	METHOD PARAMS => PATTERN    the result must fit the pattern
//	METHOD PARAMS !! TEXT       the error must have the text
//
// where @METHOD is one of berth's own, called by the owner, and %KEY is an action of the probe.
// A line that starts with & shows the effect of the one before, and is repeated until it holds.
// A pattern gives some of an object's fields, and all of a list's entries, or after "..." some, in
// order. "=name" in it keeps a value, which $name then stands for.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

type hostScript struct {
	*plugintest.Probe
	t    *testing.T
	vars map[string]string
	// checked has the host's methods whose effect a line has shown. That of a reader is its result.
	checked map[string]bool
}

func newHostScript(c *crew, dir string) *hostScript {
	p := plugintest.InstallDir(c.t, c.Berth, dir, false)
	repo, err := filepath.EvalSymlinks(c.repo)
	if err != nil {
		c.t.Fatal(err)
	}
	return &hostScript{p, c.t, map[string]string{"company": p.CompanyID(), "repo": repo, "huge": strings.Repeat("x", 600<<10)}, map[string]bool{}}
}

func (s *hostScript) play(name string) {
	text, err := os.ReadFile("testdata/host/" + name + ".txt")
	if err != nil {
		s.t.Fatal(err)
	}
	form := regexp.MustCompile(`^(& )?(\S+) (\{.*\}) (=>|!!) (.+)$`)
	reader := regexp.MustCompile(`\.(get|list|read|status|summary|search|preview|explain|assert|query|namespace|resolve|declarations|fetch)\w*$`)
	variable, previous := regexp.MustCompile(`\$[a-zA-Z]+`), ""
	for n, line := range strings.Split(string(text), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		part := form.FindStringSubmatch(line)
		if part == nil {
			s.t.Fatalf("%s.txt:%d: malformed", name, n+1)
		}
		for i := range part {
			part[i] = variable.ReplaceAllStringFunc(part[i], func(v string) string { return s.vars[v[1:]] })
		}
		effect, method, refused, want := part[1] != "", part[2], part[4] == "!!", part[5]
		params, failure := s.decode(part[3]).(map[string]any), ""
		holds := func() bool {
			got, err := s.call(method, params)
			failure = fmt.Sprintf("%s.txt:%d: %s gave %.3000s, %v; want %s", name, n+1, method, got, err, want)
			if method[0] != '@' && strings.Contains(fmt.Sprint(got, err), "PRIVATE") {
				s.t.Fatalf("%s.txt:%d: the plugin sees how an agent is launched: %s", name, n+1, got)
			} else if refused {
				return err != nil && strings.Contains(err.Error(), want)
			}
			return err == nil && s.fits(s.decode(got), s.decode(want))
		}
		if effect {
			s.await(holds, &failure)
			s.checked[previous] = true
		} else if !holds() {
			s.t.Error(failure)
		}
		if previous = ""; !refused {
			previous = method
			s.checked[method] = s.checked[method] || reader.MatchString(method) && want != "null"
		}
	}
}

func (s *hostScript) await(holds func() bool, failure *string) {
	held := false
	defer func() {
		if !held {
			s.t.Log(*failure)
		}
	}()
	berthtest.Eventually(s.t, "a call's effect", holds)
	held = true
}

func (s *hostScript) decode(text string) (v any) {
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		s.t.Fatalf("%.200s: %v", text, err)
	}
	return v
}

func (s *hostScript) call(method string, params plugintest.Params) (string, error) {
	switch method[0] {
	case '%':
		return s.TryAction(method[1:], params)
	case '@':
		result, err := plugintest.Try(s.Probe, api.Method[plugintest.Params, any]{Spec: api.Spec{Name: method[1:], Params: reflect.TypeOf(params)}}, params)
		return string(plugin.JSON(result)), err
	}
	return s.TryHost(method, params)
}

func (s *hostScript) fits(got, pattern any) bool {
	switch pattern := pattern.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for name, want := range pattern {
			value, has := fields[name]
			ok = ok && has && s.fits(value, want)
		}
		return ok
	case []any:
		entries, ok := got.([]any)
		if len(pattern) == 0 || pattern[0] != "..." {
			return ok && slices.EqualFunc(entries, pattern, s.fits)
		}
		pattern = pattern[1:]
		for _, entry := range entries {
			if len(pattern) > 0 && s.fits(entry, pattern[0]) {
				pattern = pattern[1:]
			}
		}
		return len(pattern) == 0
	case string:
		if name, keeps := strings.CutPrefix(pattern, "="); keeps {
			text, _ := got.(string)
			s.vars[name] = strings.Trim(string(plugin.JSON(text)), `"`)
			return text != ""
		}
	}
	return got == pattern
}
