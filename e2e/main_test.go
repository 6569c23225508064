// Package e2e tests berth as its users meet it: the real binary, real
// terminals and real programs.
package e2e

import (
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) { berthtest.Main(m) }
