package api

// Methods for what is kept with an issue.
var (
	DocumentPut = declare[DocumentParams, Document]("document.put", PermWork,
		"Stores a new revision of an issue's document, which is added if its key is new.")
	DocumentList = declare[ThreadParams, []DocumentSummary]("document.list", PermObserve, "Lists an issue's documents, in order of key.")
	DocumentShow = declare[DocumentRef, Document]("document.show", PermObserve,
		"Returns a document, with the title and body of its latest revision or of an earlier one.")
	DocumentRevisions = declare[DocumentRef, []DocumentRevision]("document.revisions", PermObserve,
		"Lists a document's revisions without their bodies, newest first.")
	DocumentRemove = declare[DocumentRemoveParams, DocumentSummary]("document.remove", PermWork, "Deletes a document and its revisions.")

	AttachmentAdd  = declare[AttachmentParams, IssueAttachment]("attachment.add", PermWork, "Attaches a file to an issue.")
	AttachmentList = declare[ThreadParams, []IssueAttachment]("attachment.list", PermObserve, "Lists an issue's attachments, oldest first.")
	AttachmentRead = declare[AttachmentRef, AttachmentContent]("attachment.read", PermObserve,
		"Returns an attachment's bytes. They and their content type are untrusted: save them, and never show them as markup.")
	AttachmentRemove = declare[RowChange, IssueAttachment]("attachment.remove", PermWork, "Deletes an attachment.")
)

// Limits on documents and attachments.
const (
	MaxDocument          = 512 << 10 // bytes in a body
	MaxDocumentRevisions = 100       // that are kept of one document
	MaxAttachment        = 8 << 20   // bytes in one
	MaxAttachmentTotal   = 2 << 30   // bytes in all those of a company
)

// A DocumentSummary is a document without its body.
type DocumentSummary struct {
	Row
	IssueID              string  `json:"issueId"`
	Key                  string  `json:"key"` // such as plan
	Title                *string `json:"title"`
	Format               string  `json:"format"` // markdown
	LatestRevisionID     string  `json:"latestRevisionId"`
	LatestRevisionNumber int     `json:"latestRevisionNumber"`
	CreatedByAgentID     *string `json:"createdByAgentId"`
	CreatedByUserID      *string `json:"createdByUserId"`
	UpdatedByAgentID     *string `json:"updatedByAgentId"`
	UpdatedByUserID      *string `json:"updatedByUserId"`
}

// A Document is a text that belongs to an issue.
type Document struct {
	DocumentSummary
	Body string `json:"body"`
}

// A DocumentRevision is a document as one change left it.
type DocumentRevision struct {
	Row
	DocumentID       string  `json:"documentId"`
	RevisionNumber   int     `json:"revisionNumber"`
	Title            *string `json:"title"`
	Body             string  `json:"body,omitempty"`
	ChangeSummary    *string `json:"changeSummary"`
	CreatedByAgentID *string `json:"createdByAgentId"`
	CreatedByUserID  *string `json:"createdByUserId"`
}

// DocumentParams is a document's next revision.
type DocumentParams struct {
	Op
	In
	IssueID       string `json:"issueId"`
	Key           string `json:"key"` // up to 64 small letters, digits, _ or -
	Body          string `json:"body"`
	Title         string `json:"title,omitempty"` // by default the one that it has
	Format        string `json:"format,omitempty"`
	ChangeSummary string `json:"changeSummary,omitempty"`
	// BaseRevisionID makes the call fail with conflict unless that revision is still the latest.
	BaseRevisionID string `json:"baseRevisionId,omitempty"`
}

// DocumentRef names a document.
type DocumentRef struct {
	In
	IssueID  string `json:"issueId"`
	Key      string `json:"key"`
	Revision int    `json:"revision,omitempty"` // a revision's number; by default the latest
}

// DocumentRemoveParams names a document to delete.
type DocumentRemoveParams struct {
	Op
	In
	IssueID string `json:"issueId"`
	Key     string `json:"key"`
}

// An IssueAttachment is a file that belongs to an issue.
type IssueAttachment struct {
	Row
	IssueID          string  `json:"issueId"`
	OriginalFilename string  `json:"originalFilename"`
	ContentType      string  `json:"contentType"`
	ByteSize         int     `json:"byteSize"`
	SHA256           string  `json:"sha256"`
	CreatedByAgentID *string `json:"createdByAgentId"`
	CreatedByUserID  *string `json:"createdByUserId"`
	OriginatingRunID *string `json:"originatingRunId"`
}

// AttachmentParams is a file to attach.
type AttachmentParams struct {
	Op
	In
	IssueID          string `json:"issueId"`
	OriginalFilename string `json:"originalFilename"`      // with no folder
	ContentType      string `json:"contentType,omitempty"` // by default it is guessed from the content
	Content          []byte `json:"contentBase64"`
}

// AttachmentRef names an attachment to read.
type AttachmentRef struct {
	In
	ID       string `json:"id"`
	MaxBytes int    `json:"maxBytes,omitempty"` // a larger one is refused
}

// AttachmentContent is an attachment with its bytes.
type AttachmentContent struct {
	IssueAttachment
	Content []byte `json:"contentBase64"`
}
