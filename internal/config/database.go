package config

import (
	"errors"
	"path/filepath"
	"time"
)

// Database is where the databases of plugins are.
type Database struct {
	URL      string   `toml:"url"`      // of a server to use in place of a private one
	Programs string   `toml:"programs"` // the folder with initdb and postgres
	Timeout  Duration `toml:"timeout"`  // of one statement
}

func (d Database) check() error {
	switch {
	case d.Programs != "" && !filepath.IsAbs(d.Programs):
		return errors.New("programs must be the absolute path of the folder that has initdb and postgres")
	case d.Timeout.Duration == 0 || d.Timeout.Duration > time.Hour:
		return errors.New("timeout must be more than 0, and at most 1h")
	}
	return nil
}
