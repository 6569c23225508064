package vt

import "strconv"

// style is how a cell is drawn. Its zero value is the default.
type style struct {
	fg, bg, ul color
	attrs      attr
	link       uint16 // an id in Terminal.links
}

// color is 0 for the default, or one of the constants below plus a value.
// SGR 31 and SGR 38;5;1 stay apart, because bold brightens only the first.
type color uint32

const (
	basic   color = 1 << 4
	indexed color = 1 << 8
	direct  color = 1 << 24
)

type attr uint16

const (
	bold attr = 1 << iota
	faint
	italic
	blink
	inverse
	hidden
	strike
	overline
	underline // times the underline's style, from 1 (single) to 5 (dashed)

	underlines = 7 * underline
)

// attrCodes has the SGR codes that set and clear each attribute.
var attrCodes = [...]struct {
	attr    attr
	on, off int
}{
	{bold, 1, 22}, {faint, 2, 22}, {italic, 3, 23}, {blink, 5, 25},
	{inverse, 7, 27}, {hidden, 8, 28}, {strike, 9, 29}, {overline, 53, 55},
}

// apply runs an SGR sequence.
func (p *style) apply(s *sequence) {
	for i := 0; i < s.n; {
		code := s.params[i]
		i++
		first := i
		for s.colons&(1<<i) != 0 {
			i++
		}
		subs := s.params[first:i]
		switch {
		case code == 0:
			*p = style{link: p.link}
		case 30 <= code && code <= 37:
			p.fg = basic + color(code-30)
		case 40 <= code && code <= 47:
			p.bg = basic + color(code-40)
		case 90 <= code && code <= 97:
			p.fg = basic + color(code-90+8)
		case 100 <= code && code <= 107:
			p.bg = basic + color(code-100+8)
		case code == 38 || code == 48 || code == 58:
			if len(subs) == 0 {
				i += p.color(code).parse(s.params[i:s.n], false)
			} else {
				p.color(code).parse(subs, len(subs) > 4)
			}
		case code == 39 || code == 49 || code == 59:
			*p.color(code - 1) = 0
		case code == 4 && len(subs) > 0:
			p.setUnderline(subs[0])
		case code == 4:
			p.setUnderline(1)
		case code == 21:
			p.setUnderline(2)
		case code == 24:
			p.setUnderline(0)
		default:
			for _, a := range attrCodes {
				switch code {
				case a.on:
					p.attrs |= a.attr
				case a.off:
					p.attrs &^= a.attr
				}
			}
		}
	}
}

func (p *style) setUnderline(n int) {
	if n <= 5 {
		p.attrs = p.attrs&^underlines | attr(n)*underline
	}
}

// color returns the colour that SGR 38, 48 or 58 sets.
func (p *style) color(code int) *color {
	switch code {
	case 38:
		return &p.fg
	case 48:
		return &p.bg
	}
	return &p.ul
}

// parse reads "5;index" or "2;r;g;b", the latter perhaps with a colour space
// before r, and returns how many arguments it took.
func (c *color) parse(args []int, space bool) int {
	switch {
	case len(args) >= 2 && args[0] == 5:
		*c = indexed + color(args[1]&0xff)
		return 2
	case len(args) >= 4 && args[0] == 2:
		if space {
			args = args[1:]
		}
		*c = direct + color(args[1]&0xff<<16|args[2]&0xff<<8|args[3]&0xff)
		return 4
	}
	return len(args)
}

// appendParams appends the SGR parameters that select p from any other style.
func (p style) appendParams(b []byte) []byte {
	b = append(b, '0')
	for _, a := range attrCodes {
		if p.attrs&a.attr != 0 {
			b = appendInts(b, ';', a.on)
		}
	}
	if n := int(p.attrs / underline); n == 1 {
		b = append(b, ";4"...)
	} else if n > 1 {
		b = appendInts(append(b, ";4"...), ':', n)
	}
	b = p.fg.appendParams(b, 38, ';')
	b = p.bg.appendParams(b, 48, ';')
	// A terminal that does not know 58 would take "58;5;1" as blinking and bold.
	return p.ul.appendParams(b, 58, ':')
}

func (c color) appendParams(b []byte, code int, sep byte) []byte {
	switch {
	case c >= direct:
		b = appendInts(appendInts(b, ';', code), sep, 2)
		if sep == ':' {
			b = append(b, sep)
		}
		return appendInts(b, sep, int(c>>16&0xff), int(c>>8&0xff), int(c&0xff))
	case c >= indexed:
		return appendInts(appendInts(b, ';', code), sep, 5, int(c-indexed))
	case c >= basic+8:
		return appendInts(b, ';', code+52+int(c-basic-8))
	case c >= basic:
		return appendInts(b, ';', code-8+int(c-basic))
	}
	return b
}

// appendInts appends each value, with sep before it.
func appendInts(b []byte, sep byte, values ...int) []byte {
	for _, v := range values {
		b = strconv.AppendInt(append(b, sep), int64(v), 10)
	}
	return b
}
