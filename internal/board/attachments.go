package board

// Files that belong to an issue. Their bytes are in the database, so that they commit with their rows.

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

var attachments = table[api.IssueAttachment]{noun: "attachment"}

func attachmentSchema() store.Schema {
	schema := attachments.schema("issueId", "byteSize")
	schema.Steps[0] += "CREATE TABLE attachment_contents (id TEXT NOT NULL UNIQUE REFERENCES board_attachments (id) ON DELETE CASCADE, content BLOB);"
	return schema
}

func bindAttachments(b binder) {
	command(b, api.AttachmentAdd, attach)
	listing(b, api.AttachmentList, ofIssue(attachments))
	query(b, api.AttachmentRead, readAttachment)
	command(b, api.AttachmentRemove, func(s *scope, p api.RowChange) (api.IssueAttachment, error) {
		a, err := attachments.show(s, api.RowRef{ID: p.ID})
		if err != nil {
			return a, err
		}
		i, err := s.changeable(a.IssueID)
		if err != nil {
			return a, err
		}
		return a, cmp.Or(attachments.drop(s, where{}.and("id = ?", a.ID)), s.tell(&i, "issue.attachment.deleted", map[string]any{"attachmentId": a.ID}))
	})
	dispatch.Admit(b.table, api.AttachmentAdd, nil)
	dispatch.Admit(b.table, api.AttachmentList, nil)
	dispatch.Admit(b.table, api.AttachmentRead, nil)
	dispatch.Admit(b.table, api.AttachmentRemove, nil)
}

func (s *scope) checkAttachment(p api.AttachmentParams) error {
	used, _, err := store.One(s.q, store.Value[int64], "SELECT coalesce(sum(doc->>'byteSize'), 0) FROM board_attachments WHERE company = ?", s.company.ID)
	switch _, _, malformed := mime.ParseMediaType(p.ContentType); {
	case err != nil:
		return err
	case len(p.Content) > api.MaxAttachment:
		return wire.Errorf(wire.CodeLimit, "contentBase64: it has %d bytes; the limit is %d", len(p.Content), api.MaxAttachment)
	case used+int64(len(p.Content)) > api.MaxAttachmentTotal:
		return wire.Errorf(wire.CodeLimit, "contentBase64: a company's attachments have at most %d GiB; remove some", api.MaxAttachmentTotal>>30)
	case malformed != nil || !strings.Contains(p.ContentType, "/") || checkLine(p.ContentType) != nil:
		return invalid("contentType: it must be like text/plain, not %.80q", p.ContentType)
	case strings.ContainsAny(p.OriginalFilename, `/\`) || strings.Trim(p.OriginalFilename, ".") == "":
		return invalid("originalFilename: it must be a file's name with no folder, not %.80q", p.OriginalFilename)
	}
	return about("originalFilename", checkLine(p.OriginalFilename))
}

func attach(s *scope, p api.AttachmentParams) (none api.IssueAttachment, _ error) {
	p.ContentType = cmp.Or(p.ContentType, http.DetectContentType(p.Content))
	i, err := s.changeable(p.IssueID)
	if err = cmp.Or(err, s.checkAttachment(p), room(s, attachments, is("issueId", i.ID), api.MaxBoardList, "issueId: it has too many attachments")); err != nil {
		return none, err
	}
	a := api.IssueAttachment{
		Row: s.newRow(), IssueID: i.ID, OriginalFilename: p.OriginalFilename, ContentType: p.ContentType,
		ByteSize: len(p.Content), SHA256: fmt.Sprintf("%x", sha256.Sum256(p.Content)),
		CreatedByAgentID: nullable(s.actor.AgentID), CreatedByUserID: nullable(s.actor.UserID), OriginatingRunID: nullable(s.actor.RunID),
	}
	if err := attachments.put(s, &a); err != nil {
		return none, err
	}
	_, err = s.tx.Exec("INSERT INTO attachment_contents VALUES (?, ?)", a.ID, p.Content)
	return a, cmp.Or(err, s.tell(&i, "issue.attachment.created", map[string]any{
		"attachmentId": a.ID, "originalFilename": a.OriginalFilename, "contentType": a.ContentType, "byteSize": a.ByteSize,
	}))
}

func readAttachment(s *scope, p api.AttachmentRef) (none api.AttachmentContent, _ error) {
	a, err := attachments.show(s, api.RowRef{ID: p.ID})
	if err != nil {
		return none, err
	} else if p.MaxBytes != 0 && a.ByteSize > p.MaxBytes {
		return none, wire.Errorf(wire.CodeLimit, "maxBytes: the attachment has %d bytes, which is more than %d", a.ByteSize, p.MaxBytes)
	}
	content, found, err := store.One(s.q, store.Value[[]byte], "SELECT content FROM attachment_contents WHERE id = ?", a.ID)
	if !found && err == nil {
		err = wire.Errorf(api.CodeNotFound, "attachmentId: it has just been removed")
	}
	return api.AttachmentContent{IssueAttachment: a, Content: append([]byte{}, content...)}, err
}
