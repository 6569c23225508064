package plugin_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"testing"

	"github.com/berth/berth/plugin"
)

type rawJSON = json.RawMessage

func TestTables(t *testing.T) {
	capabilities := plugin.Capabilities()
	equal(t, len(slices.Compact(plugin.Capabilities())), 79)
	equal(t, len(slices.Compact(slices.Sorted(slices.Values(plugin.WorkerMethods())))), 39)
	seen := map[string]bool{}
	for _, m := range plugin.HostMethods() {
		if seen[m.Name] || m.Capability != "" && !slices.Contains(capabilities, m.Capability) {
			t.Errorf("%v is declared twice, or has an unknown capability", m)
		}
		seen[m.Name] = true
	}
	equal(t, seen[plugin.StateGet.Name], true)
}

func TestNullEmptyAndAbsent(t *testing.T) {
	equal(t, encoded(plugin.FolderListing{}), `{"folderKey":"","relativePath":null,"entries":[],"truncated":false}`)
	equal(t, encoded(plugin.ConfigChangedParams{}), `{"config":{}}`)
	equal(t, encoded(plugin.StateSetParams{}), `{"scopeKind":"","stateKey":"","value":null}`)
	const both = `{"many":["a","b"],"one":"a"}`
	var v plugin.Values
	equal(t, json.Unmarshal([]byte(both), &v), nil)
	equal(t, encoded(v), both)
}

func TestBytes(t *testing.T) {
	var b plugin.Bytes
	for _, bad := range []string{`null`, `""`, `1`, `[1]`, `"QQ"`, `"QR=="`, `"QQ==\n"`, `"-_-_"`, `"QQ==QQ=="`} {
		if json.Unmarshal([]byte(bad), &b) == nil {
			t.Errorf("accepted %s", bad)
		}
	}
	equal(t, json.Unmarshal([]byte(`"\/\u002b8="`), &b), nil)
	equal(t, string(b), "\xff\xef")
	equal(t, errOf(json.Marshal(plugin.Bytes{})) != nil, true)
}

// A string is accepted exactly if it is what an encoder makes of some bytes.
func FuzzBytes(f *testing.F) {
	for _, seed := range []string{"", "QQ==", "QR==", "QUJD\r\n\r\n", "/+8=", "\x00\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want, _ := base64.StdEncoding.DecodeString(s)
		canonical := s != "" && base64.StdEncoding.EncodeToString(want) == s
		var got plugin.Bytes
		if err := json.Unmarshal(plugin.JSON(s), &got); (err == nil) != canonical || canonical && !bytes.Equal(got, want) {
			t.Fatalf("%q gave %q, %v", s, got, err)
		}
		if s != "" {
			equal(t, json.Unmarshal(plugin.JSON(plugin.Bytes(s)), &got), nil)
			equal(t, string(got), s)
		}
	})
}
