package vt

// TextOptions says what Text includes.
type TextOptions struct {
	Scrollback bool // the scrollback comes before the screen
	ANSI       bool // colours, attributes and hyperlinks, as escape sequences
	Join       bool // rows that were wrapped come out as one line
}

// Text returns the screen as text: a line for each row, ended by "\n", without
// trailing blanks or trailing empty rows. Without ANSI it has no other controls.
func (t *Terminal) Text(o TextOptions) string {
	t.expandAll()
	p := painter{t: t}
	blanks, end := 0, 0 // blanks wait for something to follow them; end is that of the last text
	add := func(r *row) {
		n := len(r.cells)
		joined := o.Join && r.wrapped
		if joined {
			n = r.span(t.cols)
		}
		for x := range n {
			c := r.at(x)
			if !o.ANSI {
				c.style = style{}
			}
			if c.blank() {
				blanks++
				continue
			}
			for ; blanks > 0; blanks-- {
				p.text(cell{})
			}
			p.text(c)
		}
		if joined {
			return
		}
		p.setPen(style{})
		hasText := len(p.b) > 0 && p.b[len(p.b)-1] != '\n'
		p.b, blanks = append(p.b, '\n'), 0
		if hasText {
			end = len(p.b)
		}
	}
	if o.Scrollback {
		t.replay(t.history, func(r *row) {
			add(r)
			t.collect(nil)
		})
		if t.altMode != 0 && (blanks > 0 || len(p.b) > 0 && p.b[len(p.b)-1] != '\n') {
			add(&row{}) // the line goes on in the main screen, not in this one
		}
	}
	for i := range t.scr.rows {
		add(&t.scr.rows[i])
	}
	return string(p.b[:end])
}
