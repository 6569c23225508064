package config

import (
	"errors"
	"strings"
)

// Attention is the command that runs when a session needs attention.
type Attention struct {
	Command []string `toml:"command"`
	Timeout Duration `toml:"timeout"`
}

func (a Attention) check() error {
	switch {
	case len(a.Command) > 0 && a.Command[0] == "", strings.Contains(strings.Join(a.Command, ""), "\x00"):
		return errors.New(`command is a program and its arguments, such as ["notify-send", "berth"]`)
	case a.Timeout.Duration == 0:
		return errors.New(`timeout must be more than 0, such as "30s"`)
	}
	return nil
}
