package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/phrase"
)

func (a *app) sandboxLayerCommands() []*cobra.Command {
	return []*cobra.Command{a.sandboxDiffCommand(), a.applyCommand(), a.snapshotCommand(), a.forkCommand()}
}

func (a *app) sandboxDiffCommand() *cobra.Command {
	var p api.SandboxDiffParams
	cmd := a.command("diff BOX", "Show what a --cow sandbox has changed in its working folder", func(ctx context.Context, args []string) error {
		peer, err := a.connect(ctx)
		if err != nil {
			return err
		}
		defer peer.Close()
		shown := !a.json && isTerminal(os.Stdout)
		p.Sandbox, p.Stream, p.NoBinary = args[0], !p.Stat, shown
		var changes api.SandboxChanges
		if err := peer.Call(ctx, api.SandboxDiff.Name, p, &changes); err != nil {
			return err
		}
		defer a.noteSkipped(changes.Skipped)
		if p.Stat {
			return a.print(changes, func() string { return diffStat(api.Diff{Files: changes.Files, MoreFiles: changes.MoreFiles}) })
		}
		return a.printPatch(peer.Inbound(changes.Stream), func(patch []byte) any {
			changes.Stream = 0
			changes.SetPatch(patch)
			return changes
		})
	})
	cmd.Long = `Show what apply would bring out: how a sandbox's copy of the working folder
differs from what it was at creation, or at the last apply. Files that git
ignores count too. In a pipe or a file the patch is exact, with binary files,
so git apply takes it.`
	cmd.Flags().BoolVar(&p.Stat, "stat", false, "only list the files, with the lines added and deleted")
	return cmd
}

func (a *app) noteSkipped(paths []string) {
	if len(paths) > 0 && !a.json {
		fmt.Fprintf(os.Stderr, "berth: left out %s: a .git stays in its sandbox\n", plain(phrase.Some(paths)))
	}
}

func (a *app) applyCommand() *cobra.Command {
	cmd := a.changing("apply BOX", "Bring a --cow sandbox's changes out to the host's folder", func(ctx context.Context, args []string) error {
		applied, err := client.Do(ctx, a.client, api.SandboxApply, api.SandboxApplyParams{Op: a.operation(), Sandbox: args[0]})
		if err != nil {
			return err
		}
		defer a.noteSkipped(applied.Skipped)
		return a.print(applied, func() string {
			if len(applied.Files) == 0 {
				return plain(applied.Dir) + " already has all of the sandbox's changes\n"
			}
			return fmt.Sprintf("changed %s in %s\n", phrase.Count(len(applied.Files)+applied.MoreFiles, "file"), plain(applied.Dir))
		})
	})
	cmd.Long = `Make the changes that diff shows in the host's folder. If the host has changed
one of the same files meanwhile, nothing changes, and the files are named.
The sandbox carries on, and a later apply brings out what it does next.`
	return cmd
}

func (a *app) snapshotCommand() *cobra.Command {
	cmd := a.changing("snapshot BOX TEMPLATE", "Make a template of a sandbox's files", func(ctx context.Context, args []string) error {
		t, err := client.Do(ctx, a.client, api.SandboxSnapshot, api.SandboxCopyParams{Op: a.operation(), Sandbox: args[0], Name: args[1]})
		if err != nil {
			return err
		}
		return a.print(t, func() string { return t.ID + "\n" })
	})
	cmd.Long = `Make a template for sandbox create --from. The sandbox is paused while its own
files are copied. The host's folders that it sees are not part of the template,
and that includes a working folder without --cow.`
	return cmd
}

func (a *app) forkCommand() *cobra.Command {
	cmd := a.changing("fork BOX NEW", "Make a sandbox with the files and grants of another", func(ctx context.Context, args []string) error {
		fork, err := client.Do(ctx, a.client, api.SandboxFork, api.SandboxCopyParams{Op: a.operation(), Sandbox: args[0], Name: args[1]})
		if err != nil {
			return err
		}
		return a.print(fork, func() string { return fork.ID + "\n" })
	})
	cmd.Long = `Make a sandbox with a copy of another's files, and the same mounts, rules and
secrets. The other is paused meanwhile. Its processes and ports are not forked.
The two share the host's folders that they see, and that includes a working
folder without --cow.`
	return cmd
}

func (a *app) templateCommands() []*cobra.Command {
	list := a.command("ls", "List the templates", func(ctx context.Context, _ []string) error {
		templates, err := client.Do(ctx, a.client, api.TemplateList, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(templates, func() string {
			t := newTable("NAME", "FROM", "AGE", "FOLDER", "USED BY")
			for _, template := range templates {
				t.add(template.Name, template.Sandbox, age(template.CreatedAt), template.Dir, strings.Join(template.UsedBy, ", "))
			}
			return t.String()
		})
	})
	remove := a.changing("rm TEMPLATE…", "Delete a template; sandboxes made from it keep their files", func(ctx context.Context, args []string) error {
		return each(a, args, func(name string, op api.Op) (api.Template, error) {
			return client.Do(ctx, a.client, api.TemplateRemove, api.TemplateRemoveParams{Op: op, Template: name})
		}, silent)
	})
	return []*cobra.Command{group("template", "List and delete the templates that sandbox snapshot makes", list, remove)}
}
