package board

// Agents: named ways to launch a session.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const notTerminated = "doc->>'status' != 'terminated'"

var agents = table[api.Agent]{noun: "agent", alias: "name", live: notTerminated}

func agentKind() kind[api.Agent] {
	return kind[api.Agent]{
		table: agents, required: []string{"name", "command"}, unique: true, tells: []string{"name", "role"},
		blank: api.Agent{Role: "general", Status: api.AgentIdle, MaxRuns: 1, Command: []string{}, SkillIDs: []string{}, Secrets: []string{}},
		rules: map[string]rule{
			"name":         checked(api.CheckName),
			"role":         oneOf("ceo", "cto", "cmo", "cfo", "security", "engineer", "designer", "pm", "qa", "devops", "researcher", "general"),
			"title":        optional(line()),
			"icon":         optional(line()),
			"capabilities": optional(text()),
			"reportsTo":    optional(ref(agents)),
			"command":      typed("a list of strings", checkCommand),
			"kind":         optional(oneOf("claude", "codex", "acp", "none")),
			"headless":     flag(),
			"instructions": optional(text()),
			"skillIds":     setOf(ref(skills)),
			"sandbox":      optional(typed("a sandbox's options", func(_ *scope, o api.SandboxOptions) (any, error) { return o, o.Validate() })),
			"environment":  optional(checked(api.CheckName)),
			"node":         optional(checked(api.CheckName)),
			"nodeDir":      optional(checked(checkNodeDir)),
			"secrets":      setOf(checked(api.CheckSecretName)),
			"maxRuns":      number(1, api.MaxAgentRuns),
		},
		settle: settleAgent,
		saved:  agentSaved,
	}
}

func bindAgents(b binder) {
	k := agentKind()
	adding(b, api.AgentAdd, k)
	query(b, api.AgentList, listAgents)
	query(b, api.AgentShow, k.show)
	command(b, api.AgentEdit, k.edit)
	for _, move := range []struct {
		method api.Method[api.RowChange, api.Agent]
		status string
	}{{api.AgentPause, api.AgentPaused}, {api.AgentResume, api.AgentIdle}, {api.AgentRemove, api.AgentTerminated}} {
		command(b, move.method, func(s *scope, p api.RowChange) (api.Agent, error) {
			agent, err := k.update(s, p.ID, func(a *api.Agent) error { a.Status = move.status; return nil })
			return agent, about("agentId", err)
		})
	}
}

func checkCommand(_ *scope, argv []string) (any, error) {
	if len(argv) == 0 || argv[0] == "" {
		return nil, invalid("it names no program")
	}
	return argv, checkText(strings.Join(argv, " "))
}

func listAgents(s *scope, p api.AgentListParams) ([]api.Agent, error) {
	k := kind[api.Agent]{table: agents, rules: map[string]rule{
		"status": oneOf(api.AgentIdle, api.AgentRunning, api.AgentPaused, api.AgentFailed, api.AgentTerminated, "active", "pending_approval"),
	}}
	if p.Status == "" {
		return k.list(s, p, where{}.and(notTerminated))
	}
	return k.list(s, p, where{})
}

// settleAgent makes an agent that is neither paused nor terminated running for as long as a run of it is.
func settleAgent(s *scope, before, a *api.Agent) error {
	if before != nil && before.Status == api.AgentTerminated {
		if a.Status != api.AgentTerminated {
			return wire.Errorf(api.CodeConflict, "the agent %s is terminated", a.Name)
		}
		return nil
	}
	if err := cmp.Or(checkPin(a), s.settleLaunch(before, a)); err != nil {
		return err
	}
	if a.Environment != "" {
		run := api.RunParams{Command: a.Command, Agent: a.Kind, Headless: a.Headless, Sandbox: a.Sandbox, Environment: a.Environment}
		if err := run.Validate(); err != nil {
			return about("environment", err)
		}
	}
	if a.Status != api.AgentPaused {
		a.PausedAt, a.PauseReason = nil, nil
	} else if a.PausedAt == nil {
		a.PausedAt, a.PauseReason = new(s.now), cmp.Or(a.PauseReason, new("manual"))
	}
	if !slices.Contains([]string{api.AgentPaused, api.AgentTerminated}, a.Status) {
		run, err := runs.first(s, is("agentId", a.ID).is("status", api.RunRunning))
		if err != nil {
			return err
		} else if run != nil {
			a.Status = api.AgentRunning
		} else if a.Status == api.AgentRunning {
			a.Status = api.AgentIdle
		}
	}
	return agents.acyclic(s, a.ID, "reportsTo", a.ReportsTo)
}

func agentSaved(s *scope, before, a *api.Agent) error {
	s.tx.After(s.Queue.Ring)
	if before == nil || before.Status == a.Status {
		return nil
	}
	payload := map[string]any{"agentId": a.ID, "name": a.Name, "status": a.Status, "previousStatus": before.Status}
	err := s.emit("agent.status_changed", "agent", a.ID, payload)
	switch {
	case a.Status == api.AgentTerminated:
		return cmp.Or(err, s.cancelRuns(is("agentId", a.ID), "its agent was terminated"), s.standDown(a))
	case before.Status == api.AgentFailed:
		return cmp.Or(err, s.emit("agent.error_cleared", "agent", a.ID, payload))
	}
	return err
}
