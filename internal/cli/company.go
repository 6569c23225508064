package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) companyCommand() *cobra.Command {
	var description string
	add := a.changing("add NAME", "Add a company", func(ctx context.Context, args []string) error {
		company, err := client.Do(ctx, a.client, api.CompanyAdd, api.CompanyAddParams{Op: a.operation(), Name: args[0], Description: description})
		if err != nil {
			return err
		}
		return a.print(company, func() string { return company.ID + "\n" })
	})
	add.Flags().StringVar(&description, "description", "", "what the company is for")

	list := a.command("ls", "List the companies, the default one first", func(ctx context.Context, _ []string) error {
		companies, err := client.Do(ctx, a.client, api.CompanyList, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(companies, func() string {
			t := newTable("ID", "PREFIX", "STATUS", "NAME")
			for _, c := range companies {
				t.add(c.ID, c.IssuePrefix, c.Status, c.Name)
			}
			return t.String()
		})
	})
	return group("company", "Keep one group's plugin data apart from another's", add, list)
}

// companyFlag adds --company to a command.
func companyFlag(cmd *cobra.Command, company *string, usage string) *cobra.Command {
	cmd.Flags().StringVar(company, "company", "", usage)
	return cmd
}
