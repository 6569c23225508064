package paperclip

// What belongs to an issue, and approvals.

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

const (
	humanAttribution = "issue.comments.create_human_attributed"
	unlocked         = "lockedAt lockedByAgentId lockedByUserId" // berth locks no document
)

func threadMethods() []Method {
	comment := plain[plugin.Comment, api.Comment]("presentation metadata")
	document := plain[plugin.Document, api.Document](unlocked)
	approval := plain[plugin.Approval, api.Approval]("")
	return []Method{
		listing(plugin.IssuesListComments, api.IssueComments, comment),
		custom(plugin.IssuesCreateComment, func(b Board, p plugin.CommentParams) (any, error) {
			if p.ActorUserID != "" && !b.Worker.Has(humanAttribution) {
				return nil, plugin.Errorf(plugin.CodeCapabilityDenied, "actorUserId: the plugin %s lacks the capability %s", b.Actor.ID, humanAttribution)
			}
			return shaped(b, api.IssueComment, fields(p, ""), comment)
		}),

		custom(plugin.IssuesCreateInteraction, func(b Board, p plugin.InteractionParams) (any, error) {
			if p.Interaction.AddresseeAgentID != "" {
				return nil, invalid("addresseeAgentId: only a person answers an interaction; give an agent an issue or a comment")
			}
			params := fields(p.Interaction, "")
			params["issueId"] = p.IssueID
			return shaped(b, api.InteractionAdd, params, interaction)
		}),
		custom(plugin.IssuesListInteractions, func(b Board, p plugin.IssueRef) (any, error) {
			if _, err := Do(b, api.IssueShow, api.RowRef{ID: p.IssueID}); err != nil { // without one, the board lists all
				return nil, err
			}
			return gather(b, api.InteractionList, fields(p, ""), interaction)
		}),
		relay(plugin.IssuesRespondInteraction, api.InteractionRespond, "interactionId", func(b Board, r api.Responded) (object, error) {
			o, err := interaction(b, r.Interaction)
			return object{"interaction": o, "applied": r.Applied}, err
		}),

		listing(plugin.IssuesListAttachments, api.AttachmentList, func(_ Board, a api.IssueAttachment) (object, error) {
			return Shape[plugin.Attachment](a, "issueCommentId", object{"assetId": a.ID, "provider": "berth", "objectKey": a.ID, "contentPath": ""}), nil
		}),
		lookup(plugin.IssuesGetAttachmentContent, api.AttachmentRead, "attachmentId", func(_ Board, a api.AttachmentContent) (object, error) {
			return Shape[plugin.AttachmentContent](a.IssueAttachment, "", object{"attachmentId": a.ID, "contentBase64": append([]byte{}, a.Content...)}), nil
		}),

		listing(plugin.DocumentsList, api.DocumentList, plain[plugin.DocumentSummary, api.DocumentSummary](unlocked)),
		custom(plugin.DocumentsGet, func(b Board, p plugin.DocumentRef) (any, error) {
			if _, err := Do(b, api.IssueShow, api.RowRef{ID: p.IssueID}); err != nil {
				return nil, err
			}
			return orNull(shaped(b, api.DocumentShow, fields(p, ""), document))
		}),
		relay(plugin.DocumentsUpsert, api.DocumentPut, "", document),
		custom(plugin.DocumentsDelete, func(b Board, p plugin.DocumentRef) (any, error) {
			if _, err := Do(b, api.IssueShow, api.RowRef{ID: p.IssueID}); err != nil {
				return nil, err
			}
			_, err := do(b, api.DocumentRemove, fields(p, ""))
			return orNull(nil, err)
		}),

		listing(plugin.ApprovalsList, api.ApprovalList, approval),
		lookup(plugin.ApprovalsGet, api.ApprovalShow, "approvalId", approval),
		relay(plugin.ApprovalsDecide, api.ApprovalDecide, "approvalId", func(b Board, d api.Decided) (object, error) {
			o, err := approval(b, d.Approval)
			return object{"approval": o, "applied": d.Applied}, err
		}),
	}
}

// interaction says, in each of Paperclip's ways, that only a person resolves one.
func interaction(_ Board, i api.Interaction) (object, error) {
	const policy = "human_only"
	return Shape[plugin.Interaction](i, "", object{
		"resolverPolicy": policy, "requestedResolverPolicy": policy, "effectiveResolverPolicy": policy,
		"resolverPolicyProvenance": "inherited", "effectiveResolverPolicySource": "company_cap",
		"legacyResolverPolicyAliases": object{"requested": "board_only", "effective": "board_only"},
	}), nil
}
