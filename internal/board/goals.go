package board

import "github.com/berth/berth/api"

var goals = table[api.Goal]{noun: "goal", alias: "title"}

func bindGoals(b binder) {
	k := kind[api.Goal]{
		table: goals, blank: api.Goal{Level: "task", Status: "planned"}, required: []string{"title"}, tells: []string{"title"},
		rules: map[string]rule{
			"title":        line(),
			"description":  optional(text()),
			"level":        oneOf("company", "team", "agent", "task"),
			"status":       oneOf("planned", "active", "achieved", "cancelled"),
			"parentId":     optional(ref(goals)),
			"ownerAgentId": optional(ref(agents)),
		},
		settle: func(s *scope, _, g *api.Goal) error { return goals.acyclic(s, g.ID, "parentId", g.ParentID) },
	}
	adding(b, api.GoalAdd, k)
	listing(b, api.GoalList, k)
	query(b, api.GoalShow, k.show)
	command(b, api.GoalEdit, k.edit)
	command(b, api.GoalRemove, k.remove)
}
