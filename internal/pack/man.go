package main

// This file writes berth(1), from the tree of commands and from tables of the manual.

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type page struct {
	bytes.Buffer
	manual files
	err    error
}

func manPage(root *cobra.Command, r release, manual files) ([]byte, error) {
	p := &page{manual: manual}
	fmt.Fprintf(p, ".TH BERTH 1 %s \"berth %s\"\n.nr HY 0\n.nh\n.ad l\n", r.time.Format(time.DateOnly), r.version)
	p.WriteString(".SH NAME\nberth \\- host coding agents and other long-running programs\n")
	p.WriteString(".SH SYNOPSIS\n.B berth\n.I COMMAND\n.RI [ ARGUMENT ...]\n.SH DESCRIPTION\n")
	p.text(root.Short + ". Its daemon starts by itself, and there is nothing to configure.")
	p.example(root.Example)
	p.WriteString(".SH OPTIONS\n")
	root.InitDefaultHelpFlag()
	root.InitDefaultHelpCmd()
	p.flags(root)
	for _, group := range root.Groups() {
		fmt.Fprintf(p, ".SH \"COMMANDS: %s\"\n", strings.ToUpper(strings.TrimSuffix(group.Title, ":")))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				p.command(cmd)
			}
		}
	}

	p.WriteString(".SH \"EXIT STATUS\"\n")
	p.table("sessions.md", "| exit status | meaning |", "%s")
	p.WriteString(".PP\nThose four commands otherwise exit as the program did: with its code, or 128+N for signal N.\n")
	p.WriteString(".SH ENVIRONMENT\n.SS \"berth reads\"\n")
	p.table("configuration.md", "| berth reads | for |", "%s")
	p.WriteString(".SS \"berth sets\"\n")
	p.table("configuration.md", "| berth sets | for | to |", "for %s: %s")
	p.WriteString(".SH FILES\n")
	p.item("~/.config/berth/config.toml", "the configuration, which may be missing. It is in $BERTH_HOME if that is set, and follows $XDG_CONFIG_HOME")
	p.item("~/.local/state/berth", "berth's home, which has all its state. It is $BERTH_HOME if that is set, and follows $XDG_STATE_HOME")
	p.WriteString(".SS \"In the home\"\n")
	p.table("architecture.md", "| path in the home | content |", "%s")
	p.WriteString(".SH \"SEE ALSO\"\n")
	p.text("The manual starts at " + docPath + "README.md, under the folder that berth is installed in, such as /usr or ~/.local. " +
		"Its docs/configuration.md describes the systemd user unit, berth.service.")
	return p.Bytes(), p.err
}

func (p *page) command(cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	fmt.Fprintf(p, ".SS \"%s\"\n", escape(cmd.Parent().CommandPath()+" "+cmd.Use))
	if !strings.HasPrefix(cmd.Long, cmd.Short) {
		p.text(cmd.Short + ".")
	}
	if len(cmd.Aliases) > 0 {
		p.text("Also called " + strings.Join(cmd.Aliases, ", ") + ".")
	}
	for paragraph := range strings.SplitSeq(strings.Trim(cmd.Long, "\n"), "\n\n") {
		if laidOut.MatchString(paragraph) {
			p.example(paragraph)
		} else if paragraph != "" {
			p.paragraph()
			p.text(paragraph)
		}
	}
	p.flags(cmd)
	p.example(cmd.Example)
	for _, child := range cmd.Commands() {
		p.command(child)
	}
}

// laidOut matches a paragraph with indented lines or columns, which must not be filled.
var laidOut = regexp.MustCompile(`(?m)^\s|  `)

func (p *page) flags(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		p.item(name, usage)
	})
}

// markup matches Markdown's code marks, and what surrounds the text of a link.
var markup = regexp.MustCompile("`|\\[([^]]*)]\\([^)]*\\)")

// table lists the rows under a heading row. The first cell is the term, and format joins the others.
func (p *page) table(name, heading, format string) {
	_, rest, ok := strings.Cut(string(p.manual[docPath+"docs/"+name]), "\n"+heading+"\n")
	if !ok {
		p.err = errors.Join(p.err, fmt.Errorf("the man page needs the table %q in docs/%s", heading, name))
	}
	rows, _, _ := strings.Cut(strings.TrimSpace(rest), "\n\n")
	for _, row := range strings.Split(rows, "\n")[1:] {
		var cells []any
		for cell := range strings.SplitSeq(strings.Trim(markup.ReplaceAllString(row, "$1"), "| "), " | ") {
			cells = append(cells, cell)
		}
		p.item(fmt.Sprint(cells[0]), fmt.Sprintf(format, cells[1:]...))
	}
}

func (p *page) item(term, meaning string) {
	fmt.Fprintf(p, ".TP\n\\fB%s\\fR\n", escape(term))
	p.text(meaning)
}

// paragraph begins one, unless a heading just has.
func (p *page) paragraph() {
	if !bytes.HasSuffix(p.Bytes(), []byte("\"\n")) {
		p.WriteString(".PP\n")
	}
}

func (p *page) example(lines string) {
	if lines != "" {
		p.paragraph()
		p.WriteString(".EX\n")
		p.text(lines)
		p.WriteString(".EE\n")
	}
}

func (p *page) text(lines string) {
	for line := range strings.Lines(lines) {
		if line = escape(strings.TrimRight(line, " \n")); strings.HasPrefix(line, ".") {
			p.WriteString(`\&`)
		}
		p.WriteString(line + "\n")
	}
}

// glyphs are the characters that roff would act on, or print as others that a shell does not take.
var glyphs = map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '^': `\(ha`, '~': `\(ti`, '…': `\&...`, '\t': "  "}

func escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if glyph, ok := glyphs[r]; ok {
			out.WriteString(glyph)
		} else if r > '~' {
			fmt.Fprintf(&out, `\[u%04X]`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
