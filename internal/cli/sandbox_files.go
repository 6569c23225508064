package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/config"
)

func (a *app) sandboxFileCommands() []*cobra.Command {
	return []*cobra.Command{a.cpCommand(), a.untarCommand(), a.tarCommand()}
}

func (a *app) untarCommand() *cobra.Command {
	var p api.UntarParams
	cmd := a.changing("untar BOX PATH", "Extract the archive on standard input into a sandbox", func(ctx context.Context, args []string) error {
		if isTerminal(os.Stdin) {
			return usage("the archive comes from standard input; add < FILE, or pipe it in")
		}
		p.Op, p.Sandbox, p.Path = a.operation(), args[0], args[1]
		bar := a.progress(os.Stdin, remaining(os.Stdin))
		done, err := a.client.Untar(ctx, p, bar)
		if bar.finish(err); err != nil {
			return err
		}
		return a.print(done, nil)
	})
	cmd.Long = `Extract the tar archive on standard input, plain or gzip, into a folder of a
sandbox. The folder is made if it is missing. An archive that is malformed,
escapes the folder or passes a limit changes nothing.`
	archiveFlags(cmd, &p.ArchiveLimit)
	return cmd
}

func (a *app) tarCommand() *cobra.Command {
	cmd := a.command("tar BOX PATH", "Write a sandbox's folder to standard output, as an archive", func(ctx context.Context, args []string) error {
		if isTerminal(os.Stdout) {
			return usage("the archive goes to standard output; add > FILE, or pipe it on")
		}
		content, err := a.client.Tar(ctx, api.TarParams{FileTarget: api.FileTarget{Sandbox: args[0], Path: args[1]}, Estimate: a.showsProgress()})
		if err != nil {
			return err
		}
		defer content.Close()
		bar := a.progress(content, content.Estimate)
		_, err = io.Copy(os.Stdout, bar)
		bar.finish(err)
		return err
	})
	cmd.Long = `Write a folder of a sandbox to standard output as a tar archive, with names
that start at that folder. PATH may also be one file.`
	return cmd
}

func archiveFlags(cmd *cobra.Command, limit *api.ArchiveLimit) {
	cmd.Flags().Func("max-size", "refuse more than this `SIZE` when unpacked (default 16GiB)", func(text string) error {
		var size config.Size
		err := size.UnmarshalText([]byte(text))
		limit.MaxBytes = size.Bytes
		return err
	})
	cmd.Flags().IntVar(&limit.MaxEntries, "max-entries", api.DefaultArchiveEntries, "refuse more than `N` files and folders")
}

// remaining returns how much of f is left to read, or 0 if that is not known.
func remaining(f *os.File) int64 {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	at, _ := f.Seek(0, io.SeekCurrent)
	return info.Size() - at
}
