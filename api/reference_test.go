package api_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
)

var update = flag.Bool("update", false, "rewrite the generated files")

// TestReference keeps docs/methods.md equal to what the declarations say.
func TestReference(t *testing.T) {
	var r reference
	r.WriteString("# Methods\n\n`make docs` writes this page from package `api`, whose Go documentation explains each field.\n" +
		"[api.md](api.md) says how to call a method. A field marked `?` may be left out.\n")
	for _, m := range api.Methods() {
		fmt.Fprintf(&r, "\n## %s\n\n%s\n\n- permission: %s\n- takes: `%s`\n- returns: `%s`\n",
			m.Name, m.Doc, m.Permission, r.object(m.Params), r.name(m.Result))
	}
	r.WriteString("\n# Types\n\n| type | fields |\n| --- | --- |\n")
	for i := 0; i < len(r.types); i++ { // describing one may name more
		fmt.Fprintf(&r, "| %s | `%s` |\n", r.types[i].Name(), strings.ReplaceAll(r.object(r.types[i]), "|", `\|`))
	}
	checkGenerated(t, "../docs/methods.md", r.String())
}

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || string(have) != want {
		t.Fatalf("%s is out of date; run make docs (%v)", path, err)
	}
}

type reference struct {
	strings.Builder
	types []reflect.Type // those that were named
}

func (r *reference) object(t reflect.Type) string {
	var fields []string
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		kind := r.name(f.Type)
		if options != "" {
			name += "?"
		} else if f.Type.Kind() == reflect.Pointer {
			kind += " | null"
		}
		fields = append(fields, name+": "+kind)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func (r *reference) name(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[time.Time]():
		return "time"
	case reflect.TypeFor[json.RawMessage]():
		return "JSON"
	case reflect.TypeFor[[]byte]():
		return "base64"
	case reflect.TypeFor[api.Empty]():
		return "{}"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return r.name(t.Elem())
	case reflect.Slice:
		return r.name(t.Elem()) + "[]"
	case reflect.Map:
		return "{[key]: " + r.name(t.Elem()) + "}"
	case reflect.Struct:
		if !slices.Contains(r.types, t) {
			r.types = append(r.types, t)
		}
		return t.Name()
	case reflect.Interface:
		return "JSON"
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	}
	return "number"
}
