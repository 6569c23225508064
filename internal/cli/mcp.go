package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/internal/mcp"
	"github.com/berth/berth/wire"
)

func (a *app) mcpCommand() *cobra.Command {
	return a.local("mcp", "Serve mail and the plugins' tools over MCP, on stdio", func(ctx context.Context, _ []string) error {
		return a.serveMCP(ctx, os.Stdout)
	})
}

// serveMCP also guards the daemon. An idle agent makes no call that would start
// a new one, and only a daemon can wake it for mail.
func (a *app) serveMCP(ctx context.Context, out io.Writer) error {
	return mcp.Serve(ctx, os.Stdin, out, a.newClient, func(ctx context.Context, use func(context.Context, *wire.Peer)) {
		launcher.Guard(ctx, a.home, use)
	})
}
