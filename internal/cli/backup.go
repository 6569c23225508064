package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/backup"
	"github.com/berth/berth/internal/daemon"
	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/wire"
)

func (a *app) backupCommand() *cobra.Command {
	var force bool
	cmd := a.local("backup FILE", "Save all of berth's state in one file, while sessions run", func(ctx context.Context, args []string) error {
		if err := launcher.Outside(); err != nil {
			return err
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		if args[0] != "-" {
			return a.backUpToFile(ctx, args[0], force)
		} else if isTerminal(os.Stdout) {
			return usage("a backup is not for a terminal; name a file, or redirect the output")
		}
		scratch, err := os.MkdirTemp("", "berth-backup-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		_, err = a.backUp(ctx, os.Stdout, scratch)
		return err
	})
	cmd.Long = `Save sessions and their output, mail, the board, sandboxes, worktrees, plugins and their databases, secrets and
config.toml as one .tar.gz file, or with -, on standard output. It holds the secrets with their key: keep it private.`
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE, once the new backup is complete")
	return cmd
}

// backUpToFile gives the file its name only when it is complete.
func (a *app) backUpToFile(ctx context.Context, path string, force bool) error {
	if info, err := os.Lstat(cmp.Or(path, ".")); err == nil && info.IsDir() {
		return wire.Errorf(api.CodeConflict, "%s is a folder; name a file, such as %s", cmp.Or(path, "."), filepath.Join(path, "berth.tar.gz"))
	} else if err == nil && !info.Mode().IsRegular() {
		return wire.Errorf(api.CodeConflict, "%s is not a plain file; name one, or write to it with berth backup - >FILE", path)
	} else if err == nil && !force {
		return wire.Errorf(api.CodeConflict, "%s exists; choose another name, or replace it with --force", path)
	}
	dir, err := filepath.Abs(filepath.Dir(path)) // SQLite is given a URL, which cannot be relative
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, ".berth-backup-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.RemoveAll(scratch)
	f, err := os.OpenFile(filepath.Join(scratch, "partial"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	report, err := a.backUp(ctx, f, scratch)
	size, _ := f.Seek(0, io.SeekCurrent) // only for the message
	if err = cmp.Or(err, f.Sync(), f.Close()); errors.Is(err, syscall.ENOSPC) || wire.CodeOf(err) == api.CodeStorageFull {
		return wire.Errorf(api.CodeStorageFull, "the disk that holds %s has no room for the backup and a copy of the database; free some space, or name another place", dir)
	} else if err != nil {
		return err
	} else if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	return a.print(struct {
		backup.Report
		File  string `json:"file"`
		Bytes int64  `json:"bytes"`
	}{report, path, size}, func() string { return fmt.Sprintf("wrote %s (%s)\n", plain(path), byteCount(float64(size))) })
}

func (a *app) backUp(ctx context.Context, w io.Writer, scratch string) (backup.Report, error) {
	shown := a.progress(nil, 0)
	report, err := backup.Write(ctx, a.home, io.MultiWriter(w, shown), scratch)
	if shown.finish(err); ctx.Err() != nil {
		return report, errors.New("the backup was interrupted")
	}
	a.warnOf(report)
	return report, err
}

func (a *app) warnOf(report backup.Report) {
	for _, warning := range report.Warnings {
		fmt.Fprintln(os.Stderr, "berth:", plain(warning))
	}
}

func (a *app) restoreCommand() *cobra.Command {
	var o backup.Options
	cmd := a.local("restore FILE", "Put back the state that berth backup saved", func(ctx context.Context, args []string) (err error) {
		if err := launcher.Outside(); err != nil {
			return err
		}
		f, size := os.Stdin, int64(0)
		if args[0] != "-" {
			if f, err = os.Open(args[0]); err != nil {
				return err
			}
			defer f.Close()
		} else if isTerminal(f) {
			return usage("a backup does not come from a terminal; name a file, or redirect the input")
		}
		if info, err := f.Stat(); err == nil {
			size = info.Size()
		}
		o.Schemas, o.Credentials = daemon.Schemas(), access.Count
		ctx, stop := interruptible(ctx)
		defer stop()
		in, out := io.Pipe() // since a read of standard input cannot be interrupted
		context.AfterFunc(ctx, func() { in.Close() })
		go func() {
			_, err := io.Copy(out, f)
			out.CloseWithError(err)
		}()
		shown := a.progress(in, size)
		report, err := backup.Restore(ctx, a.home, shown, o)
		if shown.finish(err); errors.Is(err, context.Canceled) {
			return errors.New("the restore was interrupted, and nothing was changed")
		} else if err != nil {
			return err
		}
		a.warnOf(report)
		return a.print(report, func() string {
			text := fmt.Sprintf("restored the backup of %s; berth restart --lost runs its sessions again\n", report.CreatedAt.Local().Format(time.DateTime))
			if report.Replaced != "" {
				text += fmt.Sprintf("what was here before is in %s; delete that when you no longer need it\n", plain(report.Replaced))
			}
			return text
		})
	})
	cmd.Long = `Make the state folder what it was when FILE, or with -, standard input was written. Nothing changes unless the whole
backup is sound, and nothing is deleted: what the folder held is moved aside. Worktrees that still exist stay as they are.`
	cmd.Flags().BoolVar(&o.Force, "force", false, "replace a state folder that has a database")
	cmd.Flags().BoolVar(&o.Stop, "stop", false, "stop its running sessions and sandboxes first")
	return cmd
}
