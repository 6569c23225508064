package proxy

import (
	"slices"
	"strings"
	"testing"
)

func rules(t testing.TB, texts ...string) Rules {
	t.Helper()
	parsed, err := ParseRules(texts)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

var spellings = map[string]string{
	"Example.COM.":          "example.com",
	"example.com.:0443":     "example.com:443",
	"*.Example.com:80":      "*.example.com:80",
	"_srv.a-b.example":      "_srv.a-b.example",
	"1password.com":         "1password.com",
	"localhost":             "localhost",
	"10.0.0.5.":             "10.0.0.5",
	"[0:0::1]":              "::1",
	"2001:DB8::1":           "2001:db8::1",
	"[2001:db8::1]:443":     "[2001:db8::1]:443",
	"[::ffff:127.0.0.1]:80": "127.0.0.1:80",
}

var mistakes = map[string]string{
	"":                                 "give one host",
	"a..b":                             "give one host",
	"a b":                              "give one host",
	"a.com,b.com":                      "give one host",
	"-a.com":                           "give one host",
	"a.com\x00.b.com":                  "give one host",
	"user@example.com":                 "give one host",
	strings.Repeat("a", 64) + ".com":   "give one host",
	strings.Repeat("abc.", 64) + "com": "give one host",
	"https://u:pw@Example.com/x?y":     `"https://Example.com": a rule is a host, not a URL: use example.com`,
	"http://[::1]:80/":                 "use '[::1]:80'",
	"example.com/path":                 "no path",
	"10.0.0.0/8":                       "no range",
	"*":                                "*.example.com",
	"*example.com":                     "*.example.com",
	"a.*.com":                          "*.example.com",
	"example.com:":                     "a port is",
	"example.com:0":                    "a port is",
	"example.com:65536":                "a port is",
	"example.com:+80":                  "a port is",
	"bücher.example":                   "xn--",
	"\u212aelvin.example":              "xn--", // whose lower case is ASCII
	"2130706433":                       "four decimal",
	"127.1":                            "four decimal",
	"0177.0.0.1":                       "four decimal",
	"0X7F000001":                       "four decimal",
	"*.0.0.1":                          "four decimal",
	"fe80::1%eth0":                     "no zone",
	"[example.com]:80":                 "IPv6",
	"0.0.0.0":                          "not the address of one host",
	"[::]:80":                          "not the address of one host",
	"127.0.0.1:18118":                  "proxy",
}

func TestNormalize(t *testing.T) {
	for text, want := range spellings {
		if got, err := Normalize(text); got != want || err != nil {
			t.Errorf("%q is %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range mistakes {
		if got, err := Normalize(text); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is %q, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct{ rule, yes, no string }{
		{"example.com", "example.com:22 EXAMPLE.com.:443", "a.example.com:80 example.com.evil.test:80 *.example.com"},
		{"example.com:443", "example.com:443", "example.com:80 example.com"},
		{"*.example.com", "a.example.com:1 a.b.example.com *.a.example.com *.example.com:80", "example.com:80 badexample.com:80 *.com 10.0.0.1"},
		{"10.0.0.1", "10.0.0.1:80 [::ffff:10.0.0.1]:80", "10.0.0.10:80 example.com"},
	} {
		for want, others := range map[bool]string{true: c.yes, false: c.no} {
			for _, other := range rules(t, strings.Fields(others)...) {
				if rules(t, c.rule).Covers(other) != want {
					t.Errorf("%s covers %s: want %v", c.rule, other, want)
				}
			}
		}
	}
}

func TestWithout(t *testing.T) {
	for _, c := range []struct{ have, deny, left, blocker string }{
		{"a.com a.com:80 b.com", "a.com", "b.com", ""},
		{"a.com:80 a.com:443", "a.com:80", "a.com:443", ""},
		{"x.a.com *.y.a.com:1 a.com", "*.a.com", "a.com", ""},
		{"*.a.com x.a.com", "x.a.com *.a.com", "", ""},
		{"*.a.com x.a.com", "x.a.com", "", "*.a.com"},
		{"a.com", "a.com:80", "", "a.com"},
		{"*.a.com:443", "x.a.com", "", "*.a.com:443"},
		{"x.a.com", "*.a.com:443", "", "x.a.com"},
	} {
		left, err := rules(t, strings.Fields(c.have)...).Without(rules(t, strings.Fields(c.deny)...))
		if !slices.Equal(left.Strings(), strings.Fields(c.left)) || (err == nil) != (c.blocker == "") ||
			err != nil && !strings.Contains(err.Error(), "the rule "+c.blocker+" would") {
			t.Errorf("%+v: got %v, %v", c, left, err)
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, seeds := range []map[string]string{spellings, mistakes} {
		for text := range seeds {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ParseRule(text)
		if err != nil {
			return
		}
		if again, err := ParseRule(r.String()); again != r || err != nil || !r.Covers(r) {
			t.Fatalf("%q is %s, and then %s, %v", text, r, again, err)
		}
		if strings.Trim(r.String(), "abcdefghijklmnopqrstuvwxyz0123456789-_.:*[]") != "" {
			t.Fatalf("%q is %q, which is not safe to show", text, r)
		}
	})
}
