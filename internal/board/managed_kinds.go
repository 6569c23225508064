package board

// What each kind of declaration asks for. Nothing here names a command, a sandbox, a secret or a folder.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

func (r *request) declarations() (all []declaration) {
	for _, d := range r.Manifest.Agents {
		all = append(all, r.declareAgent(d))
	}
	for _, d := range r.Manifest.Projects {
		all = append(all, r.declareProject(d))
	}
	for _, d := range r.Manifest.Routines {
		all = append(all, r.declareRoutine(d))
	}
	for _, d := range r.Manifest.Skills {
		all = append(all, r.declareSkill(d))
	}
	return all
}

// ifFits returns a suggestion, or "" if berth has no such value.
func ifFits(check rule, value string) string {
	if _, err := check(nil, encode(value)); err != nil {
		return ""
	}
	return value
}

// Slug joins the small letters and digits in a name with dashes.
func Slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
}

// SkillKey is what a manifest calls a plugin's skill among an agent's desiredSkills.
func SkillKey(pluginID, key string) string { return "plugin/" + Slug(pluginID) + "/" + key }

// EntryFile is the name of a managed agent's main instructions.
func EntryFile(d plugin.ManagedAgent) string {
	return cmp.Or(cmp.Or(d.Instructions, new(plugin.AgentInstructions)).EntryFile, "AGENTS.md")
}

// instructionsOf joins an agent's files: the entry, and then each other under its name.
func instructionsOf(d plugin.ManagedAgent) string {
	in, entry := cmp.Or(d.Instructions, new(plugin.AgentInstructions)), EntryFile(d)
	text := cmp.Or(in.Content, in.Files[entry])
	for _, name := range slices.Sorted(maps.Keys(in.Files)) {
		if name != entry {
			text += fmt.Sprintf("\n\n# The file %s\n\n%s", name, in.Files[name])
		}
	}
	return strings.TrimSpace(text)
}

func (r *request) declareAgent(d plugin.ManagedAgent) declaration {
	k := agentKind()
	return declare(r, k, d.AgentKey, func() (wish, error) {
		skillIDs, err := r.desiredSkills(d)
		return wish{fields: map[string]any{
			"name": cmp.Or(ifFits(k.rules["name"], fmt.Sprintf("%.40s", Slug(d.AgentKey))), "agent"), "role": ifFits(k.rules["role"], d.Role),
			"title": cmp.Or(d.Title, d.DisplayName), "icon": d.Icon, "capabilities": d.Capabilities, "instructions": instructionsOf(d), "skillIds": skillIDs,
		}}, err
	}, func(m *api.Managed, a *api.Agent) {
		if m.Agent = a; a.Instructions != instructionsOf(d) {
			m.ChangedFiles = []string{EntryFile(d)}
		}
	})
}

// desiredSkills reconciles those of the plugin's own skills that an agent asks for.
func (r *request) desiredSkills(d plugin.ManagedAgent) (ids []string, _ error) {
	var wanted struct{ DesiredSkills []string }
	_ = json.Unmarshal(encode(d.AdapterConfig["paperclipSkillSync"]), &wanted) // anything else asks for none
	for _, skill := range r.Manifest.Skills {
		if slices.Contains(r.Granted, "skills.managed") && slices.Contains(wanted.DesiredSkills, SkillKey(r.Manifest.ID, skill.SkillKey)) {
			m, err := r.declareSkill(skill).resolve(reconcile)
			if err != nil {
				return nil, err
			}
			ids = append(ids, m.Skill.ID)
		}
	}
	return ids, nil
}

func (r *request) declareProject(d plugin.ManagedProject) declaration {
	return declare(r, projectKind(), d.ProjectKey, func() (wish, error) {
		return wish{fields: map[string]any{"name": d.DisplayName, "description": d.Description, "status": d.Status, "color": ifFits(colour(), d.Color)}}, nil
	}, func(m *api.Managed, p *api.Project) { m.Project = p })
}

func (r *request) declareSkill(d plugin.ManagedSkill) declaration {
	slug, files := cmp.Or(d.Slug, d.SkillKey), map[string]string{}
	markdown := cmp.Or(d.Markdown, fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n# %s\n\n%s\n",
		encode(slug), encode(cmp.Or(d.Description, d.DisplayName)), d.DisplayName, d.Description))
	for _, f := range d.Files {
		files[path.Clean(f.Path)] = f.Content
	}
	return declare(r, skillKind(), d.SkillKey, func() (wish, error) {
		return wish{fields: map[string]any{"slug": Slug(slug), "name": d.DisplayName, "description": d.Description, "markdown": markdown, "files": files}}, nil
	}, func(m *api.Managed, skill *api.Skill) {
		if m.Skill = skill; skill.Markdown != markdown {
			m.ChangedFiles = []string{"SKILL.md"}
		}
		either := maps.Clone(files)
		maps.Copy(either, skill.Files)
		for _, name := range slices.Sorted(maps.Keys(either)) {
			stored, has := skill.Files[name]
			if content, declared := files[name]; has != declared || stored != content {
				m.ChangedFiles = append(m.ChangedFiles, name)
			}
		}
	})
}

func (r *request) declareRoutine(d plugin.ManagedRoutine) declaration {
	return declare(r, routineKind(), d.RoutineKey, func() (w wish, _ error) {
		agent, noAgent := refer(r, &w, agents, d.AssigneeRef, r.overrides.AssigneeAgentID)
		project, noProject := refer(r, &w, projects, d.ProjectRef, r.overrides.ProjectID)
		status, triggers := d.Status, []api.RoutineTrigger{}
		if status == "" && agent == "" {
			status = "paused"
		}
		for _, t := range d.Triggers {
			if t.Kind == "schedule" && t.CronExpression != nil {
				triggers = append(triggers, api.RoutineTrigger{CronExpression: *t.CronExpression, Timezone: orEmpty(t.Timezone), Label: orEmpty(t.Label), Enabled: t.Enabled})
			}
		}
		w.first, w.fields = map[string]any{"triggers": triggers}, map[string]any{
			"title": d.Title, "description": d.Description, "status": status, "priority": d.Priority,
			"assigneeAgentId": agent, "projectId": project, "goalId": d.GoalID, "variables": d.Variables, "issueTemplate": d.IssueTemplate,
			"concurrencyPolicy": d.ConcurrencyPolicy, "catchUpPolicy": d.CatchUpPolicy,
			"activityGatePolicy": d.ActivityGatePolicy, "activityGateScope": d.ActivityGateScope,
		}
		return w, cmp.Or(noAgent, noProject)
	}, func(m *api.Managed, routine *api.Routine) { m.Routine = routine })
}

// refer returns instead, or else the id of the plugin's own row that ref names. If there is none, w misses it.
func refer[T any](r *request, w *wish, t table[T], ref *plugin.ResourceRef, instead string) (string, error) {
	if ref == nil || instead != "" {
		return instead, nil
	}
	key := api.ManagedKey{PluginKey: cmp.Or(ref.PluginKey, r.Manifest.ID), ResourceKind: t.noun, ResourceKey: ref.ResourceKey}
	row, _, err := linked(r, t, key.ResourceKey)
	if row == nil || key.PluginKey != r.Manifest.ID {
		w.missing = append(w.missing, key)
		return "", err
	}
	return idOf(row), nil
}
