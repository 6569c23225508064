package api_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
)

// TestReferenceTypeScript keeps the JavaScript SDK's types equal to what the declarations say.
func TestReferenceTypeScript(t *testing.T) {
	ts := readSource(t)
	var names, table []string
	ts.WriteString("// `make docs` writes this file from package api. Do not edit it.\n\n" +
		"/** Each method as a function. O is the type of a call's options. */\nexport interface Methods<O = never> {\n")
	for _, m := range api.Methods() {
		names = append(names, m.Name)
		traits := fmt.Sprintf("permission: '%s', changes: %t", m.Permission, m.Changes())
		if _, ok := m.Params.FieldByName("Stream"); ok {
			traits += ", streamsOnRequest: true"
		}
		table = append(table, fmt.Sprintf("  '%s': { %s },\n", m.Name, traits))
	}
	for _, family := range families(names) {
		fmt.Fprintf(ts, "  %s: {\n", property(family))
		for _, m := range api.Methods() {
			if name, ok := strings.CutPrefix(m.Name, family+"."); ok {
				ts.comment("    ", m.Doc)
				fmt.Fprintf(ts, "    %s(params: %s, options?: O): Promise<%s>;\n", property(name), ts.name(m.Params), ts.name(m.Result))
			}
		}
		ts.WriteString("  };\n")
	}
	ts.WriteString("}\n\n/** What each method takes and returns. */\nexport interface Signatures {\n")
	for _, m := range api.Methods() {
		fmt.Fprintf(ts, "  '%s': { params: %s; result: %s };\n", m.Name, ts.name(m.Params), ts.name(m.Result))
	}
	ts.WriteString("}\n\nexport type MethodName = keyof Signatures;\n" +
		"export type Params<M extends MethodName> = Signatures[M]['params'];\n" +
		"export type Result<M extends MethodName> = Signatures[M]['result'];\n\n" +
		"/** Every method. One that changes something takes an operation id. */\n" +
		"export const methods: Readonly<Record<MethodName, { permission: string; changes: boolean; streamsOnRequest?: true }>> = {\n" +
		strings.Join(table, "") + "};\n")

	// No method names these: the data of events, a stream's meta and an error's details.
	for _, v := range []any{
		api.ProcessEvent{}, api.MailEvent{}, api.ActivityChange{}, api.Size{}, api.ExecStream{}, api.Conflicts{},
		api.PluginEvent{}, api.CompanyEvent{}, api.PluginEmission{}, api.PluginUndelivered{},
	} {
		ts.name(reflect.TypeOf(v))
	}
	for i := 0; i < len(ts.types); i++ { // declaring one may name more
		ts.declare(ts.types[i])
	}
	checkGenerated(t, "../web/sdk/src/api.ts", ts.String())
}

// families returns what comes before the dot in names, each once.
func families(names []string) (all []string) {
	for _, name := range names {
		if family, _, _ := strings.Cut(name, "."); !slices.Contains(all, family) {
			all = append(all, family)
		}
	}
	return all
}

func property(name string) string {
	if strings.ContainsAny(name, ".-") {
		return "'" + name + "'"
	}
	return name
}

type typescript struct {
	strings.Builder
	docs   map[string]string   // by "Type" and "Type.Field"
	values map[string][]string // the constants of each string type
	types  []reflect.Type      // those that were named
}

// readSource collects what reflection cannot see: comments and constants.
func readSource(t *testing.T) *typescript {
	ts := &typescript{docs: map[string]string{}, values: map[string][]string{}}
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && file.Name.Name == "api" {
				ts.read(decl)
			}
		}
	}
	return ts
}

func (ts *typescript) read(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			ts.docs[spec.Name.Name] = decl.Doc.Text() + spec.Doc.Text()
			if object, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range object.Fields.List {
					for _, name := range field.Names {
						ts.docs[spec.Name.Name+"."+name.Name] = field.Doc.Text() + field.Comment.Text()
					}
				}
			}
		case *ast.ValueSpec:
			if kind, ok := spec.Type.(*ast.Ident); ok && decl.Tok == token.CONST {
				if value, ok := spec.Values[0].(*ast.BasicLit); ok {
					ts.values[kind.Name] = append(ts.values[kind.Name], strings.ReplaceAll(value.Value, `"`, "'"))
				}
			}
		}
	}
}

func (ts *typescript) comment(indent, text string) {
	if text = strings.Join(strings.Fields(text), " "); text != "" {
		fmt.Fprintf(ts, "%s/** %s */\n", indent, strings.ReplaceAll(text, "*/", `*\/`))
	}
}

func (ts *typescript) declare(t reflect.Type) {
	ts.WriteString("\n")
	ts.comment("", ts.docs[t.Name()])
	switch {
	case t.Kind() == reflect.String:
		fmt.Fprintf(ts, "export type %s = %s;\n", t.Name(), strings.Join(ts.values[t.Name()], " | "))
		return
	case t.NumField() == 0:
		fmt.Fprintf(ts, "export type %s = Record<string, never>;\n", t.Name())
		return
	}
	fmt.Fprintf(ts, "export interface %s {\n", t.Name())
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous || !f.IsExported() || name == "-" {
			continue
		}
		owner, kind := t, ts.name(f.Type)
		if len(f.Index) > 1 {
			owner = t.FieldByIndex(f.Index[:len(f.Index)-1]).Type
		}
		if name = property(name); options != "" {
			name += "?"
		} else if f.Type.Kind() == reflect.Pointer {
			kind += " | null"
		}
		doc := ts.docs[owner.Name()+"."+f.Name]
		if f.Type == reflect.TypeFor[[]byte]() {
			doc += "(base64)"
		}
		ts.comment("  ", doc)
		fmt.Fprintf(ts, "  %s: %s;\n", name, kind)
	}
	ts.WriteString("}\n")
}

func (ts *typescript) name(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[time.Time](), reflect.TypeFor[[]byte]():
		return "string"
	case reflect.TypeFor[json.RawMessage]():
		return "unknown"
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return ts.name(t.Elem())
	case kind == reflect.Slice:
		return ts.name(t.Elem()) + "[]"
	case kind == reflect.Map:
		return "Record<string, " + ts.name(t.Elem()) + ">"
	case kind == reflect.Struct, kind == reflect.String && ts.values[t.Name()] != nil:
		if !slices.Contains(ts.types, t) {
			ts.types = append(ts.types, t)
		}
		return t.Name()
	case kind == reflect.String:
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Interface:
		return "unknown"
	}
	return "number"
}
