package plugindb

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/layer"
)

// Folder is the private server's folder in a home.
const Folder = "postgres"

// Backup writes the private server's data, as it is at one moment, as tar entries
// with no end marker. Their names are relative to the home. A running server is
// asked for them, and one that is not running cannot start meanwhile.
func Backup(ctx context.Context, h home.Home, w io.Writer) error {
	if _, err := os.Stat(filepath.Join(folder(h), "data")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	dir, err := os.Open(folder(h))
	if err != nil {
		return err
	}
	defer dir.Close()
	if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		_, err := layer.Pack(ctx, w, layer.Packing{Root: h.Dir, Paths: []string{Folder}})
		return err
	}
	if err := baseBackup(ctx, h, dir, tar.NewWriter(w)); err != nil {
		return fmt.Errorf("cannot copy the plugins' databases (%w); after berth daemon stop, a backup needs nothing of PostgreSQL", err)
	}
	return nil
}

func baseBackup(ctx context.Context, h home.Home, dir *os.File, out *tar.Writer) error {
	c, err := config.Load(h.Config)
	if err != nil {
		return err
	}
	found, err := findPrograms(ctx, c.Database.Programs, dir.Name())
	if err != nil {
		return err
	}
	server, err := filepath.EvalSymlinks(filepath.Join(found.dir, "postgres")) // its folder has the other programs
	if err != nil {
		return err
	}
	info, err := dir.Stat()
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	for _, name := range []string{Folder + "/", Folder + "/data/"} {
		if err := out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o700, Uid: int(owner.Uid), Gid: int(owner.Gid), ModTime: info.ModTime()}); err != nil {
			return err
		}
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(server), "pg_basebackup"), "--host", pathTo(dir.Name(), 3), "--port=5432", "--username=berth",
		"--no-password", "--pgdata=-", "--format=tar", "--wal-method=fetch", "--checkpoint=fast", "--no-manifest")
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{"LC_ALL=C"}, []*os.File{dir}, &complaint
	data, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if err = relay(out, tar.NewReader(data), owner); err != nil {
		data.Close()
	} else {
		_, err = io.Copy(io.Discard, data)
	}
	if failed := cmd.Wait(); failed != nil && complaint.Len() > 0 {
		return errors.New(strings.Join(strings.Fields(complaint.String()), " "))
	} else if err = cmp.Or(err, failed); err != nil {
		return err
	}
	return out.Flush()
}

// relay passes on the entries of a data folder, under their names in the home.
func relay(out *tar.Writer, in *tar.Reader, owner *syscall.Stat_t) error {
	for {
		h, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		h.Name, h.Uid, h.Gid, h.Format = path.Join(Folder, "data", h.Name), int(owner.Uid), int(owner.Gid), tar.FormatPAX
		if err := out.WriteHeader(h); err != nil {
			return err
		}
		if _, err := io.CopyN(out, in, h.Size); err != nil {
			return err
		}
	}
}
