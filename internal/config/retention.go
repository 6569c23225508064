package config

import "errors"

// Retention is what the daemon deletes by itself. A zero is a key that is not set.
type Retention struct {
	Sessions Duration `toml:"sessions"` // how long one is kept after its end
	History  Duration `toml:"history"`  // how long an entry of an agent's is kept
	Events   Size     `toml:"events"`   // the data in the event log
}

// minEvents leaves the daemon's own followers of the log time to read it.
const minEvents = 16 << 20

func (r Retention) check() error {
	if r.Events.Bytes != 0 && r.Events.Bytes < minEvents {
		return errors.New("events must be at least 16MiB")
	}
	return nil
}
