package board

// Suggested tasks, which become issues when a person accepts them.

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/berth/berth/api"
)

func taskKeys(tasks []api.SuggestedTask) []string {
	return keysOf(tasks, func(t api.SuggestedTask) string { return t.ClientKey })
}

func taskIssue(t api.SuggestedTask) api.IssueParams {
	return api.IssueParams{
		Title: t.Title, Description: t.Description, Priority: t.Priority, ParentID: t.ParentID, ProjectID: t.ProjectID, GoalID: t.GoalID,
		AssigneeAgentID: t.AssigneeAgentID, AssigneeUserID: t.AssigneeUserID, BillingCode: t.BillingCode,
	}
}

// parentsFirst orders tasks, and fails if one's parent is missing or is its own descendant.
func parentsFirst(tasks []api.SuggestedTask) (ordered []api.SuggestedTask, _ error) {
	for left := slices.Clone(tasks); len(left) > 0; {
		done := append(taskKeys(ordered), "")
		n := slices.IndexFunc(left, func(t api.SuggestedTask) bool { return slices.Contains(done, t.ParentClientKey) })
		if n < 0 {
			return nil, invalid("parentClientKey: the parent of %.80q is left out, or makes a cycle", left[0].ClientKey)
		}
		ordered = append(ordered, left[n])
		left = slices.Delete(left, n, n+1)
	}
	return ordered, nil
}

// settleTasks drafts each issue, so that whoever suggests it hears of a mistake, and keeps the ids that its names stand for.
func settleTasks(s *scope, p *api.InteractionPayload) error {
	if err := cmp.Or(checkKeys("tasks", taskKeys(p.Tasks), 50), s.vet("defaultParentId", p.DefaultParentID, ref(issues))); err != nil {
		return err
	}
	for n := range p.Tasks {
		t := &p.Tasks[n]
		i, err := issueKind().draft(s, docOf(taskIssue(*t)))
		if err == nil {
			_, err = setOf(line())(s, encode(t.Labels))
			err = cmp.Or(about("labels", err), s.settleAssignee(new(api.Issue), i))
		}
		if err != nil {
			return about("tasks", err)
		}
		t.ParentID, t.ProjectID, t.GoalID = orEmpty(i.ParentID), orEmpty(i.ProjectID), orEmpty(i.GoalID)
		t.AssigneeAgentID, t.AssigneeUserID = orEmpty(i.AssigneeAgentID), orEmpty(i.AssigneeUserID)
	}
	_, err := parentsFirst(p.Tasks)
	return about("tasks", err)
}

func acceptTasks(s *scope, x *api.Interaction, p api.RespondParams) error {
	offered, chosen := taskKeys(x.Payload.Tasks), p.SelectedClientKeys
	if chosen == nil {
		chosen = offered
	}
	tasks, err := parentsFirst(slices.DeleteFunc(slices.Clone(x.Payload.Tasks), func(t api.SuggestedTask) bool { return !slices.Contains(chosen, t.ClientKey) }))
	if err = cmp.Or(checkAmong("selectedClientKeys", chosen, offered), checkKeys("selectedClientKeys", chosen, len(offered)), about("selectedClientKeys", err)); err != nil {
		return err
	}
	made, k := map[string]string{}, issueKind()
	k.rules["labelIds"] = setOf(func(s *scope, name json.RawMessage) (any, error) { return labelOrNew()(s.asSystem(), name) }) // also through a plugin
	for _, t := range tasks {
		params := taskIssue(t)
		params.ParentID, params.LabelIDs = cmp.Or(made[t.ParentClientKey], t.ParentID, x.Payload.DefaultParentID, x.IssueID), t.Labels
		params.Status = api.IssueTodo
		i, err := k.add(s, params)
		if err != nil {
			return about("task "+t.ClientKey, err)
		}
		made[t.ClientKey] = i.ID
		x.Result.CreatedTasks = append(x.Result.CreatedTasks, api.CreatedTask{
			ClientKey: t.ClientKey, IssueID: i.ID, Identifier: i.Identifier, Title: i.Title, ParentIssueID: *i.ParentID,
		})
	}
	x.Result.SkippedClientKeys = without(offered, chosen)
	return nil
}
