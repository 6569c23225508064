package vt

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxTitle      = 1024
	maxTitleDepth = 10
	maxLink       = 4096
)

// osc runs an operating system command. Its results are those of dispatch.
func (t *Terminal) osc(s *sequence) (instead []byte, hide bool) {
	head, body, _ := bytes.Cut(s.data, []byte{';'})
	if bytes.ContainsFunc(head, isControl) {
		return nil, true // terminals that skip controls would read another number
	}
	code, err := strconv.Atoi(string(head))
	if err != nil {
		return nil, false
	}
	switch code {
	case 0, 2:
		t.title = string(appendPrintable(nil, body, maxTitle))
	case 8:
		t.setLink(body)
	case 4, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19:
		return t.setColors(code, string(body), s.end)
	case 104:
		t.resetPalette(string(body))
	case 110, 111, 112, 113, 114, 115, 116, 117, 118, 119:
		delete(t.colors, strconv.Itoa(code-100))
	default:
		return nil, t.queryOSC(code, string(appendPrintable(nil, body, maxSequence)), s.end)
	}
	return nil, false
}

// appendPrintable appends the printable runes of p, up to limit bytes in all.
func appendPrintable(b, p []byte, limit int) []byte {
	for len(p) > 0 {
		r, n := utf8.DecodeRune(p)
		if p = p[n:]; len(b)+utf8.RuneLen(r) > limit {
			break
		}
		if !isControl(r) {
			b = utf8.AppendRune(b, r)
		}
	}
	return b
}

// setLink starts the hyperlink "params;uri", or ends one if the uri is empty.
func (t *Terminal) setLink(link []byte) {
	t.pen.link = 0
	_, uri, _ := bytes.Cut(link, []byte{';'})
	if len(uri) > 0 && len(link) <= maxLink && utf8.Valid(link) && !bytes.ContainsFunc(link, isControl) {
		t.collect(nil)
		t.pen.link = uint16(t.links.add(link, maxLinks))
	}
}

// titleStack runs a window operation, and reports whether it is a push or a pop.
func (t *Terminal) titleStack(op, which int) bool {
	const push, pop, iconOnly = 22, 23, 1
	switch n := len(t.titles); {
	case which == iconOnly:
	case op == push:
		t.titles = pushBounded(t.titles, t.title, maxTitleDepth)
	case op == pop && n > 0:
		t.titles, t.title = t.titles[:n-1], t.titles[n-1]
	}
	return op == push || op == pop
}

// quietGraphics keeps a viewer from answering a command of the kitty graphics
// protocol. It hides a query, and tells the terminal not to acknowledge others.
func quietGraphics(data []byte) (instead []byte, hide bool) {
	command, ok := bytes.CutPrefix(data, []byte{'G'})
	if !ok {
		return nil, false
	}
	keys, _, _ := bytes.Cut(command, []byte{';'})
	instead = []byte("\x1b_G")
	acknowledged, quiet := false, false
	for key := range strings.SplitSeq(string(keys), ",") {
		switch name, value, _ := strings.Cut(key, "="); name {
		case "q":
			quiet = value == "2"
			acknowledged = true
			continue
		case "i", "I":
			acknowledged = true
		case "a":
			if value == "q" {
				return nil, true
			}
		}
		instead = append(append(instead, key...), ',')
	}
	if quiet || !acknowledged {
		return nil, false
	}
	instead = append(append(instead, "q=2"...), command[len(keys):]...)
	return append(instead, st...), true
}
