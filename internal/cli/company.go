package cli

import "github.com/spf13/cobra"

// companyFlag adds --company to a command.
func companyFlag(cmd *cobra.Command, company *string, usage string) *cobra.Command {
	cmd.Flags().StringVar(company, "company", "", usage)
	return cmd
}
