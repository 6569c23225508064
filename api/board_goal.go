package api

// Methods for goals.
var (
	GoalAdd    = declare[GoalParams, Goal]("goal.add", PermWork, "Adds a goal.")
	GoalList   = declare[GoalListParams, []Goal]("goal.list", PermObserve, "Lists a company's goals, oldest first.")
	GoalShow   = declare[RowRef, Goal]("goal.show", PermObserve, "Returns a goal.")
	GoalEdit   = declare[EditParams, Goal]("goal.edit", PermWork, "Changes a goal.")
	GoalRemove = declare[RowChange, Goal]("goal.remove", PermManage, "Deletes a goal that nothing refers to.")
)

// A Goal is what projects and issues are for.
type Goal struct {
	Row
	Title        string  `json:"title"`
	Description  *string `json:"description"`
	Level        string  `json:"level"`  // company, team, agent or task
	Status       string  `json:"status"` // planned, active, achieved or cancelled
	ParentID     *string `json:"parentId"`
	OwnerAgentID *string `json:"ownerAgentId"`
}

// GoalParams is a goal to add.
type GoalParams struct {
	Op
	In
	Title        string `json:"title"`
	Description  string `json:"description,omitempty"`
	Level        string `json:"level,omitempty"`
	Status       string `json:"status,omitempty"`
	ParentID     string `json:"parentId,omitempty"`
	OwnerAgentID string `json:"ownerAgentId,omitempty"`
}

// GoalListParams selects goals.
type GoalListParams struct {
	PageParams
	Level  string `json:"level,omitempty"`
	Status string `json:"status,omitempty"`
}
