package board

// Texts that belong to an issue. Only a revision has a body.

import (
	"cmp"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

var (
	documents = table[api.DocumentSummary]{noun: "document", order: "doc->>'key'"}
	revisions = table[api.DocumentRevision]{noun: "revision", order: "doc->>'revisionNumber' DESC"}
)

func bindDocuments(b binder) {
	command(b, api.DocumentPut, putDocument)
	listing(b, api.DocumentList, ofIssue(documents))
	query(b, api.DocumentShow, showDocument)
	query(b, api.DocumentRevisions, listRevisions)
	command(b, api.DocumentRemove, removeDocument)
	dispatch.Admit(b.table, api.DocumentPut, nil)
	dispatch.Admit(b.table, api.DocumentList, nil)
	dispatch.Admit(b.table, api.DocumentShow, nil)
	dispatch.Admit(b.table, api.DocumentRevisions, nil)
	dispatch.Admit(b.table, api.DocumentRemove, nil)
}

func (s *scope) document(issue, key string) (none api.DocumentSummary, _ error) {
	i, err := issues.show(s, api.RowRef{ID: issue})
	if err != nil {
		return none, err
	}
	d, err := documents.first(s, is("issueId", i.ID).is("key", key))
	if d == nil {
		return none, cmp.Or(err, error(wire.Errorf(api.CodeNotFound, "key: %s has no document %.80q; berth document ls %[1]s lists them", i.Identifier, key)))
	}
	return *d, nil
}

func showDocument(s *scope, p api.DocumentRef) (none api.Document, _ error) {
	d, err := s.document(p.IssueID, p.Key)
	if err != nil {
		return none, err
	}
	r, err := revisions.first(s, is("documentId", d.ID).is("revisionNumber", cmp.Or(p.Revision, d.LatestRevisionNumber)))
	if r == nil {
		return none, cmp.Or(err, error(wire.Errorf(api.CodeNotFound, "revision: %s has none numbered %d; its latest is %d", d.Key, p.Revision, d.LatestRevisionNumber)))
	}
	d.Title = r.Title
	return api.Document{DocumentSummary: d, Body: r.Body}, nil
}

func listRevisions(s *scope, p api.DocumentRef) ([]api.DocumentRevision, error) {
	d, err := s.document(p.IssueID, p.Key)
	if err != nil {
		return nil, err
	}
	all, err := revisions.all(s, is("documentId", d.ID))
	for n := range all {
		all[n].Body = ""
	}
	return all, err
}

func (s *scope) checkDocument(p api.DocumentParams) error {
	if len(p.Body) > api.MaxDocument {
		return wire.Errorf(wire.CodeLimit, "body: it has %d bytes; the limit is %d", len(p.Body), api.MaxDocument)
	} else if strings.Contains(p.Body, "\x00") {
		return invalid("body: it has a NUL character")
	}
	_, err := like(`^[a-z0-9][a-z0-9_-]{0,63}$`, "up to 64 small letters, digits, _ or -")(s, encode(p.Key))
	return cmp.Or(about("key", err), s.vet("title", p.Title, line()), s.vet("format", p.Format, oneOf("markdown")), s.vet("changeSummary", p.ChangeSummary, line()))
}

func putDocument(s *scope, p api.DocumentParams) (none api.Document, _ error) {
	i, err := s.changeable(p.IssueID)
	if err = cmp.Or(err, s.checkDocument(p)); err != nil {
		return none, err
	}
	event, agent, user := "issue.document.updated", nullable(s.actor.AgentID), nullable(s.actor.UserID)
	d, err := s.document(i.ID, p.Key)
	if wire.CodeOf(err) == api.CodeNotFound {
		event, d = "issue.document.created", api.DocumentSummary{
			Row: s.newRow(), IssueID: i.ID, Key: p.Key, Format: "markdown", CreatedByAgentID: agent, CreatedByUserID: user,
		}
		err = room(s, documents, is("issueId", i.ID), api.MaxBoardList, "issueId: it has too many documents")
	}
	if err != nil {
		return none, err
	} else if p.BaseRevisionID != "" && p.BaseRevisionID != d.LatestRevisionID {
		return none, wire.Errorf(api.CodeConflict, "baseRevisionId: it is not the latest revision of %s; read the document again", d.Key)
	}
	r := api.DocumentRevision{
		Row: s.newRow(), DocumentID: d.ID, RevisionNumber: d.LatestRevisionNumber + 1, Title: cmp.Or(nullable(p.Title), d.Title),
		Body: p.Body, ChangeSummary: nullable(p.ChangeSummary), CreatedByAgentID: agent, CreatedByUserID: user,
	}
	d.Title, d.LatestRevisionID, d.LatestRevisionNumber = r.Title, r.ID, r.RevisionNumber
	d.UpdatedAt, d.UpdatedByAgentID, d.UpdatedByUserID = s.now, agent, user
	return api.Document{DocumentSummary: d, Body: p.Body}, cmp.Or(
		documents.put(s, &d),
		revisions.put(s, &r),
		revisions.drop(s, is("documentId", d.ID).is("revisionNumber", r.RevisionNumber-api.MaxDocumentRevisions)),
		s.documentChanged(&i, &d, event),
	)
}

func removeDocument(s *scope, p api.DocumentRemoveParams) (none api.DocumentSummary, _ error) {
	i, err := s.changeable(p.IssueID)
	if err != nil {
		return none, err
	}
	d, err := s.document(i.ID, p.Key)
	if err != nil {
		return none, err
	}
	return d, cmp.Or(
		documents.drop(s, where{}.and("id = ?", d.ID)),
		revisions.drop(s, is("documentId", d.ID)),
		s.documentChanged(&i, &d, "issue.document.deleted"),
	)
}

// documentChanged also ends the requests about the document, so that nobody accepts a text that they have not seen.
func (s *scope) documentChanged(i *api.Issue, d *api.DocumentSummary, event string) error {
	return cmp.Or(s.tell(i, event, map[string]any{
		"documentId": d.ID, "key": d.Key, "documentKey": d.Key, "title": d.Title, "format": d.Format, "revisionNumber": d.LatestRevisionNumber,
	}), s.dismiss(where{}.and("doc->>'$.payload.target.documentId' = ?", d.ID), "expired", "stale_target"))
}
