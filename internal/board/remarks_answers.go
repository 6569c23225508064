package board

// Answers and decisions, in words.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
)

// promptOf is what an interaction asks first.
func promptOf(x *api.Interaction) string {
	switch x.Kind {
	case api.AskQuestions:
		return x.Payload.Questions[0].Prompt
	case api.AskTasks:
		return "Add these issues? " + strings.Join(keysOf(x.Payload.Tasks, func(t api.SuggestedTask) string { return t.Title }), "; ")
	}
	return x.Payload.Prompt
}

// decisions returns the newest answers and decisions on an issue.
func (s *scope) decisions(issue string) (all []Remark, _ error) {
	answered, err := latest(s, interactions, is("issueId", issue).and("doc->>'resolvedByUserId' IS NOT NULL"), maxRemarks)
	for _, x := range answered {
		heading := fmt.Sprintf("A question was %s by %s", x.Status, s.personCalled(*x.ResolvedByUserID))
		all = append(all, Remark{*x.ResolvedAt, heading, strings.Join(slices.Concat([]string{"Asked: " + *x.Title}, x.Said()), "\n")})
	}
	decided, failure := approvals.page(s, approvalsOf(issue).and("doc->>'decidedAt' IS NOT NULL"), maxRemarks, 0)
	for _, a := range decided {
		heading := fmt.Sprintf("A request for approval was %s by %s", a.Status, s.personCalled(*a.DecidedByUserID))
		all = append(all, Remark{*a.DecidedAt, heading, fmt.Sprintf("Asked: %s\n%s", a.Payload["title"], orEmpty(a.DecisionNote))})
	}
	return all, cmp.Or(err, failure)
}
