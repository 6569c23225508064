package board

// Views over several tables: one issue, and a subtree.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const overviewRows = 25

var (
	issueSummaries = table[api.IssueSummary]{noun: "issue"}
	runSummaries   = table[api.RunSummary]{noun: "run"}
	agentSummaries = table[api.AgentSummary]{noun: "agent"}
)

func bindOverviews(b binder) {
	query(b, api.IssueOverview, issueOverview)
	query(b, api.IssueSubtree, issueSubtree)
	query(b, api.IssueOrchestration, orchestration)
	query(b, api.BoardPending, listPending)
	dispatch.Admit(b.table, api.IssueOverview, nil)
	dispatch.Admit(b.table, api.IssueSubtree, nil)
}

func issueOverview(s *scope, p api.RowRef) (o api.Overview, err error) {
	if o.Issue, err = issues.show(s, p); err != nil {
		return o, err
	}
	var errs [8]error
	i, own := &o.Issue, is("issueId", o.Issue.ID)
	o.Relations, errs[0] = s.relations(i)
	o.Children, errs[1] = latest(s, issueSummaries, is("parentId", i.ID), api.MaxBoardList)
	o.Comments, errs[2] = latest(s, comments, own, overviewRows)
	o.Interactions, errs[3] = latest(s, interactions, own, overviewRows)
	o.Approvals, errs[4] = latest(s, approvals, approvalsOf(i.ID), overviewRows)
	o.Documents, errs[5] = documents.all(s, own)
	o.Attachments, errs[6] = attachments.all(s, own)
	o.Names, errs[7] = s.namesFor(i)
	return o, cmp.Or(errs[:]...)
}

func (s *scope) namesFor(i *api.Issue) (map[string]string, error) {
	ids := slices.Concat(i.LabelIDs, i.BlockedByIssueIDs, []string{orEmpty(i.ProjectID), orEmpty(i.GoalID), orEmpty(i.ParentID)})
	sql := "SELECT id, doc->>'name' FROM board_agents WHERE company = ?1 UNION ALL SELECT id, doc->>'name' FROM board_members WHERE company = ?1"
	for _, name := range []string{labels.name(), projects.name(), goals.name(), issues.name()} {
		sql += " UNION ALL SELECT t.id, coalesce(doc->>'identifier', doc->>'name', doc->>'title') FROM json_each(?2) CROSS JOIN " + name + " t ON t.id = value"
	}
	names := map[string]string{}
	_, err := store.All(s.q, func(scan store.Scan) (id string, err error) {
		var name string
		err = scan(&id, &name)
		names[id] = name
		return id, err
	}, sql, s.company.ID, string(encode(ids)))
	return names, err
}

// descend returns an issue and, if deep, its descendants, level by level.
func (s *scope) descend(ref string, deep bool) ([]api.Issue, error) {
	root, err := issues.show(s, api.RowRef{ID: ref})
	tree := []api.Issue{root}
	for n := 0; deep && err == nil && n < len(tree); n++ {
		var children []api.Issue
		children, err = latest(s, issues, is("parentId", tree[n].ID), api.MaxBoardPage)
		if tree = append(tree, children...); len(tree) > api.MaxBoardPage {
			return nil, wire.Errorf(wire.CodeLimit, "issueId: the subtree of %s has more than %d issues; ask for a part of it", root.Identifier, api.MaxBoardPage)
		}
	}
	return tree, err
}

func issueIDs(tree []api.Issue) []string {
	return keysOf(tree, func(i api.Issue) string { return i.ID })
}

// perIssue returns what read makes of each issue, or nil if that is not wanted.
func perIssue[T any](wanted bool, tree []api.Issue, read func(*api.Issue) (T, error)) (all map[string]T, err error) {
	if wanted {
		all = map[string]T{}
	}
	for n := 0; wanted && err == nil && n < len(tree); n++ {
		all[tree[n].ID], err = read(&tree[n])
	}
	return all, err
}

