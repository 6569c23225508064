package sandbox

import (
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/layer"
)

// ClearTrials removes the folders and sockets that sandbox.support made before a time, and was killed over.
func ClearTrials(h home.Home, before time.Time) error {
	trial := regexp.MustCompile(`^\d+$|\.tr[y~]$`)
	entries, err := os.ReadDir(h.Run(""))
	for _, e := range entries {
		if !trial.MatchString(e.Name()) {
			continue
		} else if info, gone := e.Info(); gone != nil || info.ModTime().After(before) {
			continue
		}
		remove := os.Remove
		if e.IsDir() {
			remove = layer.RemoveAll
		}
		err = errors.Join(err, remove(h.Run(e.Name())))
	}
	return err
}
