package board

import (
	"database/sql"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/store"
)

// A planner notes how SQLite runs each query.
type planner struct {
	store.Querier
	steps []string
}

func (p *planner) Query(query string, args ...any) (*sql.Rows, error) {
	steps, err := store.All(p.Querier, func(scan store.Scan) (step string, err error) {
		err = scan(new(int), new(int), new(int), &step)
		return step, err
	}, "EXPLAIN QUERY PLAN "+query, args...)
	if p.steps = append(p.steps, steps...); err != nil {
		return nil, err
	}
	return p.Querier.Query(query, args...)
}

func TestUsualCallsReadOnlyTheIssuesThatTheyNeed(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), append([]store.Schema{events.Schema, company.Schema}, Schemas()...)...)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	log := events.New(db)
	companies := company.New(db, log)
	first, _ := companies.Find("")
	s := New(db, log, companies, nil).system(first)
	scans := regexp.MustCompile(`SCAN (board_|issue_links|[ir]\b)|board_(issues|runs|interactions)_by_company \(company=\?\)|TEMP B-TREE`)
	plan := func(what, want string, call func() error) {
		t.Helper()
		p := new(planner)
		err := s.write(func() error { p.Querier, s.q = s.q, p; return call() })
		if steps := strings.Join(p.steps, "\n"); err != nil || scans.MatchString(steps) || !strings.Contains(steps, want) {
			t.Errorf("%s: %v; want %s and no scan in:\n%s", what, err, want, steps)
		}
	}
	add := func(p api.IssueParams) func() error {
		return func() error { _, err := issueKind().add(s, p); return err }
	}
	plan("setup", "", func() error {
		if _, err := agentKind().add(s, api.AgentParams{Name: "coder", Command: []string{"true"}}); err != nil {
			return err
		}
		return projects.put(s, &api.Project{ID: "p", Name: "api"})
	})
	plan("add", "_issueNumber", add(api.IssueParams{Title: "A", ProjectID: "api", AssigneeAgentID: "coder", LabelIDs: []string{"bug"}}))
	plan("add a child", "_identifier", add(api.IssueParams{Title: "B", Status: api.IssueDone, ParentID: "BER-1", BlockedByIssueIDs: []string{"BER-1"}}))
	for want, p := range map[string]api.IssueListParams{
		"company_status ":          {Status: "todo"},
		"company_priority ":        {Priority: "high"},
		"company_projectId ":       {ProjectID: "api"},
		"projectId_status ":        {ProjectID: "api", Status: "todo"},
		"assigneeAgentId_status ":  {AssigneeAgentID: "coder", Status: "todo"},
		"company_parentId ":        {ParentID: "BER-1"},
		"company_originId ":        {OriginKind: "manual", OriginID: "x"},
		"issue_links USING PRIMAR": {Label: "bug"},
		"open_issues ":             {Open: true},
		"open_issues_by_project ":  {Open: true, ProjectID: "api"},
		"open_issues_by_agent ":    {Open: true, AssigneeAgentID: "coder"},
	} {
		plan(string(encode(p)), want, func() error { _, err := listIssues(s, p); return err })
	}
}
