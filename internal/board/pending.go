package board

// What waits for a person.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

func listPending(s *scope, p api.PendingParams) ([]api.Pending, error) {
	companies, err := []api.Company{s.company}, error(nil)
	if p.AllCompanies {
		companies, err = s.companies.List()
	}
	all := []api.Pending{}
	for _, c := range companies {
		other, failure := s.enter(s.caller, c.ID)
		if wire.CodeOf(failure) == api.CodeForbidden {
			continue
		} else if failure == nil {
			var some []api.Pending
			some, failure = other.pending()
			all = append(all, some...)
		}
		err = cmp.Or(err, failure)
	}
	slices.SortStableFunc(all, func(a, b api.Pending) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all, err
}

func (s *scope) pending() (all []api.Pending, err error) {
	for _, t := range []struct{ noun, title, issue, by string }{
		{"interaction", "title", "issueId", "createdBy"},
		{"approval", "payload.title", "issueIds[0]", "requestedBy"},
	} {
		some, failure := store.All(s.q, store.JSON[api.Pending], fmt.Sprintf(`
			SELECT json_object('type', '%[1]s', 'id', x.id, 'companyId', x.company, 'title', x.doc->>'$.%[2]s', 'createdAt', x.doc->>'createdAt',
				'issueId', i.id, 'identifier', i.doc->>'identifier', 'askedBy', coalesce(a.doc->>'name', m.doc->>'name', x.doc->>'%[4]sUserId'))
			FROM board_%[1]ss x LEFT JOIN board_issues i ON i.id = x.doc->>'$.%[3]s' LEFT JOIN board_agents a ON a.id = x.doc->>'%[4]sAgentId'
			LEFT JOIN board_members m ON m.id = x.doc->>'%[4]sUserId'
			WHERE x.company = ? AND x.doc->>'status' = 'pending' ORDER BY x.seq LIMIT ?`, t.noun, t.title, t.issue, t.by), s.company.ID, api.MaxBoardPage)
		all, err = append(all, some...), cmp.Or(err, failure)
	}
	return all, err
}
