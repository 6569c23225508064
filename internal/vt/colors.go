package vt

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

const maxColorSpec = 64

// setColors runs OSC 4, whose body is pairs of an index and a colour, or OSC 10
// to 19, whose body is the colours from code on. Any colour can be "?".
func (t *Terminal) setColors(code int, body, end string) (instead []byte, hide bool) {
	for body = string(appendPrintable(nil, []byte(body), 3*len(body))); body != "" && code < 20; {
		var key, spec string
		if code == 4 {
			key, body, _ = strings.Cut(body, ";")
			key = paletteKey(key)
		} else {
			key = strconv.Itoa(code)
			code++
		}
		spec, body, _ = strings.Cut(body, ";")
		if strings.HasPrefix(spec, "?") {
			hide = true
			if c, ok := t.lookupColor(key); ok {
				t.reply("\x1b]%s;rgb:%04x/%04x/%04x%s", key, c[0], c[1], c[2], end)
			}
		} else if key != "" && spec != "" && len(spec) <= maxColorSpec {
			if t.colors == nil {
				t.colors = map[string]string{}
			}
			t.colors[key] = strings.Clone(spec)
			instead = fmt.Appendf(instead, "\x1b]%s;%s%s", key, spec, end)
		}
	}
	if !hide {
		return nil, false
	}
	return instead, true
}

// paletteKey returns "4;index", or "" if there is no such entry.
func paletteKey(index string) string {
	n, err := strconv.ParseUint(index, 10, 8)
	if err != nil {
		return ""
	}
	return "4;" + strconv.Itoa(int(n))
}

// resetPalette is OSC 104.
func (t *Terminal) resetPalette(indexes string) {
	if indexes == "" {
		maps.DeleteFunc(t.colors, func(key, _ string) bool { return strings.HasPrefix(key, "4;") })
	}
	for index := range strings.SplitSeq(indexes, ";") {
		delete(t.colors, paletteKey(index))
	}
}

// rgb has 16 bits a channel.
type rgb [3]int

// lookupColor returns what the program set, else what the host has, else the default.
func (t *Terminal) lookupColor(key string) (rgb, bool) {
	if c, ok := parseColor(t.colors[key]); ok {
		return c, true
	}
	if t.host != nil {
		if c, ok := parseColor(t.host.Colors[key]); ok {
			return c, true
		}
	}
	if index, ok := strings.CutPrefix(key, "4;"); ok {
		n, _ := strconv.Atoi(index)
		c := defaultPalette(n)
		return rgb{c >> 16 * 0x101, c >> 8 & 0xff * 0x101, c & 0xff * 0x101}, true
	}
	if key == "10" || key == "12" {
		return rgb{0xffff, 0xffff, 0xffff}, true
	}
	return rgb{}, key == "11"
}

// parseColor reads "rgb:r/g/b" or "#rgb", with one to four digits a channel.
func parseColor(spec string) (c rgb, ok bool) {
	var parts []string
	if rest, ok := strings.CutPrefix(spec, "rgb:"); ok {
		parts = strings.Split(rest, "/")
	} else if rest, ok := strings.CutPrefix(spec, "#"); ok && len(rest)%3 == 0 {
		n := len(rest) / 3
		parts = []string{rest[:n], rest[n : 2*n], rest[2*n:]}
	}
	if len(parts) != len(c) {
		return c, false
	}
	for i, part := range parts {
		v, err := strconv.ParseUint(part, 16, 16)
		if err != nil || len(part) > 4 {
			return c, false
		}
		c[i] = int(v * 0xffff / (1<<(4*len(part)) - 1))
	}
	return c, true
}

// defaultPalette returns xterm's colour n as 0xrrggbb.
func defaultPalette(n int) int {
	switch {
	case n < 16:
		return [...]int{
			0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
			0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
		}[n]
	case n < 232:
		levels := [...]int{0, 95, 135, 175, 215, 255}
		n -= 16
		return levels[n/36]<<16 | levels[n/6%6]<<8 | levels[n%6]
	}
	return (8 + 10*(n-232)) * 0x010101
}
