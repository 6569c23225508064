package pluginhost

// The methods for a manifest's agents, projects, routines and skills, which the board keeps.

import (
	"encoding/json"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/paperclip"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// Installation returns a plugin, if it is enabled for a company.
func (h *Service) Installation(id, company string) (none board.Installation, _ error) {
	s, err := h.find(id)
	if err != nil {
		return none, err
	}
	r, folders := s.Record(), map[string]string{}
	if !r.Serves(company) {
		return none, wire.Errorf(api.CodeForbidden, "the plugin %s is not enabled for the company; see berth plugin enable --help", id)
	}
	for _, f := range r.Folders {
		if f.CompanyID == company {
			folders[f.Key] = f.Path
		}
	}
	return board.Installation{ID: r.UUID, Manifest: &r.Manifest, Granted: r.Granted, Folders: folders}, nil
}

func (h *Service) bindManaged(*dispatch.Table) {
	serveManaged(h, "agent", plugin.AgentsManagedGet, plugin.AgentsManagedReconcile, plugin.AgentsManagedReset,
		func(p plugin.ManagedAgentParams) (key, _, _ string) { return p.AgentKey, "", "" })
	serveManaged(h, "project", plugin.ProjectsManagedGet, plugin.ProjectsManagedReconcile, plugin.ProjectsManagedReset,
		func(p plugin.ManagedProjectParams) (key, _, _ string) { return p.ProjectKey, "", "" })
	serveManaged(h, "skill", plugin.SkillsManagedGet, plugin.SkillsManagedReconcile, plugin.SkillsManagedReset,
		func(p plugin.ManagedSkillParams) (key, _, _ string) { return p.SkillKey, "", "" })
	serveManaged(h, "routine", plugin.RoutinesManagedGet, plugin.RoutinesManagedReconcile, plugin.RoutinesManagedReset,
		func(p plugin.ManagedRoutineParams) (key, agent, project string) {
			return p.RoutineKey, p.AssigneeAgentID, p.ProjectID
		})

	serveBoard(h, plugin.RoutinesManagedUpdate, func(b paperclip.Board, _ *Call, p plugin.RoutineUpdateParams) (any, error) {
		routine, err := managedRoutine(b, p.RoutineKey)
		if err == nil && p.Status != "" {
			routine, err = paperclip.Do(b, api.RoutineEdit, api.EditParams{ID: routine.ID, Patch: map[string]json.RawMessage{"status": plugin.JSON(p.Status)}})
		}
		return shapeRoutine(routine), err
	})
	serveBoard(h, plugin.RoutinesManagedRun, func(b paperclip.Board, _ *Call, p plugin.ManagedRoutineParams) (any, error) {
		routine, err := managedRoutine(b, p.RoutineKey)
		if err != nil {
			return nil, err
		}
		run, err := paperclip.Do(b, api.RoutineFire, api.RoutineFireParams{ID: routine.ID, AssigneeAgentID: p.AssigneeAgentID, ProjectID: p.ProjectID})
		return paperclip.Shape[plugin.RoutineRun](run, "triggerId idempotencyKey", plugin.Object{"triggerPayload": plugin.Object{"variables": run.Variables}}), err
	})
}

// serveManaged serves one kind's three methods. read finds in their parameters a key, and a routine's agent and project.
func serveManaged[P any](h *Service, kind string, get, reconcile, reset plugin.HostMethod[P, plugin.Managed], read func(P) (key, agent, project string)) {
	for _, m := range []plugin.HostMethod[P, plugin.Managed]{get, reconcile, reset} {
		serveBoard(h, m, func(b paperclip.Board, c *Call, params P) (_ any, err error) {
			p := api.ManagedParams{ManagedKey: api.ManagedKey{PluginKey: c.Plugin.ID, ResourceKind: kind}}
			p.ResourceKey, p.AssigneeAgentID, p.ProjectID = read(params)
			var found api.Managed
			switch m.Name {
			case get.Name:
				found, err = paperclip.Do(b, api.ManagedGet, api.ManagedRef{ManagedKey: p.ManagedKey})
			case reconcile.Name:
				found, err = paperclip.Do(b, api.ManagedReconcile, p)
			default:
				found, err = paperclip.Do(b, api.ManagedReset, p)
			}
			if err != nil {
				return nil, err
			}
			return shapeManaged(b, &c.Plugin.Manifest, found)
		})
	}
}

func managedRoutine(b paperclip.Board, key string) (api.Routine, error) {
	m, err := paperclip.Do(b, api.ManagedGet, api.ManagedRef{ManagedKey: api.ManagedKey{PluginKey: b.Actor.ID, ResourceKind: "routine", ResourceKey: key}})
	if err != nil {
		return api.Routine{}, err
	} else if m.Routine == nil {
		return api.Routine{}, plugin.Errorf(plugin.CodeInvalidParams, "routineKey: the company has no routine for %.80q; reconcile it first", key)
	}
	return *m.Routine, nil
}

func shapeRoutine(r api.Routine) plugin.Object {
	return paperclip.Shape[plugin.Routine](r, "latestRevisionId responsibleUserId updatedByAgentId updatedByUserId",
		plugin.Object{"latestRevisionNumber": 1, "triggers": r.Triggers})
}

func shapeManaged(b paperclip.Board, manifest *plugin.Manifest, m api.Managed) (_ plugin.Object, err error) {
	kind, drift := m.ResourceKind, plugin.Drift{ChangedFiles: m.ChangedFiles}
	o := plugin.Object{"pluginKey": m.PluginKey, "resourceKind": kind, "resourceKey": m.ResourceKey, "companyId": m.CompanyID, "status": m.Status, kind: nil}
	var row plugin.Object
	switch {
	case m.Agent != nil:
		if i := slices.IndexFunc(manifest.Agents, func(d plugin.ManagedAgent) bool { return d.AgentKey == m.ResourceKey }); i >= 0 {
			drift.EntryFile = board.EntryFile(manifest.Agents[i])
		}
		row, err = paperclip.Agent(b, *m.Agent)
	case m.Project != nil:
		row, err = paperclip.Project(b, *m.Project)
	case m.Routine != nil:
		row = shapeRoutine(*m.Routine)
	case m.Skill != nil:
		if row, err = paperclip.Skill(b, *m.Skill); err == nil {
			row["key"] = board.SkillKey(m.PluginKey, m.ResourceKey)
		}
	}
	if o[kind+"Id"] = row["id"]; row != nil {
		o[kind] = row
	}
	switch {
	case kind == "routine":
		o["missingRefs"] = plugin.List[api.ManagedKey](m.MissingRefs)
	case len(m.ChangedFiles) > 0:
		o["defaultDrift"] = drift
	case kind != "project":
		o["defaultDrift"] = nil
	}
	return o, err
}
