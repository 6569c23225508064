package vt

// What is emulated:
//   - the main screen, with scrollback, and the alternate one (modes 47, 1047 and
//     1049), which is blank on each entry;
//   - cursor movement, tab stops, a saved cursor for each screen, its visibility
//     and style, and origin mode;
//   - erasing, with the pen's background; inserting, deleting, scroll regions, REP,
//     insert mode and autowrap;
//   - 16, 256 and direct colours, the usual attributes, five underline styles and
//     their colour, and hyperlinks (OSC 8);
//   - UTF-8, wide characters, combining marks, and DEC line drawing in G0 to G3; a
//     flag or an emoji sequence is one character of two columns;
//   - the title and its stack, the palette and the default colours (OSC 4, 10 to
//     19);
//   - application cursor keys and keypad, bracketed paste, focus, mouse, kitty
//     keyboard (a stack for each screen) and modifyOtherKeys;
//   - synchronized output (2026), grapheme clustering (2027) and resize reports
//     (2048).
//
// A resize wraps the main screen and the scrollback anew, and crops the alternate
// screen. Other sequences reach attached terminals, but are not repainted: images,
// side margins, reverse wrap, single shifts, double-size lines and
// shell-integration marks. Widths are the same with mode 2027 on or off, so a
// terminal that measures an emoji sequence in another way shows the rest of that
// row shifted.
//
// Answers to queries claim only what both vt and the attached terminal do:
//   - DA1, DECID, DA2, DA3, XTVERSION: a VT220 with colour, named berth;
//   - DSR, CPR, DECXCPR, XTQMODKEYS: the true state;
//   - DECRQM: unknown for a mode that is not emulated, and for 1016, 2026 and 2027
//     if the attached terminal lacks it;
//   - DECRQSS: the pen, margins, cursor style and conformance level;
//   - XTGETTCAP: Co, colors, TN and name;
//   - OSC 4, 10, 11, 12: the colour that the program set, else the attached
//     terminal's, else xterm's palette and white on black;
//   - CSI ? 996 n: dark or light, from the background;
//   - kitty keyboard flags: no answer if the attached terminal lacks the protocol;
//   - XTWINOPS: sizes in cells and pixels, and empty titles;
//   - OSC 52: an empty clipboard; XTSMGRAPHICS: an error;
//   - ENQ, kitty graphics queries, checksums and the DEC locator: no answer.
//
// Besides queries, viewers are not sent modes 2031 and 2048, since each would send
// its own reports, nor C1 controls, nor sequences that are malformed, interrupted
// or too long. So that what is left cannot join into a query, a truncated UTF-8
// character before a sequence or a non-ASCII byte becomes U+FFFD. A kitty graphics
// command that would be acknowledged gets q=2.
//
// The tests compare vt with xterm.js and tmux, on generated sequences and on
// recordings of real programs, so they need node, npm and tmux. quirks_test.go
// lists where those differ. To record again:
//
//	go test ./internal/vt -run TestRecord -record
