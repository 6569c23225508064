package plugindb

// Between JSON and PostgreSQL's text, as Paperclip's client (postgres.js under Drizzle) has it.

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxParams = 65535 // the protocol's

// The ids of PostgreSQL's types.
const (
	typeBool, typeBytea, typeInt2, typeInt4, typeText, typeOID = 16, 17, 21, 23, 25, 26
	typeJSON, typeFloat4, typeFloat8, typeJSONB                = 114, 700, 701, 3802
)

// elementType returns the type that an array's elements are read as, or 0 for what is not an array.
func elementType(array uint32) uint32 {
	switch array {
	case 1000:
		return typeBool
	case 1001:
		return typeBytea
	case 1005, 1007, 1021, 1022, 1028:
		return typeFloat8
	case 199, 3807:
		return typeJSON
	case 1003, 1009, 1014, 1015, 1016, 1041, 1115, 1182, 1183, 1185, 1187, 1231, 2951:
		return typeText
	}
	return 0
}

func decode(text []byte) (value any, err error) {
	if bytes.HasPrefix(text, []byte(`"`)) { // a decoder's buffer would grow to several times a long text
		err = json.Unmarshal(text, &value)
		return value, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// bind gives each use of a placeholder a number of its own, so that each has its
// own type, and spreads an array after IN. It returns the values in the new order.
func bind(s statement, params []json.RawMessage) (sql string, values []any, err error) {
	var text strings.Builder
	decoded, used, previous := make([]any, len(params)), make([]bool, len(params)), ""
	for _, token := range s {
		if len(token) < 2 || token[0] != '$' || !isDigit(token[1]) {
			if text.WriteString(token); !blank(token) {
				previous = token
			}
			continue
		}
		n, _ := strconv.Atoi(token[1:]) // too large a number is out of range as well
		if n < 1 || n > len(params) {
			return "", nil, fmt.Errorf("the placeholder %.20s has no value among the %d in params", token, len(params))
		}
		if !used[n-1] {
			if decoded[n-1], err = decode(params[n-1]); err != nil {
				return "", nil, fmt.Errorf("params[%d]: %w", n-1, err)
			}
		}
		list, isList := decoded[n-1].([]any)
		format := "(%s)"
		if !isList || !strings.EqualFold(previous, "in") {
			list, format = decoded[n-1:n], "%s"
		}
		if len(values)+len(list) > maxParams {
			return "", nil, fmt.Errorf("a statement has at most %d values", maxParams)
		}
		var numbers []string
		for _, value := range list {
			values = append(values, value)
			numbers = append(numbers, fmt.Sprint("$", len(values)))
		}
		fmt.Fprintf(&text, format, strings.Join(numbers, ", "))
		used[n-1], previous = true, token
	}
	if i := slices.Index(used, false); i >= 0 {
		return "", nil, fmt.Errorf("params has a value for $%d, which the statement does not use", i+1)
	}
	return text.String(), values, nil
}

// toText writes a value for a placeholder of some type. A string is always taken as it is, so it may spell JSON.
func toText(value any, kind uint32) []byte {
	switch value := value.(type) {
	case nil:
		return nil
	case string:
		return []byte(value)
	case []any:
		if kind == typeJSON || kind == typeJSONB {
			break
		}
		elements := make([]string, len(value))
		for i, element := range value {
			text := toText(element, elementType(kind))
			if elements[i] = string(text); text == nil {
				elements[i] = "NULL"
			} else if _, nested := element.([]any); !nested || elementType(kind) == typeJSON {
				elements[i] = `"` + strings.ReplaceAll(strings.ReplaceAll(elements[i], `\`, `\\`), `"`, `\"`) + `"`
			}
		}
		return []byte("{" + strings.Join(elements, ",") + "}")
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return text
}

// appendJSON appends a column's value. What JavaScript has no exact type for stays a string: bigint, numeric, and times.
func appendJSON(out, text []byte, kind uint32) []byte {
	if text == nil {
		return append(out, "null"...)
	}
	switch kind {
	case typeBool:
		return strconv.AppendBool(out, string(text) == "t")
	case typeInt2, typeInt4, typeOID, typeFloat4, typeFloat8, typeJSON, typeJSONB:
		if !json.Valid(text) { // NaN or Infinity
			return append(out, "null"...)
		}
		return append(out, text...)
	case typeBytea:
		data, _ := hex.DecodeString(strings.TrimPrefix(string(text), `\x`)) // sessions start with bytea_output = hex
		out = append(out, `{"type":"Buffer","data":[`...)
		for _, b := range data {
			out = append(strconv.AppendUint(out, uint64(b), 10), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), "]}"...)
	}
	if element := elementType(kind); element != 0 {
		return appendArray(out, text, element)
	}
	quoted, _ := json.Marshal(string(text)) // a string always encodes
	return append(out, quoted...)
}

// appendArray rewrites text like {1,NULL,"a \"b\""}.
func appendArray(out, text []byte, element uint32) []byte {
	for i := max(0, bytes.IndexByte(text, '{')); i < len(text); i++ { // bounds may come first
		switch text[i] {
		case '{':
			out = append(out, '[')
		case '}':
			out = append(out, ']')
		case ',':
			out = append(out, ',')
		case '"':
			value := []byte{}
			for i++; i < len(text)-1 && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
				value = append(value, text[i])
			}
			out = appendJSON(out, value, element)
		default:
			value := text[i : i+max(1, bytes.IndexAny(text[i:], ",}"))]
			if i += len(value) - 1; string(value) == "NULL" {
				value = nil
			}
			out = appendJSON(out, value, element)
		}
	}
	return out
}