func issueSubtree(s *scope, p api.SubtreeParams) (none api.Subtree, _ error) {
	tree, err := s.descend(p.IssueID, true)
	if err != nil {
		return none, err
	}
	t := api.Subtree{RootIssueID: tree[0].ID, CompanyID: s.company.ID}
	if p.IncludeRoot != nil && !*p.IncludeRoot {
		tree = tree[1:]
	}
	var errs [4]error
	t.Issues, t.IssueIDs = tree, issueIDs(tree)
	t.Relations, errs[0] = perIssue(p.IncludeRelations, tree, s.relations)
	t.Documents, errs[1] = perIssue(p.IncludeDocuments, tree, func(i *api.Issue) ([]api.DocumentSummary, error) {
		return documents.all(s, is("issueId", i.ID))
	})
	t.ActiveRuns, errs[2] = perIssue(p.IncludeActiveRuns, tree, func(i *api.Issue) ([]api.RunSummary, error) {
		return runSummaries.all(s, is("issueId", i.ID).and("+(doc->>'status') IN ('queued', 'running')"))
	})
	if p.IncludeAssignees {
		t.Assignees, errs[3] = s.assignees(tree)
	}
	return t, cmp.Or(errs[:]...)
}

func (s *scope) assignees(tree []api.Issue) (all map[string]api.AgentSummary, err error) {
	all = map[string]api.AgentSummary{}
	for _, i := range tree {
		if id := orEmpty(i.AssigneeAgentID); id != "" && all[id].ID == "" && err == nil {
			all[id], err = agentSummaries.get(s, id)
		}
	}
	return all, err
}

// runsOfIssues is SQL for the runs of the issues in a JSON list.
const runsOfIssues = " FROM json_each(?) j CROSS JOIN board_runs r INDEXED BY board_runs_by_company_issueId ON company = ? AND doc->>'issueId' = +j.value"

func orchestration(s *scope, p api.OrchestrationParams) (none api.Orchestration, _ error) {
	tree, err := s.descend(p.IssueID, p.IncludeSubtree)
	if err != nil {
		return none, err
	}
	var errs [5]error
	o := api.Orchestration{IssueID: tree[0].ID, CompanyID: s.company.ID, SubtreeIssueIDs: issueIDs(tree)}
	ids := string(encode(o.SubtreeIssueIDs))
	o.Relations, errs[0] = perIssue(true, tree, s.relations)
	o.Runs, errs[1] = store.All(s.q, store.JSON[api.RunSummary], "SELECT doc"+runsOfIssues+" ORDER BY seq DESC LIMIT ?", ids, s.company.ID, api.MaxBoardPage)
	o.Approvals, errs[2] = store.All(s.q, store.JSON[api.IssueApproval], `SELECT json_set(doc, '$.issueId', issue) FROM json_each(?)
		CROSS JOIN approval_links ON issue = value CROSS JOIN board_approvals ON seq = approval ORDER BY seq DESC LIMIT ?`, ids, api.MaxBoardPage)
	o.Costs, errs[3] = s.costs(tree, p.BillingCode)
	o.InvocationBlocks, errs[4] = s.invocationBlocks(tree)
	return o, cmp.Or(errs[:]...)
}

func (s *scope) costs(tree []api.Issue, code string) (api.Costs, error) {
	billed := slices.DeleteFunc(slices.Clone(tree), func(i api.Issue) bool { return code != "" && orEmpty(i.BillingCode) != code })
	used, err := store.All(s.q, store.JSON[api.Usage], "SELECT doc->'usage'"+runsOfIssues, string(encode(issueIDs(billed))), s.company.ID)
	c := api.Costs{BillingCode: nullable(code)}
	for _, u := range used {
		c.Usage = c.Plus(u)
	}
	c.CostCents = int64(math.Round(c.CostUSD * 100))
	return c, err
}

func (s *scope) invocationBlocks(tree []api.Issue) ([]api.InvocationBlock, error) {
	assignees, err := s.assignees(tree)
	blocks := []api.InvocationBlock{}
	for _, i := range tree {
		a := assignees[orEmpty(i.AssigneeAgentID)]
		add := func(scope, id, name, status string) {
			blocks = append(blocks, api.InvocationBlock{
				IssueID: i.ID, AgentID: a.ID, ScopeType: scope, ScopeID: id, ScopeName: name, Reason: fmt.Sprintf("the %s %s is %s", scope, name, status),
			})
		}
		switch {
		case a.ID == "", closed(&i):
		case s.company.Status != "active":
			add("company", s.company.ID, s.company.Name, s.company.Status)
		case a.Status == api.AgentPaused, a.Status == api.AgentTerminated:
			add("agent", a.ID, a.Name, a.Status)
		}
	}
	return blocks, err
}
