package conform

// The validator cannot be interrupted, and a few references can make its work
// exponential. So that work is counted first, as if no branch were cut short.

import (
	"net/url"
	"strings"
)

const (
	maxEffort  = 20_000_000
	stepEffort = 40 // to apply one schema, where reading one value counts as 1
)

// An effort is what is left for a check.
type effort struct {
	*schema
	left int
}

func (s *schema) affords(value any) bool {
	e := effort{s, maxEffort}
	e.apply(s.doc, value)
	return e.left >= 0
}

// target returns the part of the schema that a $ref names, or nil.
func (s *schema) target(ref string) any {
	pointer, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	return s.node(pointer)
}

// read counts a pass over a value, such as an error's text or a comparison makes.
func (e *effort) read(value any) {
	if e.left--; e.left < 0 {
		return
	}
	switch value := value.(type) {
	case string:
		e.left -= len(value) / 64
	case []any:
		for _, item := range value {
			e.read(item)
		}
	case map[string]any:
		for key, item := range value {
			e.left -= len(key) / 64
			e.read(item)
		}
	}
}

func (e *effort) apply(doc, value any) {
	if doc == nil || e.left < 0 {
		return
	}
	node, _ := doc.(map[string]any)
	e.left -= stepEffort
	for _, read := range []any{value, node["enum"], node["const"], node["required"]} {
		e.read(read)
	}
	e.applyAll(inPlace(node), value)
	if ref, ok := node["$ref"].(string); ok {
		e.apply(e.target(ref), value)
	}
	switch value := value.(type) {
	case []any:
		each := below(node, "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains")
		for _, item := range value {
			e.applyAll(each, item)
		}
	case map[string]any:
		declared, _ := node["properties"].(map[string]any)
		each := below(node, "patternProperties", "additionalProperties", "unevaluatedProperties")
		e.left -= len(declared)
		for key, item := range value {
			e.apply(declared[key], item)
			e.apply(node["propertyNames"], key)
			e.applyAll(each, item)
		}
	}
}

func (e *effort) applyAll(docs []any, value any) {
	for i := 0; i < len(docs) && e.left >= 0; i++ {
		e.apply(docs[i], value)
	}
}
