package compat

// The surfaces that are read from the Go source.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

var (
	public  = []string{"api", "client", "wire", "plugin"}
	private = []string{"internal/web", "internal/mcp", "internal/config", "internal/board"}

	loading sync.Mutex
	loaded  []*packages.Package
)

// load returns those of the named packages that source has.
func load(t *testing.T, source string, names ...string) []*packages.Package {
	loading.Lock()
	defer loading.Unlock()
	if loaded == nil {
		var dirs []string
		for _, name := range slices.Concat(public, private) {
			if _, err := os.Stat(source + "/" + name); err == nil {
				dirs = append(dirs, "./"+name)
			}
		}
		all, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: source}, dirs...)
		if err != nil || packages.PrintErrors(all) > 0 {
			t.Fatalf("the packages do not load: %v", err)
		}
		loaded = all
	}
	return slices.DeleteFunc(slices.Clone(loaded), func(p *packages.Package) bool { return !slices.Contains(names, p.Name) })
}

func goNames(t *testing.T, source string) (all []string) {
	for _, p := range load(t, source, public...) {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					all = append(all, p.Name+"."+name+line)
				}
			}
		}
	}
	return all
}

// describe returns what follows an object's name in each of its lines.
func describe(object types.Object) []string {
	spell := func(t types.Type) string { return spell(t, object.Pkg()) }
	switch object := object.(type) {
	case *types.Const:
		return []string{" const " + spell(object.Type()) + " = " + object.Val().ExactString()}
	case *types.Var:
		return []string{" var " + spell(object.Type())}
	case *types.Func:
		return []string{" " + spell(object.Type())}
	}
	named, ok := object.Type().(*types.Named)
	if !ok {
		return []string{" = " + spell(types.Unalias(object.Type()))}
	}
	var all []string
	head := typeParameters(named.TypeParams(), object.Pkg()) + " type "
	switch under := named.Underlying().(type) {
	case *types.Interface: // one line, since a new method breaks those who implement it
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name()+strings.TrimPrefix(spell(m.Type()), "func"))
		}
		return []string{head + "interface{" + strings.Join(methods, "; ") + "}"}
	case *types.Struct:
		all = append(fields(under, object.Pkg()), head+"struct")
	default:
		all = []string{head + spell(under)}
	}
	onValue := types.NewMethodSet(named)
	for m := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if name := m.Obj().Name(); m.Obj().Exported() && onValue.Lookup(nil, name) != nil {
			all = append(all, "."+name+" method "+spell(m.Type()))
		} else if m.Obj().Exported() {
			all = append(all, "."+name+" pointer method "+spell(m.Type()))
		}
	}
	return all
}

func fields(s *types.Struct, in *types.Package) (all []string) {
	for i := range s.NumFields() {
		f, kind := s.Field(i), " field "
		if f.Embedded() {
			kind = " embedded "
		}
		if f.Exported() {
			all = append(all, strings.TrimSpace("."+f.Name()+kind+spell(f.Type(), in)+" "+s.Tag(i)))
		} else if inner, ok := f.Type().Underlying().(*types.Struct); ok && f.Embedded() {
			all = append(all, fields(inner, in)...)
		}
	}
	return all
}

// spell writes a type without the names of parameters, which are free to change.
func spell(t types.Type, in *types.Package) string {
	if f, ok := t.(*types.Signature); ok {
		list := func(tuple *types.Tuple, variadic bool) string {
			var each []string
			for v := range tuple.Variables() {
				each = append(each, spell(v.Type(), in))
			}
			if last := len(each) - 1; variadic {
				each[last] = "..." + strings.TrimPrefix(each[last], "[]")
			}
			return "(" + strings.Join(each, ", ") + ")"
		}
		return strings.TrimSuffix("func"+typeParameters(f.TypeParams(), in)+list(f.Params(), f.Variadic())+" "+list(f.Results(), false), " ()")
	}
	return types.TypeString(t, func(p *types.Package) string {
		if p == in {
			return ""
		}
		return p.Name()
	})
}

func typeParameters(list *types.TypeParamList, in *types.Package) string {
	var each []string
	for p := range list.TypeParams() {
		each = append(each, p.String()+" "+spell(p.Constraint(), in))
	}
	if each == nil {
		return ""
	}
	return "[" + strings.Join(each, ", ") + "]"
}

