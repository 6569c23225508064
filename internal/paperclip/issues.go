package paperclip

// Issues, their blockers, and the runs that work on them.

import (
	"cmp"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

func issueMethods() []Method {
	relations := plain[plugin.Relations, api.Relations]("")
	return []Method{
		custom(plugin.IssuesList, listIssues),
		lookup(plugin.IssuesGet, api.IssueShow, "issueId", Issue),
		custom(plugin.IssuesCreate, createIssue),
		custom(plugin.IssuesUpdate, func(b Board, p plugin.IssueUpdateParams) (any, error) {
			if err := b.checkOrigin(p.Patch["originKind"]); err != nil {
				return nil, err
			}
			return shaped(b.acting(p.Patch), api.IssueEdit, object{"id": p.IssueID, "patch": fields(p.Patch, "")}, Issue)
		}),
		relay(plugin.RelationsGet, api.IssueRelations, "issueId", relations),
		custom(plugin.RelationsSetBlockedBy, func(b Board, p plugin.SetBlockersParams) (any, error) {
			if _, err := do(b, api.IssueEdit, object{"id": p.IssueID, "patch": object{"blockedByIssueIds": p.BlockedByIssueIDs}}); err != nil {
				return nil, err
			}
			return shaped(b, api.IssueRelations, api.RowRef{ID: p.IssueID}, relations)
		}),
		custom(plugin.RelationsAddBlockers, func(b Board, p plugin.BlockersParams) (any, error) {
			return shaped(b, api.IssueBlock, api.BlockParams{ID: p.IssueID, Add: p.BlockerIssueIDs}, relations)
		}),
		custom(plugin.RelationsRemoveBlockers, func(b Board, p plugin.BlockersParams) (any, error) {
			return shaped(b, api.IssueBlock, api.BlockParams{ID: p.IssueID, Remove: p.BlockerIssueIDs}, relations)
		}),
		relay(plugin.IssuesAssertCheckoutOwner, api.IssueCheckout, "", plain[plugin.Checkout, api.Checkout]("adoptedFromRunId")),
		custom(plugin.IssuesRequestWakeup, func(b Board, p plugin.WakeupParams) (any, error) {
			return shaped(b, api.IssueWake, api.WakeParams{Issues: []string{p.IssueID}, Reason: p.Reason, IdempotencyKey: p.IdempotencyKey},
				func(b Board, all []api.Wakeup) (object, error) { return wakeup(b, all[0]) })
		}),
		custom(plugin.IssuesRequestWakeups, func(b Board, p plugin.WakeupsParams) (any, error) {
			all, err := Do(b, api.IssueWake, api.WakeParams{Issues: p.IssueIDs, Reason: p.Reason, IdempotencyKey: p.IdempotencyKeyPrefix})
			if err != nil {
				return nil, err
			}
			return each(b, all, wakeup)
		}),
		relay(plugin.IssuesGetSubtree, api.IssueSubtree, "", subtree),
		relay(plugin.IssuesGetOrchestration, api.IssueOrchestration, "", func(_ Board, o api.Orchestration) (object, error) {
			return Shape[plugin.Orchestration](o, "", object{"openBudgetIncidents": []object{}}), nil // berth has no budgets
		}),
	}
}

func wakeup(_ Board, w api.Wakeup) (object, error) { return Shape[plugin.Wakeup](w, "", nil), nil }

func listIssues(b Board, p plugin.IssueListParams) (any, error) {
	filter := fields(p, "")
	delete(filter, "includePluginOperations")
	if !p.IncludePluginOperations && cmp.Or(p.ProjectID, p.OriginKind, p.OriginKindPrefix, p.OriginID) == "" {
		filter["surfaceVisibility"] = "default"
	}
	return gather(b, api.IssueList, filter, Issue)
}

// checkOrigin refuses an origin that is not the plugin's own. The board lets a plugin's routine give another.
func (b Board) checkOrigin(kind any) error {
	own := "plugin:" + b.Actor.ID
	if text, _ := kind.(string); text != "" && !strings.HasPrefix(text+":", own+":") {
		return invalid("originKind: it must be %s, or start with %[1]s:", own)
	}
	return nil
}

func createIssue(b Board, p plugin.IssueCreateParams) (any, error) {
	if err := b.checkOrigin(p.OriginKind); err != nil {
		return nil, err
	}
	// Paperclip tells an operation by its origin, and the board by its visibility.
	if operation := "plugin:" + b.Actor.ID + ":operation"; strings.HasPrefix(p.OriginKind+":", operation+":") {
		p.SurfaceVisibility = cmp.Or(p.SurfaceVisibility, "plugin_operation")
	} else if p.SurfaceVisibility == "plugin_operation" {
		p.OriginKind = cmp.Or(p.OriginKind, operation)
	}
	from := p.InheritExecutionWorkspaceFromIssueID
	p.InheritExecutionWorkspaceFromIssueID = ""
	params := fields(p, "")
	if from != "" {
		source, err := Do(b, api.IssueShow, api.RowRef{ID: from})
		if err != nil {
			return nil, invalid("inheritExecutionWorkspaceFromIssueId: there is no issue %.80q", from)
		}
		theirs := recast[object](source)
		for _, name := range []string{"projectId", "executionWorkspaceId", "executionWorkspacePreference", "executionWorkspaceSettings"} {
			if params[name] == nil {
				params[name] = theirs[name]
			}
		}
	}
	return shaped(b, api.IssueAdd, params, Issue)
}

func subtree(b Board, tree api.Subtree) (object, error) {
	issues, err := each(b, tree.Issues, Issue)
	tree.Issues = nil
	o := Shape[plugin.Subtree](tree, "", object{"issues": issues})
	if tree.Documents != nil {
		documents := object{}
		for id, some := range tree.Documents {
			documents[id], _ = each(b, some, plain[plugin.DocumentSummary, api.DocumentSummary](unlocked)) // which cannot fail
		}
		o["documents"] = documents
	}
	return o, err
}
