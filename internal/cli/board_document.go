package cli

// An issue's documents and attachments.

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// positional returns a command whose arguments set some fields. text, which may be nil, prints its result.
func positional[R any](a *app, use, short, method string, fields []string, options []option, text func(context.Context, *boardCall, R) string) *cobra.Command {
	return a.verb(use, short, method, options, func(ctx context.Context, c *boardCall, args []string) error {
		for n, arg := range args {
			c.fields[fields[n]] = arg
		}
		if text == nil {
			return answer[R](ctx, c, method, c.fields, nil)
		}
		return answer(ctx, c, method, c.fields, func(result R) (string, error) { return text(ctx, c, result), nil })
	})
}

// inColumns prints rows as ls does.
func inColumns(columns ...string) func(context.Context, *boardCall, []json.RawMessage) string {
	return func(ctx context.Context, c *boardCall, rows []json.RawMessage) string {
		return c.tabulate(ctx, noun{columns: columns}, rows)
	}
}

// stored returns content as it is, except that a terminal is given nothing to obey.
func stored(content string) string {
	if isTerminal(os.Stdout) {
		return indented(content)
	}
	return content
}

func (a *app) documentCommand() *cobra.Command {
	named := []string{"issueId", "key"}
	put := a.verb("put ISSUE KEY TEXT", "Store a document's next revision", api.DocumentPut.Name, []option{
		{"title", "title", "its `TITLE`", asString},
		{"message", "changeSummary", "say `WHAT` changed", asString},
		{"base", "baseRevisionId", "fail unless the latest revision has this `ID`", asString},
	}, func(ctx context.Context, c *boardCall, args []string) error {
		body, err := textArgument(args[2], api.MaxDocument)
		if err != nil {
			return err
		} else if !utf8.Valid(body) {
			return usage("the text is not UTF-8; use berth attachment add")
		}
		c.fields["issueId"], c.fields["key"], c.fields["body"] = args[0], args[1], string(body)
		return answer[any](ctx, c, api.DocumentPut.Name, c.fields, nil)
	})
	return group("document", "Keep plans and reports with an issue", put,
		positional(a, "ls ISSUE", "List an issue's documents", api.DocumentList.Name, named, nil,
			inColumns("KEY:key", "REVISION:latestRevisionNumber", "UPDATED:updatedAt", "TITLE:title")),
		positional(a, "show ISSUE KEY", "Print a document", api.DocumentShow.Name, named, []option{{"revision", "revision", "print revision `N`", asNumber}},
			func(_ context.Context, _ *boardCall, d api.Document) string { return stored(d.Body) }),
		positional(a, "log ISSUE KEY", "List a document's revisions", api.DocumentRevisions.Name, named, nil,
			inColumns("REVISION:revisionNumber", "CREATED:createdAt", "BY:createdByAgentId|createdByUserId", "CHANGE:changeSummary")),
		positional[any](a, "rm ISSUE KEY", "Delete a document and its revisions", api.DocumentRemove.Name, named, nil, nil),
	)
}

func (a *app) attachmentCommand() *cobra.Command {
	add := a.verb("add ISSUE FILE", "Attach a file, and print its id", api.AttachmentAdd.Name, []option{
		{"type", "contentType", "its content `TYPE` (default: a guess)", asString},
	}, func(ctx context.Context, c *boardCall, args []string) error {
		file, err := os.Open(args[1])
		if err != nil {
			return err
		}
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(file, api.MaxAttachment+1))
		if err != nil {
			return err
		} else if len(content) > api.MaxAttachment {
			return wire.Errorf(wire.CodeLimit, "%q has more than the limit of %d bytes", args[1], api.MaxAttachment)
		}
		c.fields["issueId"], c.fields["originalFilename"], c.fields["contentBase64"] = args[0], filepath.Base(args[1]), content
		return answer(ctx, c, api.AttachmentAdd.Name, c.fields, func(row api.Row) (string, error) { return row.ID + "\n", nil })
	})
	return group("attachment", "Keep files with an issue", add,
		positional(a, "ls ISSUE", "List an issue's attachments", api.AttachmentList.Name, []string{"issueId"}, nil,
			inColumns("ID:id", "BYTES:byteSize", "TYPE:contentType", "NAME:originalFilename")),
		positional(a, "get ATTACHMENT", "Write an attachment to standard output", api.AttachmentRead.Name, []string{"id"}, nil,
			func(_ context.Context, _ *boardCall, file api.AttachmentContent) string {
				return stored(string(file.Content))
			}),
		a.act("rm ATTACHMENT", "Delete an attachment", api.AttachmentRemove.Name),
	)
}
