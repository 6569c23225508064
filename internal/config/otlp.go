package config

import (
	"errors"
	"net/url"
)

// OTLP is the collector that plugins' spans go to.
type OTLP struct {
	Endpoint string            `toml:"endpoint"`
	Headers  map[string]string `toml:"headers"`
}

func (o OTLP) check() error {
	if u, err := url.Parse(o.Endpoint); o.Endpoint != "" && (err != nil || u.Host == "" || u.RawQuery != "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New(`endpoint is an http or https URL with no query, such as "http://127.0.0.1:4318"`)
	}
	return nil
}
