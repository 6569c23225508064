package e2e

import (
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
)

func TestPluginLife(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		p := plugintest.Install(t, berthtest.New(t), build)
		if got := p.Action("echo", plugintest.Params{"text": "hi"}); got != `"hi"` {
			t.Fatal(got)
		}
	})
}
