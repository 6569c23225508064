// Berth hosts coding agents, and any other long-running program.
package main

import (
	"os"

	"github.com/berth/berth/internal/cli"
)

func main() { os.Exit(cli.Main()) }
