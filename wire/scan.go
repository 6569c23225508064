package wire

// Passing over long strings, such as base64, faster than package json does.

import (
	"bytes"
	"encoding/json"
)

// closingQuote returns the index of the quote that ends the string which starts at open, or -1.
func closingQuote(b []byte, open int) int {
	for i := open; ; {
		n := bytes.IndexByte(b[i+1:], '"')
		if n < 0 {
			return -1
		}
		i += 1 + n
		if escapes := i - len(bytes.TrimRight(b[:i], `\`)); escapes%2 == 0 {
			return i
		}
	}
}

// valid is [json.Valid]. That is shown the text without the content of its first long string, if that is plain.
func valid(b []byte) bool {
	const long = 1 << 10
	for end := -1; len(b) > long; {
		n := bytes.IndexByte(b[end+1:], '"')
		open := end + 1 + n
		if n < 0 || open > long {
			break
		}
		if end = closingQuote(b, open); end < 0 {
			return false
		}
		if end-open > long && len(b)-end < long && plain(b[open+1:end]) {
			return json.Valid(append(b[:open+1:open+1], b[end:]...))
		}
	}
	return json.Valid(b)
}

func plain(text []byte) bool {
	for _, c := range text {
		if c < ' ' || c == '\\' {
			return false
		}
	}
	return true
}