// text returns the value of an expression that is a constant string, or "".
func text(p *packages.Package, e ast.Expr) string {
	if v := p.TypesInfo.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v)
	}
	return ""
}

// rpcMethods lists berth's methods and the plugin protocol's, each with what it needs and
// the types of its parameters and its result. The fields of those are among the Go names.
func rpcMethods(t *testing.T, source string) (all []string) {
	method := regexp.MustCompile(`^\w*Method\[`)
	for _, p := range load(t, source, "api", "plugin") {
		for _, init := range p.TypesInfo.InitOrder {
			call, ok := init.Rhs.(*ast.CallExpr)
			if kind := spell(init.Lhs[0].Type(), p.Types); ok && method.MatchString(kind) {
				line := p.Name
				for _, arg := range call.Args {
					if word := text(p, arg); word != "" && !strings.Contains(word, " ") {
						line += " " + word
					}
				}
				all = append(all, line+" "+kind)
			}
		}
	}
	return all
}

// constants returns the values of the constants whose names match.
func constants(ps []*packages.Package, pattern string) (all []string) {
	names := regexp.MustCompile(pattern)
	for _, p := range ps {
		for _, name := range p.Types.Scope().Names() {
			if c, ok := p.Types.Scope().Lookup(name).(*types.Const); ok && names.MatchString(name) {
				all = append(all, strings.Trim(c.Val().ExactString(), `"`))
			}
		}
	}
	return all
}

func errorCodes(t *testing.T, source string) []string {
	return constants(load(t, source, "api", "wire", "plugin", "web", "mcp"), `^[Cc]ode[A-Z]`)
}

// nodes returns the syntax of a kind in a package.
func nodes[T ast.Node](p *packages.Package) (all []T) {
	for _, file := range p.Syntax {
		for n := range ast.Preorder(file) {
			if n, ok := n.(T); ok {
				all = append(all, n)
			}
		}
	}
	return all
}

// eventTypes lists api's constants, and the board's events and audited actions, which have
// none. Some of those are spelled out in its source, and the rest show when a user acts.
func eventTypes(t *testing.T, source string) []string {
	all := constants(load(t, source, "api"), `^Event[A-Z]`)
	dotted := regexp.MustCompile(`^[a-z_]+(\.[a-z_]+)+$`)
	for _, p := range load(t, source, "board") {
		for _, literal := range nodes[*ast.BasicLit](p) {
			if word := text(p, literal); dotted.MatchString(word) && !strings.HasPrefix(word, "payload.") { // that names a field
				all = append(all, word)
			}
		}
	}
	b, _ := tellStory(t)
	return append(all, lines(shell(t, b, "berth events --json | jq -r .type"))...)
}

func httpRoutes(t *testing.T, source string) (all []string) {
	wildcard := regexp.MustCompile(`\{\w+`)
	for _, p := range load(t, source, "web") {
		for _, call := range nodes[*ast.CallExpr](p) {
			method, ok := call.Fun.(*ast.SelectorExpr)
			if !ok || !strings.HasPrefix(method.Sel.Name, "Handle") || fmt.Sprint(p.TypesInfo.TypeOf(method.X)) != "*net/http.ServeMux" {
				continue
			}
			route := wildcard.ReplaceAllString(text(p, call.Args[0]), "{x")
			if guard, ok := call.Args[1].(*ast.CallExpr); ok && len(guard.Args) > 0 {
				route += " " + text(p, guard.Args[0]) // the HTTP method
			}
			all = append(all, strings.TrimSpace(route))
		}
	}
	return all
}

func configKeys(t *testing.T, source string) (all []string) {
	p := load(t, source, "config")[0].Types
	var walk func(prefix string, table types.Type)
	walk = func(prefix string, table types.Type) {
		s, ok := table.Underlying().(*types.Struct)
		for i := 0; ok && i < s.NumFields(); i++ {
			if key, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("toml"), ","); key != "" {
				before := len(all)
				if walk(prefix+key+".", s.Field(i).Type()); len(all) == before {
					all = append(all, prefix+key+" "+spell(s.Field(i).Type(), p))
				}
			}
		}
	}
	walk("", p.Scope().Lookup("Config").Type())
	return all
}
