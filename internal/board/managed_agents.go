package board

// The local agent that stands for a plugin's. The plugin's keeps its own row, whose
// id plugins store, and borrows the other's way to launch at the start of each run.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func bindStandIn(s *scope, p api.ManagedBindParams) (none api.Managed, _ error) {
	m, err := s.manage(api.ManagedParams{ManagedKey: api.ManagedKey{PluginKey: p.PluginKey, ResourceKind: "agent", ResourceKey: p.AgentKey}}, reconcile)
	if err != nil {
		return none, err
	}
	var local api.Agent
	if p.AgentID != "" {
		if local, err = agents.show(s, api.RowRef{ID: p.AgentID}); err != nil {
			return none, err
		} else if len(local.Command) == 0 || local.ID == m.Agent.ID {
			return none, invalid("agentId: name another agent than %s, with a command of its own; berth agent add makes one", local.Name)
		} else if err := s.checkAvailable(local.ID, api.AgentTerminated); err != nil {
			return none, err
		}
	}
	*m.Agent, err = s.setStandIn(m.Agent.ID, local.ID)
	return m, err
}

func (s *scope) setStandIn(id, local string) (api.Agent, error) {
	return agentKind().update(s, id, func(a *api.Agent) error {
		borrow(a, &api.Agent{Command: []string{}, Secrets: []string{}})
		a.RunsAs = nullable(local)
		return nil
	})
}

func borrow(a, from *api.Agent) {
	a.Command, a.Kind, a.Headless, a.Sandbox, a.Secrets = from.Command, from.Kind, from.Headless, from.Sandbox, from.Secrets
	a.Environment, a.Node, a.NodeDir = from.Environment, from.Node, from.NodeDir
}

func launchable(a *api.Agent) bool { return len(a.Command) > 0 || a.RunsAs != nil }

// settleLaunch keeps an agent paused for just as long as it has no way to launch.
func (s *scope) settleLaunch(before, a *api.Agent) error {
	waited := before != nil && !launchable(before)
	switch {
	case a.RunsAs != nil && (len(a.Command) > 0 || a.Kind != "" || a.Headless || a.Sandbox != nil || a.Environment != "" || len(a.Secrets) > 0):
		return wire.Errorf(api.CodeConflict, "runsAs: %s has the command, sandbox and secrets of the agent that stands for it; change that one", a.Name)
	case a.Status == api.AgentTerminated:
	case launchable(a):
		if waited {
			a.Status = api.AgentIdle
		}
	case waited && a.Status != api.AgentPaused:
		return wire.Errorf(api.CodeConflict, "%s cannot run: %s", a.Name, orEmpty(a.PauseReason))
	default:
		key, _, err := s.managerOf(a.ID)
		a.Status, a.PauseReason = api.AgentPaused, new(fmt.Sprintf("no local agent stands for it; name one with berth plugin agent %s %s AGENT", key.PluginKey, key.ResourceKey))
		return err
	}
	return nil
}

// standDown has a terminated agent stand for no other.
func (s *scope) standDown(local *api.Agent) error {
	others, err := agents.all(s, is("runsAs", local.ID))
	for _, other := range others {
		_, failure := s.setStandIn(other.ID, "")
		err = cmp.Or(err, failure)
	}
	return err
}

// launched returns an agent as its runs have it: with what it borrows, and its plugin's folders in its instructions.
func (s *scope) launched(id string) (api.Agent, error) {
	a, err := agents.get(s, id)
	key, managed, failure := s.managerOf(id)
	if err = cmp.Or(err, failure); err != nil || !managed {
		return a, err
	}
	if installed, err := s.installed(key.PluginKey, s.company.ID); err == nil { // the agent outlasts its plugin
		a.Instructions = withFolders(a.Instructions, installed.Manifest.LocalFolders, installed.Folders)
	}
	local, err := agents.maybe(s, a.RunsAs)
	if local != nil {
		borrow(&a, local)
		a.Instructions = strings.TrimSpace(local.Instructions + "\n\n" + a.Instructions)
		a.SkillIDs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(local.SkillIDs, a.SkillIDs))))
	}
	return a, err
}

func withFolders(text string, declared []plugin.LocalFolder, granted map[string]string) string {
	var pairs []string
	for _, f := range declared {
		for name, file := range map[string]string{"path": "", "agentsPath": "AGENTS.md"} {
			value := "(not configured)"
			if dir := granted[f.FolderKey]; dir != "" {
				value = filepath.Join(dir, file)
			}
			pairs = append(pairs, "{{localFolders."+f.FolderKey+"."+name+"}}", value)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
