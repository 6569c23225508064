package board

// The {{variables}} in a routine's title and description.

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// placeholder also takes \_ for _, as editors of Markdown write it.
var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*[A-Za-z](\\_|\w)*\s*\}\}`) })

func nameIn(placeholder string) string {
	return strings.ReplaceAll(strings.TrimSpace(strings.Trim(placeholder, "{}")), `\`, "")
}

func builtIn(at time.Time) map[string]string {
	return map[string]string{"date": at.Format(time.DateOnly), "timestamp": at.Format("January 2, 2006 at 3:04 PM MST")}
}

// fill puts values in a template. It does not look into them, and stops once the text is too long to store.
func fill(template string, values map[string]string, at time.Time) string {
	own, size := builtIn(at), 0
	return placeholder().ReplaceAllStringFunc(template, func(match string) string {
		if size > api.MaxBoardText {
			return ""
		}
		value := cmp.Or(own[nameIn(match)], values[nameIn(match)])
		size += len(value)
		return value
	})
}

func checkVariables(_ *scope, variables []api.RoutineVariable) (any, error) {
	if n := len(encode(variables)); n > api.MaxBoardObject {
		return nil, wire.Errorf(wire.CodeLimit, "it has %d bytes; the limit is %d", n, api.MaxBoardObject)
	}
	for i, v := range variables {
		_, err := oneOf("text", "textarea", "number", "boolean", "select", "date")(nil, encode(cmp.Or(v.Type, "text")))
		switch form := "{{" + v.Name + "}}"; {
		case placeholder().FindString(form) != form || nameIn(form) != v.Name:
			return nil, invalid("a name is a letter and then letters, digits or underscores, not %.80q", v.Name)
		case err != nil:
			err = about("type", err)
		case slices.ContainsFunc(variables[:i], func(other api.RoutineVariable) bool { return other.Name == v.Name }):
			err = invalid("it is there twice")
		case (v.Type == "select") != (len(v.Options) > 0):
			err = invalid("it has options if, and only if, its type is select")
		default:
			_, err = valueOf(v, v.DefaultValue)
		}
		if err != nil {
			return nil, about(v.Name, err)
		}
	}
	return variables, nil
}

// variablesOf returns those that a routine's texts use, to just past the limit. One that it does not declare is required text.
func variablesOf(r *api.Routine) []api.RoutineVariable {
	used, own := []api.RoutineVariable{}, builtIn(time.Time{})
	for _, match := range placeholder().FindAllString(r.Title+"\x00"+orEmpty(r.Description), -1) {
		v := api.RoutineVariable{Name: nameIn(match)}
		same := func(other api.RoutineVariable) bool { return other.Name == v.Name }
		if own[v.Name] != "" || len(used) > api.MaxBoardList || slices.ContainsFunc(used, same) {
			continue
		} else if i := slices.IndexFunc(r.Variables, same); i >= 0 {
			v = r.Variables[i]
		}
		v.Type, v.Required = cmp.Or(v.Type, "text"), cmp.Or(v.Required, new(true))
		used = append(used, v)
	}
	return used
}

// valueOf returns a value as text, or "" for none. A number or a boolean may be given as text too.
func valueOf(v api.RoutineVariable, given any) (text string, _ error) {
	switch given := given.(type) {
	case nil:
	case string:
		text = given
	case bool, float64:
		text = string(encode(given))
	default:
		return "", invalid("it must be a string, a number or a boolean")
	}
	n, notNumber := strconv.ParseFloat(text, 64)
	_, notDate := time.Parse(time.DateOnly, text)
	switch {
	case strings.TrimSpace(text) == "":
		return "", nil
	case v.Type == "number" && (notNumber != nil || math.IsNaN(n) || math.IsInf(n, 0)):
		return "", invalid("it must be a number, not %.80q", text)
	case v.Type == "boolean" && text != "true" && text != "false":
		return "", invalid("it must be true or false, not %.80q", text)
	case v.Type == "date" && notDate != nil:
		return "", invalid("it must be a date like 2026-12-31, not %.80q", text)
	case v.Type == "select" && !slices.Contains(v.Options, text):
		return "", invalid("it is one of %.500s, not %.80q", strings.Join(v.Options, ", "), text)
	}
	return text, checkText(text)
}

// valuesOf returns each variable's value: the one given, or else its default.
func valuesOf(r *api.Routine, given map[string]any) (map[string]string, error) {
	values := map[string]string{}
	for _, v := range r.Variables {
		value, isGiven := given[v.Name]
		if !isGiven {
			value = v.DefaultValue
		}
		text, err := valueOf(v, value)
		if err == nil && text == "" && *v.Required {
			err = invalid("it has no value")
		}
		if err != nil {
			return nil, about("variables: "+v.Name, err)
		}
		values[v.Name] = text
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := values[name]; !known {
			return nil, invalid("variables: the routine has no {{%.80s}}", name)
		}
	}
	return values, nil
}
