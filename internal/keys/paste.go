package keys

import "bytes"

// The marks around a bracketed paste.
const (
	PasteStart = "\x1b[200~"
	PasteEnd   = "\x1b[201~"
)

// Paste returns text as a terminal pastes it. If bracketed, it is put between
// PasteStart and PasteEnd, less anything that a program could take for
// PasteEnd. Otherwise it is text itself.
func Paste(text []byte, bracketed bool) []byte {
	if !bracketed {
		return text
	}
	out := make([]byte, 0, len(PasteStart)+len(text)+len(PasteEnd))
	out = append(out, PasteStart...)
	// Looking at what is kept so far also finds a mark that is formed by
	// taking another out.
	for _, b := range text {
		if b == '~' {
			if rest, ok := cutPasteEnd(out); ok {
				out = rest
				continue
			}
		}
		out = append(out, b)
	}
	return append(out, PasteEnd...)
}

// cutPasteEnd removes from the end of p what one ~ would make into PasteEnd:
// also with leading zeros, further parameters, or CSI as one character.
func cutPasteEnd(p []byte) (rest []byte, ok bool) {
	rest = bytes.TrimRight(p, "0123456789;:")
	number := bytes.TrimLeft(p[len(rest):], "0")
	if i := bytes.IndexAny(number, ";:"); i >= 0 {
		number = number[:i]
	}
	if string(number) != "201" {
		return p, false
	}
	if rest, ok := bytes.CutSuffix(rest, []byte(csi)); ok {
		return rest, true
	}
	return bytes.CutSuffix(rest, []byte("\u009b"))
}
