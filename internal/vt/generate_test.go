package vt

import (
	"fmt"
	"strings"
)

// A vocabulary lists operations. In one, "%n" stands for a small number, "%b"
// for a byte's value, and "{a|b}" for one of the choices.
type vocabulary []string

// common is what every emulator should know.
var common = vocabulary{
	"{a|word |The quick brown fox|  |lqk_x#|0123456789}", "{x|yz|jumps over the lazy dog}",
	"{é|ñandú|─┼─|e\u0301|世|界a語|😀}",
	"{\r\n|\r\n|\n|\r|\b|\t}", "\r\n",
	"\x1b[%n{A|B|C|D|E|F|G|d|`}", "\x1b[%n;%n{H|f}",
	"\x1b[{|0|1|2}K", "\x1b[{|0|1|2}J", "\x1b[%n{X|@|P}", "\x1b[%n{L|M|S|T}",
	"\x1b{D|E|M|7|8|H}", "\x1b[{g|3g|Z|s|u}", "{r|-}\x1b[%nb",
	"\x1b[{%n;%n|}r",
	"\x1b[{|0|1|2|3|4|5|7|8|9|22|23|24|25|27|28|29|4:3|4:0|39|49}m",
	"\x1b[{31|42|93|104|1;35;46|38;5;%b|48;5;%b|38;2;%b;%b;%b|48:2::%b:%b:%b}m",
	"\x1b[{4|?6|?7|?1|?25|?1002|?1004|?2004|?1049}{h|l|l}", "\x1b{=|>}",
	"{\x1b(0|\x1b(B|\x1b(B|\x1b)0|\x0e|\x0f|\x0f}",
	"\x1b]2;title %n{\a|\x1b\\}",
}

// everything adds rarer features, queries and broken input.
var everything = append(vocabulary{
	"{👩|\u200d|👧|🏽|🇩|🇪|❤|\ufe0f|\u0301|\u200b|\u1161|1}", "{👩\u200d👧|🇩🇪|❤\ufe0f|👍🏽|❤\u200d🔥}",
	"\x1b[{21|53|55|58;5;%b|58:2::%b:%b:%b|59|4:5}m",
	"\x1b]8;{|id=%n};{|https://example.com/%n}\x1b\\",
	"\x1b[{20|?5|?9|?12|?47|?66|?1047|?1048|?1000;1006|?1016|?1007|?2026|?2027|?2031;1}{h|l}",
	"\x1b[{>%nu|<u|<%nu|=%n;%nu|>4;2m|>4m|%n q|22t|23t|!p|3J|%nI|%na|%ne}",
	"\x1b{c|#8|n|o|*A|+0|(A}",
	"\x1b]{4;%n;#123456|4;1;?;2;red|10;rgb:1/2/3;?|11;?|104|104;%n|110|52;c;?|2;}\a",
	"{\x1b[c|\x1b[>c|\x1b[6n|\x1b[?6n|\x1b[?7$p|\x1b[?u|\x1bP$qm\x1b\\|\x1bZ|\x05|\x1b[18t|\x1b_Gi=1;AA\x1b\\}",
	"{\x1b|\x1b[|\x1b[1;|\x1b]|\x1bP|\x18|\x1b\\|\x7f|\x00|\xe4\xb8|\x96|\xff|\xc2|\u009b|6n|c}",
}, common...)

// draw returns one operation. intn returns a number below its argument.
func (v vocabulary) draw(intn func(int) int) string {
	op := v[intn(len(v))]
	for {
		before, rest, ok := strings.Cut(op, "{")
		if !ok {
			break
		}
		list, after, _ := strings.Cut(rest, "}")
		choices := strings.Split(list, "|")
		op = before + choices[intn(len(choices))] + after
	}
	for strings.Contains(op, "%") {
		op = strings.Replace(op, "%n", fmt.Sprint(intn(1+intn(14))), 1)
		op = strings.Replace(op, "%b", fmt.Sprint(intn(256)), 1)
	}
	return op
}
