package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) projectCommand() *cobra.Command {
	var dir string
	add := a.changing("add NAME", "Register a folder as a project", func(ctx context.Context, args []string) error {
		abs, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		project, err := client.Do(ctx, a.client, api.ProjectAdd, api.ProjectParams{Op: a.operation(), Name: args[0], Dir: abs})
		if err != nil {
			return err
		}
		return a.print(project, func() string { return project.ID + "\n" })
	})
	add.Flags().StringVar(&dir, "dir", ".", "the project's `FOLDER`, which must exist")

	list := a.command("ls", "List the projects", func(ctx context.Context, _ []string) error {
		projects, err := client.Do(ctx, a.client, api.ProjectList, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(projects, func() string {
			t := newTable("ID", "NAME", "FOLDER")
			for _, p := range projects {
				t.add(p.ID, p.Name, p.Dir)
			}
			return t.String()
		})
	})
	return group("project", "Register the folders in which agents can start sessions", add, list)
}
