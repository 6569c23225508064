package board

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/api"
)

// A Remark is something in an issue's thread, as a run's task quotes it.
type Remark struct {
	At      time.Time
	Heading string
	Text    string
}

const maxRemarks = 50 // of each kind

// remarks returns what others had said on a run's issue when it started, oldest first.
func (s *scope) remarks(run *api.Run) (all []Remark, _ error) {
	thread, err := latest(s, comments, is("issueId", *run.IssueID), maxRemarks)
	for _, c := range thread {
		author := "berth"
		switch {
		case orEmpty(c.AuthorAgentID) == run.AgentID:
			continue
		case c.AuthorUserID != nil:
			author = s.personCalled(*c.AuthorUserID)
		case c.AuthorAgentID != nil:
			agent, failure := agents.get(s, *c.AuthorAgentID)
			author, err = "the agent "+agent.Name, cmp.Or(err, failure)
		case c.AuthorPlugin != nil:
			author = "the plugin " + *c.AuthorPlugin
		case c.AuthorType == api.ActorAgent:
			author = "an agent"
		}
		all = append(all, Remark{c.CreatedAt, "Comment by " + author, c.Body})
	}
	decided, failure := s.decisions(*run.IssueID)
	all, err = append(all, decided...), cmp.Or(err, failure)
	slices.SortStableFunc(all, func(a, b Remark) int { return a.At.Compare(b.At) })
	return slices.DeleteFunc(all, func(r Remark) bool { return r.At.After(*run.StartedAt) }), err
}

// personCalled names a member in a task. Members choose their names, so those are quoted.
func (s *scope) personCalled(user string) string {
	if m, err := members.get(s, user); err == nil {
		return fmt.Sprintf("the person %.80q", m.Name)
	}
	return "the person " + user
}
