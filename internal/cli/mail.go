package cli

import "github.com/spf13/cobra"

func (a *app) mailCommands() []*cobra.Command { return nil }
