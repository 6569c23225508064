package boxfs

import (
	"context"
	"io"
	"io/fs"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

// Stat describes what an absolute path leads to, in keeper's sandbox.
func Stat(ctx context.Context, keeper *wire.Peer, path string) (info api.FileInfo, err error) {
	err = keeper.Call(ctx, api.SandboxStat.Name, api.FileTarget{Path: path}, &info)
	return info, err
}

// Open reads a regular file from an offset, until it ends or ctx does.
func Open(ctx context.Context, keeper *wire.Peer, path string, offset int64) (io.ReadCloser, error) {
	var d api.Download
	p := api.ReadFileParams{FileTarget: api.FileTarget{Path: path}, Offset: offset, Stream: true}
	if err := keeper.Call(ctx, api.SandboxReadFile.Name, p, &d); err != nil {
		return nil, err
	}
	return transfer.Receive(ctx, keeper, d.Stream)
}

// Write makes or replaces a file, and makes the folders above it.
func Write(ctx context.Context, keeper *wire.Peer, path string, mode fs.FileMode, r io.Reader) error {
	p := api.WriteFileParams{FileTarget: api.FileTarget{Path: path}, Mode: new(uint32(mode.Perm()))}
	return transfer.Send(ctx, keeper, r, func(stream *uint32) error {
		p.Input = stream
		return keeper.Call(ctx, api.SandboxWriteFile.Name, p, nil)
	})
}

// Mkdir makes a folder and those above it, unless they exist.
func Mkdir(ctx context.Context, keeper *wire.Peer, path string) error {
	return keeper.Call(ctx, api.SandboxMkdir.Name, api.FileTarget{Path: path}, nil)
}
