package cli

// Starting a plugin of one's own.

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

//go:embed newplugin
var newPlugin embed.FS

const newPluginAdvice = `Build, install and try it, in %s:
  go mod tidy && go build
  berth plugin install .
  berth plugin tool %s greet '{"name": "Ada"}'
`

const unpublishedAdvice = `If Go cannot fetch this version of berth, as when you built it yourself, first run:
  go mod edit -replace github.com/berth/berth=PATH-OF-YOUR-CHECKOUT
`

func (a *app) pluginNewCommand() *cobra.Command {
	var checkout string
	cmd := a.local("new DIR", "Write a small Go plugin to start from", func(_ context.Context, args []string) error {
		dir, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		replace, advice := "", newPluginAdvice+unpublishedAdvice
		if checkout != "" {
			if checkout, err = filepath.Abs(checkout); err != nil {
				return err
			} else if _, err := os.Stat(filepath.Join(checkout, "plugin", "worker.go")); err != nil {
				return usage("--sdk must be a folder with berth's source, and %q is not", checkout)
			}
			replace, advice = fmt.Sprintf("\nreplace github.com/berth/berth => %q\n", checkout), newPluginAdvice
		}
		name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-")
		id := cmp.Or(strings.Trim(name[:min(len(name), 100)], "-"), "plugin")
		if err := writeNewPlugin(dir, strings.NewReplacer("{{ID}}", id, "{{VERSION}}", moduleVersion(), "{{REPLACE}}", replace)); err != nil {
			return err
		}
		return a.print(map[string]string{"id": id, "dir": dir}, func() string { return fmt.Sprintf(advice, plain(dir), id) })
	})
	cmd.Flags().StringVar(&checkout, "sdk", "", "build on the checkout of berth in `DIR`, not on the published module")
	return cmd
}

func writeNewPlugin(dir string, fill *strings.Replacer) error {
	names := []string{"go.mod", "main.go", "manifest.json"}
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return wire.Errorf(api.CodeConflict, "%s has a %s already; choose another folder", dir, name)
		}
	}
	err := os.MkdirAll(dir, 0o777)
	for _, name := range names {
		text, _ := newPlugin.ReadFile("newplugin/" + name + ".tmpl") // it is built in
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(fill.Replace(string(text))), 0o666)
		}
	}
	return err
}

// moduleVersion returns the version of berth's module that this binary was built from.
func moduleVersion() string {
	v := "v" + version.String()
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		v = info.Main.Version
	}
	v, _, _ = strings.Cut(v, "+")
	return v
}
