package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

func (a *app) typeCommand() *cobra.Command {
	var p api.TypeParams
	cmd := a.changing("type SESSION [TEXT]", "Send text to a session", func(ctx context.Context, args []string) (err error) {
		p.Op, p.Session = a.operation(), args[0]
		if len(args) == 2 {
			if p.Data, err = textArgument(args[1], api.MaxInput); err != nil {
				return err
			}
		} else if !p.Enter && !p.EOF {
			return usage("TEXT is missing; give it, or - for standard input")
		}
		return do(ctx, a, api.SessionType, p)
	})
	cmd.Long = `Send text to a session, in one piece: as a paste, if its program has bracketed
paste on. TEXT may be - for standard input.`
	cmd.Flags().BoolVar(&p.Enter, "enter", false, "press Enter afterwards")
	cmd.Flags().BoolVar(&p.EOF, "eof", false, "then close a piped session's stdin, or press a terminal's C-d")
	return cmd
}

func (a *app) keysCommand() *cobra.Command {
	cmd := a.changing("keys SESSION KEY…", "Press keys in a session", func(ctx context.Context, args []string) error {
		return do(ctx, a, api.SessionKeys, api.KeysParams{Op: a.operation(), Session: args[0], Keys: args[1:]})
	})
	cmd.Long = `Press keys in a session, encoded as its program has asked.

A KEY is one character, or Enter, Escape, Tab, Space, Backspace, Up, Down, Left,
Right, Home, End, PageUp, PageDown, Insert, Delete or F1 to F12, after any of
C- (Ctrl), M- (Alt) and S- (Shift).`
	return cmd
}

func (a *app) resizeCommand() *cobra.Command {
	return a.changing("resize SESSION COLSxROWS", "Set the size of a session's terminal", func(ctx context.Context, args []string) error {
		size, err := parseSize(args[1])
		if err != nil {
			return err
		}
		return do(ctx, a, api.SessionResize, api.ResizeParams{Op: a.operation(), Session: args[0], Size: size})
	})
}

func (a *app) screenCommand() *cobra.Command {
	var p api.ScreenParams
	cmd := a.command("screen SESSION", "Print a session's screen as text", func(ctx context.Context, args []string) error {
		p.Session = args[0]
		screen, err := client.Do(ctx, a.client, api.SessionScreen, p)
		if err != nil {
			return err
		}
		return a.print(screen, func() string { return screen.Text })
	})
	cmd.Flags().BoolVar(&p.Scrollback, "scrollback", false, "start with the lines that have scrolled away")
	cmd.Flags().BoolVar(&p.ANSI, "ansi", false, "keep colours and styles")
	cmd.Flags().BoolVar(&p.Join, "join", false, "print a line that wrapped as one")
	return cmd
}

func (a *app) logsCommand() *cobra.Command {
	var p api.LogsParams
	var from offset
	var ack bool
	cmd := a.command("logs SESSION", "Print a session's output, byte for byte", func(ctx context.Context, args []string) error {
		p.Session, p.From = args[0], from.value
		if ack && p.From == nil {
			var err error
			if p.From, err = a.acked(ctx, p); err != nil {
				return err
			}
		}
		return a.logs(ctx, p, ack)
	})
	cmd.Long = `Print a session's output, byte for byte.

Where bytes are missing, a line on stderr says which. An offset given with
--from that has been dropped is an error, which names the oldest there is.`
	cmd.Flags().BoolVarP(&p.Follow, "follow", "f", false, "keep printing until the session ends")
	cmd.Flags().Var(&from, "from", "start at this byte offset (default: the oldest)")
	cmd.Flags().BoolVar(&p.Stderr, "stderr", false, "print a piped session's stderr instead")
	cmd.Flags().BoolVar(&ack, "ack", false, "act as a lossless session's reader: go on from the last acknowledgement, and acknowledge what is printed")
	return cmd
}

// acked returns where a log's last reader stopped, or nil if that has been dropped.
func (a *app) acked(ctx context.Context, p api.LogsParams) (*int64, error) {
	offsets, err := client.Do(ctx, a.client, api.SessionOffsets, api.Target{Session: p.Session})
	extent := offsets.Stdout
	if p.Stderr {
		extent = offsets.Stderr
	}
	if extent.Acked < extent.Oldest {
		return nil, err
	}
	return &extent.Acked, err
}

func (a *app) logs(ctx context.Context, p api.LogsParams, ack bool) error {
	var out io.Writer = os.Stdout
	chunks := &chunkWriter{}
	begun := false
	opts := client.LogOptions{
		Ack: ack,
		OnData: func(from int64, _ []byte) {
			if !begun && p.From == nil && from > 0 {
				a.warn(wire.Errorf(api.CodeOutputDropped, "the log has passed its limit, and starts at offset %d", from))
			}
			begun, chunks.from = true, from
		},
		OnMissing: func(span api.Span, err error) error {
			if !begun && p.From != nil && wire.CodeOf(err) == api.CodeOutputDropped {
				return err
			}
			begun = true
			return a.noteMissing(span, err)
		},
	}
	if a.json {
		out = chunks
	}
	return a.client.Logs(ctx, out, p, &opts)
}

// A chunkWriter prints output as JSON.
type chunkWriter struct{ from int64 }

func (w *chunkWriter) Write(p []byte) (int, error) {
	if err := writeJSON(os.Stdout, api.Chunk{Data: p, From: w.from, Next: w.from + int64(len(p))}); err != nil {
		return 0, err
	}
	return len(p), nil
}
