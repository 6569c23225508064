package client

import (
	"context"
	"io"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

// Content is a file or an archive on its way out of a sandbox. Read gives
// io.EOF only once all of it has come. The caller closes it.
type Content struct {
	io.ReadCloser
	// Info describes what the path names.
	Info api.FileInfo
	// Estimate is as in [api.Download].
	Estimate int64
}

// ListFiles returns all that is in a folder of a sandbox, by name.
func (c *Client) ListFiles(ctx context.Context, folder api.FileTarget) (entries []api.FileInfo, err error) {
	if err := folder.Validate(); err != nil {
		return nil, err
	}
	for p := (api.ListFilesParams{FileTarget: folder}); ; {
		page, err := Do(ctx, c, api.SandboxListFiles, p)
		if err != nil {
			return nil, err
		}
		if entries = append(entries, page.Entries...); page.Next == "" {
			return entries, nil
		}
		p.After = page.Next
	}
}

// ReadFile streams a file of a sandbox, for as long as ctx lasts.
func (c *Client) ReadFile(ctx context.Context, p api.ReadFileParams) (*Content, error) {
	p.Stream = true
	return c.download(ctx, api.SandboxReadFile.Name, p)
}

// Tar streams a folder or a file of a sandbox as a tar archive, for as long as ctx lasts.
func (c *Client) Tar(ctx context.Context, p api.TarParams) (*Content, error) {
	p.Stream = true
	return c.download(ctx, api.SandboxTar.Name, p)
}

// WriteFile makes what r holds a file of a sandbox, and returns once that is in
// place. It is not tried again when the connection breaks, since r is spent.
// After an error, one last Read of r may still be under way.
func (c *Client) WriteFile(ctx context.Context, p api.WriteFileParams, r io.Reader) (info api.FileInfo, err error) {
	err = c.upload(ctx, api.SandboxWriteFile.Name, &p, &p.Upload, r, &info)
	return info, err
}

// Untar extracts the archive that r holds in a sandbox. It treats r as [Client.WriteFile] does.
func (c *Client) Untar(ctx context.Context, p api.UntarParams, r io.Reader) (done api.Extracted, err error) {
	err = c.upload(ctx, api.SandboxUntar.Name, &p, &p.Upload, r, &done)
	return done, err
}

type validator interface{ Validate() error }

func (c *Client) upload(ctx context.Context, method string, params validator, upload *api.Upload, r io.Reader, result any) error {
	if err := params.Validate(); err != nil { // JSON would alter a path that is not UTF-8
		return err
	}
	var peer *wire.Peer
	if err := c.persist(ctx, func(p *wire.Peer) error { peer = p; return nil }); err != nil {
		return err
	}
	err := transfer.Send(ctx, peer, r, func(stream *uint32) error {
		upload.Input = stream
		return peer.Call(ctx, method, params, result)
	})
	if ctx.Err() == nil && broke(err) {
		return wire.Errorf(api.CodeOutcomeUnknown, "the daemon went away during the transfer, so the sandbox has all of it or none; send it again")
	}
	return err
}

func (c *Client) download(ctx context.Context, method string, params validator) (content *Content, err error) {
	if err := params.Validate(); err != nil {
		return nil, err
	}
	err = c.persist(ctx, func(peer *wire.Peer) error {
		var d api.Download
		if err := peer.Call(ctx, method, params, &d); err != nil {
			return err
		}
		r, err := transfer.Receive(ctx, peer, d.Stream)
		if err == nil {
			content = &Content{r, d.Info, d.Estimate}
		}
		return err
	})
	return content, err
}
