package paperclip

// Paperclip's shapes. Only a field that package plugin's type has, or that is added here, reaches a plugin.

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/plugin"
)

type object = plugin.Object

// Shape returns the fields of a row that a T has, with more, and with null for those that nulls names.
// Times have three decimals, so that they sort as text.
func Shape[T any](row any, nulls string, more object) object {
	o := recast[object](recast[T](row))
	for name, value := range o {
		if text, ok := value.(string); ok && strings.HasSuffix(name, "At") {
			if t, err := time.Parse(time.RFC3339, text); err == nil {
				o[name] = t.UTC().Format("2006-01-02T15:04:05.000Z")
			}
		}
	}
	for name := range strings.FieldsSeq(nulls) {
		o[name] = nil
	}
	maps.Copy(o, more)
	return o
}

// A shaper gives a row its shape.
type shaper[S any] = func(Board, S) (object, error)

// plain is the shaper for a row that needs no more than nulls.
func plain[T, S any](nulls string) shaper[S] {
	return func(_ Board, row S) (object, error) { return Shape[T](row, nulls, nil), nil }
}

func each[S any](b Board, rows []S, shape shaper[S]) (_ []object, err error) {
	all := make([]object, len(rows))
	for i, row := range rows {
		if all[i], err = shape(b, row); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func urlKey(name, id string) string { return cmp.Or(board.Slug(name), id) }

// Company returns a company in Paperclip's shape.
func Company(b Board, c api.Company) (object, error) {
	last, err := Do(b, api.IssueList, api.IssueListParams{PageParams: api.PageParams{Limit: 1}})
	spent, failure := b.Work.SpentThisMonth(c.ID, "")
	return Shape[plugin.Company](c, `pauseReason pausedAt defaultResponsibleUserId logoAssetId logoUrl
		feedbackDataSharingConsentAt feedbackDataSharingConsentByUserId feedbackDataSharingTermsVersion`, object{
		"issueCounter": append(last, api.Issue{})[0].IssueNumber, "spentMonthlyCents": spent, "budgetMonthlyCents": 0,
		"requireBoardApprovalForNewAgents": false, "feedbackDataSharingEnabled": false, "interactionResolverGovernance": object{},
	}), cmp.Or(err, failure)
}

// Project returns a project in Paperclip's shape. Its folder is its one workspace, and has its id.
func Project(b Board, p api.Project) (object, error) {
	codebase := Shape[struct{}](nil, "workspaceId repoUrl repoRef defaultRef repoName localFolder",
		object{"managedFolder": p.Dir, "effectiveLocalFolder": p.Dir, "origin": "local_folder"})
	o := Shape[plugin.Project](p, "targetDate icon env pauseReason pausedAt executionWorkspacePolicy primaryWorkspace archivedAt", object{
		"urlKey": urlKey(p.Name, p.ID), "codebase": codebase, "workspaces": []object{}, "goalIds": []string{}, "goals": []object{},
	})
	if p.Dir != "" {
		folder := Shape[plugin.Row](p, `repoUrl repoRef defaultRef setupCommand cleanupCommand remoteProvider remoteWorkspaceRef
			sharedWorkspaceKey metadata runtimeConfig`, object{
			"projectId": p.ID, "name": p.Name, "cwd": p.Dir, "sourceType": "local_path", "visibility": "default", "isPrimary": true,
		})
		o["workspaces"], o["primaryWorkspace"], codebase["workspaceId"], codebase["localFolder"] = []object{folder}, folder, p.ID, p.Dir
	}
	if p.GoalID == nil {
		return o, nil
	}
	goal, err := Do(b, api.GoalShow, api.RowRef{ID: *p.GoalID})
	o["goalIds"], o["goals"] = []string{goal.ID}, []object{{"id": goal.ID, "title": goal.Title}}
	return o, err
}

// Agent returns an agent in Paperclip's shape, which has nothing of its command line, instructions, sandbox or secrets.
func Agent(b Board, a api.Agent) (object, error) {
	local := a
	if a.RunsAs != nil {
		var err error
		if local, err = Do(b, api.AgentShow, api.RowRef{ID: *a.RunsAs}); err != nil {
			return nil, err
		}
	}
	if a.PauseReason != nil && *a.PauseReason != "manual" { // berth's own reasons are prose
		a.PauseReason = new("system")
	}
	kind, adapter := local.Kind, "process"
	if kind == "" && len(local.Command) > 0 {
		kind = filepath.Base(local.Command[0])
	}
	if kind == "claude" || kind == "codex" {
		adapter = kind + "_local"
	}
	spent, err := b.Work.SpentThisMonth(a.CompanyID, a.ID)
	return Shape[plugin.Agent](a, "metadata", object{
		"urlKey": urlKey(a.Name, a.ID), "adapterType": adapter, "adapterConfig": object{}, "runtimeConfig": object{},
		"budgetMonthlyCents": 0, "spentMonthlyCents": spent, "permissions": object{"canCreateAgents": false},
	}), err
}

// Skill returns a skill in Paperclip's shape.
func Skill(_ Board, s api.Skill) (object, error) {
	files, trust := []object{{"path": "SKILL.md", "kind": "skill"}}, "markdown_only"
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		kind := "asset"
		switch {
		case strings.HasPrefix(name, "scripts/"):
			kind, trust = "script", "scripts_executables"
		case strings.HasPrefix(name, "references/"):
			kind = "reference"
		case path.Ext(name) == ".md":
			kind = "markdown"
		case trust == "markdown_only":
			trust = "assets"
		}
		files = append(files, object{"path": name, "kind": kind})
	}
	return Shape[plugin.Skill](s, `sourceLocator sourceRef iconUrl color tagline authorName homepageUrl publicShareToken
		forkedFromSkillId forkedFromCompanyId currentVersionId metadata`, object{
		"key": s.Slug, "sourceType": "catalog", "trustLevel": trust, "compatibility": "compatible", "fileInventory": files,
		"categories": []string{}, "sharingScope": "company", "starCount": 0, "installCount": 0, "forkCount": 0,
	}), nil
}

// Issue returns an issue in Paperclip's shape.
func Issue(b Board, i api.Issue) (_ object, err error) {
	labels := make([]api.Label, len(i.LabelIDs))
	for n, id := range i.LabelIDs {
		if labels[n], err = Do(b, api.LabelShow, api.RowRef{ID: id}); err != nil {
			return nil, err
		}
	}
	return Shape[plugin.Issue](i, "projectWorkspaceId reviewPolicy executionAgentNameKey responsibleUserId hiddenAt",
		object{"workMode": "standard", "executionRunId": i.CheckoutRunID, "labels": labels}), nil
}
