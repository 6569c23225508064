package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/phrase"
	"github.com/berth/berth/wire"
)

func (a *app) worktreeCommands() []*cobra.Command {
	return []*cobra.Command{a.diffCommand(), a.mergeCommand()}
}

func (a *app) diffCommand() *cobra.Command {
	var p api.DiffParams
	cmd := a.command("diff SESSION", "Show what a session has changed in its worktree", func(ctx context.Context, args []string) error {
		p.Session, p.Inherit = args[0], a.inherit()
		if !p.Stat {
			return a.patch(ctx, p)
		}
		diff, err := client.Do(ctx, a.client, api.WorktreeDiff, p)
		if err != nil {
			return err
		}
		return a.print(diff, func() string { return diffStat(diff) })
	})
	cmd.Long = `Show how a session's worktree differs from its merge base: committed,
uncommitted and untracked files alike. In a pipe or a file the patch is exact,
with binary files, so git apply takes it.`
	cmd.Flags().BoolVar(&p.Stat, "stat", false, "only list the files, with the lines added and deleted")
	return cmd
}

// patch prints a diff as it arrives.
func (a *app) patch(ctx context.Context, p api.DiffParams) error {
	peer, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer peer.Close()
	shown := !a.json && isTerminal(os.Stdout)
	p.Stream, p.NoBinary = true, shown
	var diff api.Diff
	if err := peer.Call(ctx, api.WorktreeDiff.Name, p, &diff); err != nil {
		return err
	}
	return a.printPatch(peer.Inbound(diff.Stream), func(patch []byte) any {
		diff.Stream = 0
		diff.SetPatch(patch)
		return diff
	})
}

// printPatch prints a patch: made safe on a terminal, exact in a pipe, and with --json in the value that result makes of it.
func (a *app) printPatch(stream *wire.Reader, result func(patch []byte) any) error {
	if busy.clear(); a.json {
		patch, err := io.ReadAll(stream)
		if err != nil {
			return err
		}
		return a.print(result(patch), nil)
	} else if isTerminal(os.Stdout) {
		return showPatch(stream)
	}
	_, err := stream.WriteTo(os.Stdout)
	return err
}

// showPatch prints a patch on a terminal, which obeys nothing in it but tabs.
func showPatch(patch io.Reader) error {
	colour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	styles := map[byte]style{'+': green, '-': red, '@': dim}
	in, out := bufio.NewReader(patch), bufio.NewWriter(os.Stdout)
	for header := true; ; {
		line, err := in.ReadString('\n')
		if err == io.EOF {
			return out.Flush()
		} else if err != nil {
			return cmp.Or(out.Flush(), err)
		}
		header = line[0] == 'd' || header && line[0] != '@' // from "diff" up to the first hunk
		look := styles[line[0]]
		if header {
			look = bold
		}
		parts := strings.Split(line[:len(line)-1], "\t")
		for i := range parts {
			parts[i] = plain(parts[i])
		}
		if line = strings.Join(parts, "\t"); colour && look != "" {
			line = fmt.Sprintf("\x1b[%sm%s\x1b[m", look, line)
		}
		fmt.Fprintln(out, line)
	}
}

func diffStat(diff api.Diff) string {
	var t table
	for _, f := range diff.Files {
		if f.From != "" {
			f.Path = f.From + " -> " + f.Path
		}
		if f.Binary {
			t.add(f.Status, "binary", "", f.Path)
		} else {
			t.add(f.Status, cell{fmt.Sprint("+", f.Added), green}, cell{fmt.Sprint("-", f.Deleted), red}, f.Path)
		}
	}
	if diff.MoreFiles > 0 {
		t.add("", "", "", fmt.Sprintf("and %d more", diff.MoreFiles))
	}
	return t.String()
}

func (a *app) mergeCommand() *cobra.Command {
	var p api.MergeParams
	cmd := a.changing("merge SESSION", "Merge a session's branch into its base", func(ctx context.Context, args []string) error {
		p.Op, p.Session, p.Inherit = a.operation(), args[0], a.inherit()
		m, err := client.Do(ctx, a.client, api.WorktreeMerge, p)
		if err != nil {
			return err
		}
		return a.print(m, func() string { return mergeReport(m) })
	})
	cmd.Long = `Merge the commits of a session's branch into its base, whether or not that is
checked out. If they conflict, or would overwrite your local changes, nothing
changes. What the session has not committed stays in its worktree, unmerged.`
	cmd.Flags().BoolVar(&p.Squash, "squash", false, "make one commit of them")
	cmd.Flags().StringVar(&p.Into, "into", "", "the local `BRANCH` to merge into (default: the base)")
	cmd.Flags().StringVarP(&p.Message, "message", "m", "", "the new commit's `TEXT`, if one is made")
	return cmd
}

func mergeReport(m api.Merge) string {
	if m.How == api.MergeNothing {
		return plain(fmt.Sprintf("%s already has all of %s", m.Into, m.Branch)) + "\n"
	}
	text := plain(fmt.Sprintf("merged %s of %s into %s (%s, now at %.12s)", phrase.Count(m.Commits, "commit"), m.Branch, m.Into, m.How, m.Commit)) + "\n"
	if len(m.Uncommitted) > 0 {
		text += "not merged, and still in the worktree: uncommitted changes to " + plain(phrase.Some(m.Uncommitted)) + "\n"
	}
	return text
}
