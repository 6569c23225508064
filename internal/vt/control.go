package vt

// control runs a C0 control.
func (t *Terminal) control(b byte) {
	t.last = 0
	switch b {
	case '\b':
		t.moveTo(t.x-1, t.y)
	case '\t':
		t.tab(1, +1)
	case '\n', '\v', '\f':
		t.index()
		if t.modes&modeNewLine != 0 {
			t.x = 0
		}
	case '\r':
		t.x, t.pendingWrap = 0, false
	case 0x0e: // SO
		t.charsets.shift = 1
	case 0x0f: // SI
		t.charsets.shift = 0
	}
}

// escape runs a sequence that is neither CSI nor a string.
func (t *Terminal) escape(s *sequence) {
	if '(' <= s.inter && s.inter <= '+' {
		t.charsets.designate(int(s.inter-'('), s.final)
		return
	}
	switch s.id() {
	case '7':
		t.saveCursor()
	case '8':
		t.restoreCursor()
	case '=':
		t.modes |= modeAppKeypad
	case '>':
		t.modes &^= modeAppKeypad
	case 'D': // IND
		t.index()
	case 'E': // NEL
		t.index()
		t.x = 0
	case 'H': // HTS
		t.tabs[t.x] = true
	case 'M':
		t.reverseIndex()
	case 'c':
		t.fullReset()
	case 'n': // LS2
		t.charsets.shift = 2
	case 'o': // LS3
		t.charsets.shift = 3
	case '#'*inter | '8':
		t.alignmentTest()
	}
}

// csi runs a control sequence, and reports whether it is one that changes the state.
func (t *Terminal) csi(s *sequence) bool {
	n := s.count(0)
	switch s.id() {
	case 'm':
		t.pen.apply(s)
	case 'A': // CUU
		t.moveRows(t.x, -n)
	case 'B': // CUD
		t.moveRows(t.x, n)
	case 'C', 'a': // CUF, HPR
		t.moveTo(t.x+n, t.y)
	case 'D': // CUB
		t.moveTo(t.x-n, t.y)
	case 'E': // CNL
		t.moveRows(0, n)
	case 'F': // CPL
		t.moveRows(0, -n)
	case 'G', '`': // CHA, HPA
		t.moveTo(n-1, t.y)
	case 'H', 'f': // CUP, HVP
		t.moveTo(s.count(1)-1, t.home()+n-1)
	case 'd': // VPA
		t.moveTo(t.x, t.home()+n-1)
	case 'e': // VPR
		t.moveTo(t.x, t.y+n)
	case 'I': // CHT
		t.tab(n, +1)
	case 'Z': // CBT
		t.tab(n, -1)
	case 'g': // TBC
		if s.arg(0) == 0 {
			t.tabs[t.x] = false
		} else if s.arg(0) == 3 {
			clear(t.tabs)
		}
	case 'J', private | 'J':
		t.eraseDisplay(s.arg(0))
	case 'K', private | 'K':
		t.eraseLine(s.arg(0))
	case 'X': // ECH
		t.row().fill(t.x, min(t.x+n, t.cols), t.cols, t.eraser())
		t.pendingWrap = false
	case '@': // ICH
		t.row().insert(t.x, n, t.cols, t.eraser())
		t.pendingWrap = false
	case 'P': // DCH
		t.row().remove(t.x, n, t.cols, t.eraser())
		t.pendingWrap = false
	case 'L': // IL
		if t.top <= t.y && t.y <= t.bottom {
			t.scrollDown(t.y, n)
			t.x = 0
		}
	case 'M': // DL
		if t.top <= t.y && t.y <= t.bottom {
			t.scrollUp(t.y, n, false)
			t.x = 0
		}
	case 'S': // SU
		t.scrollUp(t.top, n, true)
	case 'T': // SD
		t.scrollDown(t.top, n)
	case 'b':
		t.repeat(n)
	case 'r': // DECSTBM
		bottom := s.arg(1)
		if bottom == 0 || bottom > t.rows {
			bottom = t.rows
		}
		t.setMargins(n-1, bottom-1)
	case 's':
		t.saveCursor()
	case 'u':
		t.restoreCursor()
	case 'h', 'l':
		for _, number := range s.params[:s.n] {
			t.setMode(ansi+number, s.final == 'h')
		}
	case 't':
		return t.titleStack(s.arg(0), s.arg(1))
	case '!'*inter | 'p':
		t.softReset()
	case ' '*inter | 'q': // DECSCUSR
		if s.arg(0) <= 6 {
			t.cursorStyle = s.arg(0)
		}
	case greater | 'm', greater | 'n': // XTMODKEYS
		if s.arg(0) == 4 || s.bare && s.final == 'm' {
			t.modifyOtherKeys = min(s.arg(1), 3)
		}
	case greater | 'u':
		t.scr.kitty.push(s.arg(0))
	case less | 'u':
		t.scr.kitty.pop(n)
	case equals | 'u':
		t.scr.kitty.set(s.arg(0), s.count(1))
	default:
		return false
	}
	return true
}
