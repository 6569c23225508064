package conform

// Reading a schema as a document, and changing it to suit the validator.

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// below returns the schemas directly under some keywords of a schema.
func below(node map[string]any, keywords ...string) (all []any) {
	for _, keyword := range keywords {
		switch value := node[keyword].(type) {
		case []any:
			all = append(all, value...)
		case map[string]any:
			switch keyword {
			case "properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas":
				all = slices.AppendSeq(all, maps.Values(value))
			default:
				all = append(all, value)
			}
		}
	}
	return all
}

// inPlace returns the schemas that apply to the same value as node.
func inPlace(node map[string]any) []any {
	return below(node, "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependencies", "dependentSchemas")
}

// walk visits a schema, and then all in it.
func walk(doc any, visit func(map[string]any)) {
	node, ok := doc.(map[string]any)
	if !ok {
		return
	}
	visit(node)
	for _, child := range append(inPlace(node), below(node,
		"properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames", "definitions", "$defs",
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains")...) {
		walk(child, visit)
	}
}

func adapt(doc any) {
	keywords := strings.Fields(`$ref $defs definitions type enum const format allOf anyOf oneOf not if then else
		multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern
		items prefixItems additionalItems unevaluatedItems contains minContains maxContains minItems maxItems uniqueItems
		properties patternProperties additionalProperties unevaluatedProperties propertyNames required
		minProperties maxProperties dependencies dependentRequired dependentSchemas`)
	walk(doc, func(node map[string]any) {
		// The validator would also read a keyword in another case, and so follow what walk does not.
		maps.DeleteFunc(node, func(keyword string, _ any) bool { return !slices.Contains(keywords, keyword) })
		if ref, _ := node["$ref"].(string); ref == "#" || strings.HasPrefix(ref, "#/") {
			node["$ref"] = "#" + base + ref[1:]
		}
		if pattern, ok := node["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil { // JavaScript has lookarounds and back references, and Go does not
				delete(node, "pattern")
			}
		}
		if node["format"] == "secret-ref" {
			clear(node)
			maps.Copy(node, map[string]any{
				"format": "secret-ref", "type": "object", "required": []any{"type", "secretId"},
				"properties": map[string]any{
					"type":     map[string]any{"const": "secret_ref"},
					"secretId": map[string]any{"type": "string", "minLength": 1},
				},
			})
		}
	})
}

// checkLoops refuses a schema that refers to itself for the same value, which would overflow the validator's stack.
func (s *schema) checkLoops() (err error) {
	open := map[string]bool{} // for each reference that was met, whether it is being followed
	var follow func(doc any)
	follow = func(doc any) {
		node, _ := doc.(map[string]any)
		for _, child := range inPlace(node) {
			follow(child)
		}
		ref, ok := node["$ref"].(string)
		if following, met := open[ref]; following {
			err = errors.New("the schema cannot be used: a $ref leads back to itself")
		} else if ok && !met {
			target := s.target(ref)
			if target == nil {
				err = errors.New("the schema cannot be used: a $ref must point into it, as #/definitions/NAME does")
			}
			open[ref] = true
			follow(target)
			open[ref] = false
		}
	}
	walk(s.doc, func(node map[string]any) { follow(node) })
	return err
}

// node returns the part of the schema that a pointer names, or nil.
func (s *schema) node(pointer string) any {
	rest, ok := strings.CutPrefix(pointer, base)
	if !ok {
		return nil
	}
	doc := s.doc
	for _, key := range strings.Split(rest, "/")[1:] {
		node, _ := doc.(map[string]any)
		list, _ := doc.([]any)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			doc = list[i]
		} else {
			doc = node[unescape(key)]
		}
	}
	return doc
}

func unescape(key string) string { return strings.NewReplacer("~1", "/", "~0", "~").Replace(key) }
