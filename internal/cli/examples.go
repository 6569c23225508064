package cli

import (
	_ "embed"
	"strings"

	"github.com/spf13/cobra"
)

// examples has one example a line, which belongs to the last berth command in it.
//
//go:embed examples.txt
var examples string

// example splits a line of examples into the example and its remark, and gives the arguments of its command.
func example(line string) (text, remark, args string) {
	text, remark, _ = strings.Cut(strings.TrimSpace(line), "  #")
	if at := strings.LastIndex(text, "berth "); at >= 0 {
		args = strings.TrimPrefix(text[at:], "berth ")
	}
	return text, remark, args
}

// withExamples gives each command of a tree its examples. Only help needs them.
func withExamples(root *cobra.Command) *cobra.Command {
	all := map[*cobra.Command]table{}
	for line := range strings.Lines(examples) {
		text, remark, args := example(line)
		if cmd, _, _ := root.Find(strings.Fields(args)); cmd != root { // the tree may be only a part
			row := []cell{{text: "  " + text}}
			if remark != "" {
				row = append(row, cell{text: "#" + remark})
			}
			all[cmd] = append(all[cmd], row)
		}
	}
	for cmd, rows := range all {
		cmd.Example = strings.TrimRight(rows.String(), "\n")
	}
	return root
}
