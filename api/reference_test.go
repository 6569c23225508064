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

// TestReference keeps docs/api.md equal to its introduction and what the declarations say.
func TestReference(t *testing.T) {
	introduction, err := os.ReadFile("reference.md.in")
	if err != nil {
		t.Fatal(err)
	}
	var r reference
	r.WriteString("<!-- make docs writes this page from api/reference.md.in and package api. -->\n\n")
	r.Write(introduction)

	noun := func(m api.Spec) string { return strings.Split(m.Name, ".")[0] }
	methods := api.Methods()
	slices.SortStableFunc(methods, func(a, b api.Spec) int { return strings.Compare(noun(a), noun(b)) })
	for i, m := range methods {
		if i == 0 || noun(m) != noun(methods[i-1]) {
			fmt.Fprintf(&r, "\n### %s\n\n", noun(m))
		}
		fmt.Fprintf(&r, "- **%s** (%s) `%s` → `%s`. %s\n", m.Name, m.Permission, r.object(m.Params), r.name(m.Result), m.Doc)
	}

	var types []string
	for i := 0; i < len(r.types); i++ { // describing one may name more
		types = append(types, fmt.Sprintf("- **%s** `%s`\n", r.types[i].Name(), r.object(r.types[i])))
	}
	slices.Sort(types)
	checkGenerated(t, "../docs/api.md", r.String()+"\n## Types\n\n"+strings.Join(types, ""))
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
	return "{" + strings.Join(r.fields(t), ", ") + "}"
}

func (r *reference) fields(t reflect.Type) (fields []string) {
	for f := range t.Fields() {
		switch {
		case !f.Anonymous:
			fields = append(fields, r.field(f))
		case f.IsExported() && f.Type.NumField() > 1:
			fields = append(fields, "..."+r.name(f.Type))
		default:
			fields = append(fields, r.fields(f.Type)...)
		}
	}
	return fields
}

func (r *reference) field(f reflect.StructField) string {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	kind := r.name(f.Type)
	if options != "" {
		name += "?"
	} else if f.Type.Kind() == reflect.Pointer {
		kind += " | null"
	}
	if kind == "string" {
		return name
	}
	return name + ": " + kind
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
