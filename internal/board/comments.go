package board

import (
	"cmp"
	"fmt"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
)

var comments = table[api.Comment]{noun: "comment"}

func bindComments(b binder) {
	command(b, api.IssueComment, func(s *scope, p api.CommentParams) (api.Comment, error) {
		i, err := issues.show(s, api.RowRef{ID: p.IssueID})
		if err = cmp.Or(err, about("body", checkText(p.Body))); err != nil {
			return api.Comment{}, err
		}
		return s.comment(&i, p.Body)
	})
	listing(b, api.IssueComments, ofIssue(comments))
	dispatch.Admit(b.table, api.IssueComment, nil)
	dispatch.Admit(b.table, api.IssueComments, nil)
}

// ofIssue is the kind by which the rows of an issue are listed.
func ofIssue[T any](t table[T]) kind[T] {
	return kind[T]{table: t, rules: map[string]rule{"issueId": ref(issues)}}
}

// comment adds to an issue's thread. What berth or a plugin says in its own name wakes nobody.
func (s *scope) comment(i *api.Issue, body string) (api.Comment, error) {
	c := api.Comment{
		Row: s.newRow(), IssueID: i.ID, Body: body, AuthorType: api.ActorSystem,
		AuthorAgentID: nullable(s.actor.AgentID), AuthorUserID: nullable(s.actor.UserID), CreatedByRunID: nullable(s.actor.RunID),
	}
	if s.actor.Type == api.ActorPlugin {
		c.AuthorPlugin = &s.actor.ID
	}
	if c.AuthorUserID != nil {
		c.AuthorType, c.AuthorAgentID = api.ActorUser, nil
	} else if c.AuthorAgentID != nil || s.actor.Type == api.ActorAgent {
		c.AuthorType = api.ActorAgent
	}
	err := cmp.Or(comments.put(s, &c), s.noteURLs(i.ID, "comment", c.ID, "", body), s.emit("issue.comment.created", "issue", i.ID, map[string]any{
		"commentId": c.ID, "bodySnippet": fmt.Sprintf("%.120s", body), "identifier": i.Identifier, "issueTitle": i.Title, "projectId": i.ProjectID,
	}), s.dismissOnComment(&c))
	if err == nil && c.AuthorType != api.ActorSystem && orEmpty(c.AuthorAgentID) != orEmpty(i.AssigneeAgentID) {
		_, err = s.wake(i, byAutomation, "it has a new comment")
	}
	return c, err
}
