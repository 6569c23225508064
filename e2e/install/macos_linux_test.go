package install

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// A build for macOS would compile every dependency again, which takes several times as long.
func TestTheSourceTypeChecksForMacOS(t *testing.T) {
	t.Parallel()
	all, err := packages.Load(&packages.Config{
		Mode: packages.LoadAllSyntax &^ packages.NeedTypesInfo, Dir: checkout,
		Env: append(os.Environ(), "CGO_ENABLED=0", "GOOS=darwin", "GOARCH=arm64"),
	}, "./...")
	if err != nil || len(all) == 0 {
		t.Fatalf("%d packages were loaded: %v", len(all), err)
	}
	for p := range packages.Postorder(all) {
		for _, err := range p.Errors {
			t.Error(err)
		}
	}
}
