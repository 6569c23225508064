package sandbox

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

// bindFiles passes the file methods on to the keeper.
func (s *Service) bindFiles(t *dispatch.Table) {
	dispatch.Bind(t, api.SandboxStat, func(ctx context.Context, p api.StatParams) (info api.FileInfo, err error) {
		err = s.askKeeper(ctx, api.SandboxStat.Name, &p, &p.FileTarget, &api.Upload{}, &info)
		return info, err
	})
	dispatch.Bind(t, api.SandboxListFiles, func(ctx context.Context, p api.ListFilesParams) (page api.FilePage, err error) {
		err = s.askKeeper(ctx, api.SandboxListFiles.Name, &p, &p.FileTarget, &api.Upload{}, &page)
		return page, err
	})
	dispatch.Bind(t, api.SandboxMkdir, func(ctx context.Context, p api.MkdirParams) (info api.FileInfo, err error) {
		err = s.askKeeper(ctx, api.SandboxMkdir.Name, &p, &p.FileTarget, &api.Upload{}, &info)
		return info, err
	})
	dispatch.Bind(t, api.SandboxRemoveFile, func(ctx context.Context, p api.RemoveFileParams) (api.Empty, error) {
		return api.Empty{}, s.askKeeper(ctx, api.SandboxRemoveFile.Name, &p, &p.FileTarget, &api.Upload{}, nil)
	})
	dispatch.Bind(t, api.SandboxWriteFile, func(ctx context.Context, p api.WriteFileParams) (info api.FileInfo, err error) {
		err = s.askKeeper(ctx, api.SandboxWriteFile.Name, &p, &p.FileTarget, &p.Upload, &info)
		return info, err
	})
	dispatch.Bind(t, api.SandboxUntar, func(ctx context.Context, p api.UntarParams) (done api.Extracted, err error) {
		err = s.askKeeper(ctx, api.SandboxUntar.Name, &p, &p.FileTarget, &p.Upload, &done)
		return done, err
	})
	dispatch.Bind(t, api.SandboxReadFile, func(ctx context.Context, p api.ReadFileParams) (api.Download, error) {
		return s.download(ctx, api.SandboxReadFile.Name, &p, &p.FileTarget, p.Stream)
	})
	dispatch.Bind(t, api.SandboxTar, func(ctx context.Context, p api.TarParams) (api.Download, error) {
		return s.download(ctx, api.SandboxTar.Name, &p, &p.FileTarget, p.Stream)
	})
}

// keeperFor connects to the keeper of a target's sandbox, and makes the target's path absolute.
func (s *Service) keeperFor(ctx context.Context, target *api.FileTarget) (*wire.Peer, error) {
	r, err := s.find(target.Sandbox)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(target.Path+"/", "~/") {
		target.Path = r.Home + target.Path[1:]
	} else if !path.IsAbs(target.Path) {
		target.Path = strings.TrimSuffix(r.Dir, "/") + "/" + target.Path // not cleaned: where .. leads depends on links
	}
	return s.open(ctx, r.ID)
}

// askKeeper makes a call whose params hold target and upload, and relays the upload's stream.
func (s *Service) askKeeper(ctx context.Context, method string, params any, target *api.FileTarget, upload *api.Upload, result any) (err error) {
	var input io.ReadCloser
	if upload.Input != nil {
		if input, err = transfer.Receive(ctx, dispatch.From(ctx).Peer, *upload.Input); err != nil {
			return err
		}
		defer input.Close()
	}
	keeper, err := s.keeperFor(ctx, target)
	if err != nil {
		return err
	}
	defer keeper.Close()
	if input == nil {
		return keeperFailure(ctx, keeper.Call(ctx, method, params, result))
	}
	return keeperFailure(ctx, transfer.Send(ctx, keeper, input, func(stream *uint32) error {
		upload.Input = stream
		return keeper.Call(ctx, method, params, result)
	}))
}

// download makes a call whose params hold target, and relays the stream that it may ask for.
func (s *Service) download(ctx context.Context, method string, params any, target *api.FileTarget, stream bool) (d api.Download, err error) {
	if !stream {
		err = s.askKeeper(ctx, method, params, target, &api.Upload{}, &d)
		d.Stream = 0
		return d, err
	}
	keeper, err := s.keeperFor(ctx, target)
	if err != nil {
		return d, err
	}
	var to *wire.Writer
	if err = keeperFailure(ctx, keeper.Call(ctx, method, params, &d)); err == nil {
		to, err = dispatch.From(ctx).Peer.Open(nil)
	}
	if err != nil {
		keeper.Close()
		return d, err
	}
	from := d.Stream
	s.work.Go(func() {
		defer keeper.Close()
		defer context.AfterFunc(s.ctx, func() { to.Fail(wire.Errorf(api.CodeUnavailable, "the daemon is stopping")) })()
		r, err := transfer.Receive(to.Context(), keeper, from)
		if err == nil {
			defer r.Close()
			_, err = io.Copy(to, r)
		}
		transfer.Finish(to, keeperFailure(s.ctx, err))
	})
	d.Stream = to.ID()
	return d, nil
}

// keeperFailure keeps the loss of a keeper from looking like that of the daemon, after which clients try again.
func keeperFailure(ctx context.Context, err error) error {
	if code := wire.CodeOf(err); ctx.Err() == nil && (code == wire.CodeClosed || code == wire.CodeCanceled) {
		return wire.Errorf(api.CodeUnavailable, "the sandbox stopped before it had finished; try again")
	}
	return err
}
