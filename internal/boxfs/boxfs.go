// Package boxfs is the keeper's file service, and the calls that reach it.
//
// The keeper is inside its sandbox, so the kernel resolves every path there,
// whatever links the sandbox plants. But /proc shows the keeper more of itself
// than it shows others, so no path may end in it or pass through its links. No
// call opens a FIFO or a device. Paths are absolute.
//
// A write follows a link at the end of its path. A transfer does not resume when
// the daemon restarts: an upload then fails with outcome_unknown, and is safe to
// send again. An operation id does not compare a stream's content, so a repeat
// returns the first result, whatever it sends. Paths in calls are UTF-8; a file
// with any other name is reached through its folder's archive.
package boxfs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A process is one keeper, so these are for all its calls.
var (
	serving           sync.RWMutex // each call holds it for reading
	stopping, stopAll = context.WithCancel(context.Background())
)

// Shutdown ends the calls under way, and refuses any more. It returns once
// they have taken back what they had half written.
func Shutdown() {
	stopAll()
	serving.Lock()
	defer serving.Unlock()
}

// Serve answers the file methods of package api, and any other with [wire.CodeMethodNotFound].
func Serve(ctx context.Context, req *wire.Request) (any, error) {
	switch req.Method {
	case api.SandboxStat.Name:
		return serve(ctx, req, "look at", stat)
	case api.SandboxListFiles.Name:
		return serve(ctx, req, "list", list)
	case api.SandboxReadFile.Name:
		return serve(ctx, req, "read", read)
	case api.SandboxWriteFile.Name:
		return serve(ctx, req, "write", write)
	case api.SandboxMkdir.Name:
		return serve(ctx, req, "make the folder", mkdir)
	case api.SandboxRemoveFile.Name:
		return serve(ctx, req, "remove", remove)
	case api.SandboxTar.Name:
		return serve(ctx, req, "pack", pack)
	case api.SandboxUntar.Name:
		return serve(ctx, req, "extract into", extract)
	}
	return nil, wire.Errorf(wire.CodeMethodNotFound, "there is no method %.80q", req.Method)
}

func serve[P interface {
	Validate() error
	Target() api.FileTarget
}, R any](ctx context.Context, req *wire.Request, verb string, do func(context.Context, *wire.Peer, P) (R, error)) (any, error) {
	var p P
	if err := json.Unmarshal(req.Params, &p); err != nil {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "bad parameters: %w", err)
	}
	path := p.Target().Path
	if err := errors.Join(api.CheckPath(path), p.Validate()); err != nil {
		return nil, err
	}
	serving.RLock()
	defer serving.RUnlock()
	if err := stopping.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(stopping, cancel)()
	result, err := do(ctx, req.Peer, p)
	return result, explain(verb, path, err)
}

var codes = map[unix.Errno]string{
	unix.ENOENT: api.CodeNotFound,
	unix.EACCES: api.CodeForbidden, unix.EPERM: api.CodeForbidden, unix.EROFS: api.CodeForbidden,
	unix.EEXIST: api.CodeConflict, unix.EISDIR: api.CodeConflict, unix.ENOTDIR: api.CodeConflict,
	unix.ENOTEMPTY: api.CodeConflict, unix.EBUSY: api.CodeConflict, unix.EXDEV: api.CodeConflict,
	unix.ENOSPC: api.CodeStorageFull, unix.EDQUOT: api.CodeStorageFull,
	unix.ELOOP: api.CodeForbidden, unix.ENAMETOOLONG: wire.CodeLimit,
	unix.EFBIG: wire.CodeLimit, unix.EMLINK: wire.CodeLimit, unix.EMFILE: wire.CodeLimit,
}

var advice = map[unix.Errno]string{
	unix.EROFS:  "; a sandbox may write its working folder, its HOME, /tmp and mounts given as PATH:rw",
	unix.EBUSY:  "; it is a mount point",
	unix.ENOSPC: "; free some space, and try again",
	unix.ELOOP:  ", or one of the links in /proc, which berth does not follow",
}

// explain gives an error its code, and says what was tried.
func explain(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := err.(*fs.PathError); ok { //nolint:errorlint // only an outermost one repeats the path
		err = failure.Err
	}
	errno, _ := errors.AsType[unix.Errno](err)
	code, ok := codes[errno]
	if !ok {
		code = wire.CodeOf(err)
	}
	return wire.Errorf(code, "cannot %s %.200q in the sandbox: %w%s", verb, path, err, advice[errno])
}
