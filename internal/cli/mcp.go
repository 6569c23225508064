package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	return a.local("mcp", "Serve mail as MCP tools, on stdio", func(ctx context.Context, _ []string) error {
		return mcp.Serve(ctx, os.Stdin, os.Stdout, a.newClient)
	})
}
