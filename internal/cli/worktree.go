package cli

import "github.com/spf13/cobra"

func (a *app) worktreeCommands() []*cobra.Command { return nil }
