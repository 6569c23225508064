package paperclip

// Companies, projects with their workspaces, and goals.

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

func companyMethods() []Method {
	goal := plain[plugin.Goal, api.Goal]("")
	return []Method{
		custom(plugin.CompaniesList, listCompanies),
		lookup(plugin.CompaniesGet, api.CompanyShow, "", Company),
		listing(plugin.ProjectsList, api.ProjectPage, Project),
		lookup(plugin.ProjectsGet, api.ProjectShow, "projectId", Project),
		custom(plugin.ProjectsListWorkspaces, func(b Board, p plugin.ProjectRef) (any, error) {
			folder, err := folderOf(b, p.ProjectID)
			if folder == nil {
				return []any{}, err
			}
			return []any{folder}, err
		}),
		custom(plugin.ProjectsGetPrimaryWorkspace, func(b Board, p plugin.ProjectRef) (any, error) { return orNull(folderOf(b, p.ProjectID)) }),
		custom(plugin.ProjectsGetWorkspaceForIssue, func(b Board, p plugin.IssueRef) (any, error) {
			i, err := Do(b, api.IssueShow, api.RowRef{ID: p.IssueID})
			if i.ProjectID == nil {
				return orNull(nil, err)
			}
			return folderOf(b, *i.ProjectID)
		}),
		lookup(plugin.ExecutionWorkspacesGet, api.WorkspaceShow, "workspaceId", func(_ Board, w api.ExecutionWorkspace) (object, error) {
			return Shape[plugin.ExecutionWorkspace](w, "repoUrl providerMetadata", object{"projectWorkspaceId": w.ProjectID}), nil
		}),
		listing(plugin.GoalsList, api.GoalList, goal),
		lookup(plugin.GoalsGet, api.GoalShow, "goalId", goal),
		relay(plugin.GoalsCreate, api.GoalAdd, "", goal),
		relay(plugin.GoalsUpdate, api.GoalEdit, "goalId", goal),
	}
}

// listCompanies gives the call's company if it has one, and otherwise all of the plugin's.
func listCompanies(b Board, p plugin.Page) (any, error) {
	ids := b.Worker.Companies
	if p.Limit < 0 || p.Offset < 0 {
		return nil, invalid("limit and offset are 0 or more")
	} else if b.Company != "" {
		ids = []string{b.Company}
	}
	if ids = ids[min(p.Offset, len(ids)):]; p.Limit > 0 {
		ids = ids[:min(p.Limit, len(ids))]
	}
	return each(b, ids, func(b Board, id string) (object, error) {
		b.Company = id
		c, err := Do(b, api.CompanyShow, api.RowRef{})
		if err != nil {
			return nil, err
		}
		return Company(b, c)
	})
}

// folderOf returns a project's workspace, or nil if it has no folder.
func folderOf(b Board, project string) (any, error) {
	p, err := Do(b, api.ProjectShow, api.RowRef{ID: project})
	if p.Dir == "" {
		return nil, err
	}
	return Shape[plugin.ProjectWorkspace](p, "repoUrl repoRef defaultRef", object{"projectId": p.ID, "path": p.Dir, "isPrimary": true}), err
}
