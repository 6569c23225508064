// Package early runs the processes that there are many of, which are holders,
// keepers and runners, before the packages that they never use are initialized.
//
// Go initializes next whichever package is first by import path of those whose
// imports are done. That puts this one before SQLite, net/http and all that
// import them, which saves each such process 0.4 MB and a fifth of its start.
// Only the saving depends on that order.
package early

import (
	"os"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/keeper"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/runner"
)

func init() {
	switch os.Args[0] {
	case proctree.HolderName:
		os.Exit(holder.Main())
	case box.KeeperName:
		os.Exit(keeper.Main())
	case box.RunnerName:
		os.Exit(keeper.Runner(runner.Main))
	}
}
