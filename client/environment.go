package client

import (
	"context"
	"io"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// Login runs an agent's login in an environment. It treats its streams as [Client.Exec] does, and is not retried either.
func (c *Client) Login(ctx context.Context, p api.EnvironmentLoginParams, stdin io.Reader, stdout io.Writer) (exit api.EnvironmentExit, _ error) {
	err := c.converse(ctx, stdin, stdout, io.Discard, func(peer *wire.Peer, stdin *uint32, tag string) ([]uint32, error) {
		p.Stdin, p.Tag = stdin, tag
		err := peer.Call(ctx, api.EnvironmentLogin.Name, p, &exit)
		return exit.Streams, err
	})
	return exit, err
}

// Relay runs the calling session's command in its environment, likewise. It is what such a session's program calls.
func (c *Client) Relay(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (exit api.EnvironmentExit, _ error) {
	err := c.converse(ctx, stdin, stdout, stderr, func(peer *wire.Peer, stdin *uint32, tag string) ([]uint32, error) {
		err := peer.Call(ctx, api.EnvironmentRun.Name, api.EnvironmentStreams{Stdin: stdin, Tag: tag}, &exit)
		return exit.Streams, err
	})
	return exit, err
}
