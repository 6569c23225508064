package boxfs

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

// maxPageText keeps a page of long links within a message, even if JSON escapes every byte.
const maxPageText = 1 << 20

func stat(_ context.Context, _ *wire.Peer, p api.StatParams) (api.FileInfo, error) {
	if p.NoFollow {
		return look(p.Path, unix.O_NOFOLLOW)
	}
	return look(p.Path, 0)
}

func list(_ context.Context, _ *wire.Peer, p api.ListFilesParams) (api.FilePage, error) {
	page := api.FilePage{Entries: []api.FileInfo{}}
	after, err := hex.DecodeString(p.After) // a name need not be UTF-8
	if err != nil {
		return page, wire.Errorf(wire.CodeInvalidArgument, "after must be the next of an earlier page")
	}
	dir, err := openFolder(p.Path)
	if err != nil {
		return page, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return page, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name <= string(after) })
	slices.Sort(names)
	fd, text := int(dir.Fd()), 0
	for i, name := range names {
		if len(page.Entries) == api.MaxFilePage || text > maxPageText {
			page.Next = hex.EncodeToString([]byte(names[i-1]))
			break
		}
		var st unix.Stat_t
		if err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return page, err
		}
		info := describe(&st, fd, name)
		page.Entries, text = append(page.Entries, info), text+len(name)+len(info.Link)
	}
	return page, nil
}

func read(ctx context.Context, peer *wire.Peer, p api.ReadFileParams) (d api.Download, err error) {
	f, info, err := openContent(p.Path, unix.O_RDONLY)
	if err != nil {
		return d, err
	}
	if d.Info = info; info.Type == api.TypeFolder {
		f.Close()
		return d, unix.EISDIR
	}
	if p.Length == 0 {
		p.Length = math.MaxInt64
	}
	return deliver(ctx, peer, d, p.Stream, f, func(_ context.Context, w io.Writer) error {
		_, err := io.CopyBuffer(w, io.NewSectionReader(f, p.Offset, p.Length), make([]byte, 128<<10))
		return err
	})
}

func pack(ctx context.Context, peer *wire.Peer, p api.TarParams) (d api.Download, err error) {
	exclude, err := archive.Compile(p.Exclude)
	if err != nil {
		return d, err
	}
	f, info, err := openContent(p.Path, unix.O_RDONLY)
	if err != nil {
		return d, err
	}
	d.Info = info
	root := isRoot(f)
	source := archive.Source{File: f, Name: info.Name, Exclude: exclude, Hollow: func(path string, fd int) bool {
		return root && slices.Contains(mounted, strings.TrimPrefix(path, "./")) || isProc(fd)
	}}
	if p.FollowLinks {
		source.Follow = func(link string) (*os.File, error) {
			f, _, err := openContent(p.Path+"/"+link, unix.O_RDONLY)
			return f, err
		}
	}
	if p.Estimate {
		if d.Estimate, err = source.Estimate(ctx); err != nil {
			f.Close()
			return d, err
		}
	}
	return deliver(ctx, peer, d, p.Stream, f, source.Pack)
}

// deliver adds to d what produce writes, or a stream of that. Afterwards it closes f.
func deliver(ctx context.Context, peer *wire.Peer, d api.Download, stream bool, f *os.File, produce func(context.Context, io.Writer) error) (api.Download, error) {
	if !stream {
		defer f.Close()
		var content inline
		err := produce(ctx, &content)
		d.Data = append([]byte{}, content.buf.Bytes()...)
		return d, err
	}
	w, err := peer.Open(nil)
	if err != nil {
		f.Close()
		return d, err
	}
	go func() { // the stream's end, or the peer's, ends it
		defer f.Close()
		transfer.Finish(w, explain("read", f.Name(), produce(w.Context(), w)))
	}()
	d.Stream = w.ID()
	return d, nil
}

// inline collects content for a reply.
type inline struct{ buf bytes.Buffer }

func (c *inline) Write(p []byte) (int, error) {
	if c.buf.Len()+len(p) > api.MaxInline {
		return 0, wire.Errorf(wire.CodeLimit, "it has more than the limit of %d bytes for a reply; ask for a stream, or for less", api.MaxInline)
	}
	return c.buf.Write(p)
}
