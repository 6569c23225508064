package plugin

// The methods for what a manifest asks the host to keep on its board.

import "time"

// Get looks for a declaration's row. Reconcile adds it if it is missing. Reset also gives it the manifest's values again.
var (
	AgentsManagedGet       = hostMethod[ManagedAgentParams, Managed]("agents.managed.get", "agents.managed")
	AgentsManagedReconcile = hostMethod[ManagedAgentParams, Managed]("agents.managed.reconcile", "agents.managed")
	AgentsManagedReset     = hostMethod[ManagedAgentParams, Managed]("agents.managed.reset", "agents.managed")

	ProjectsManagedGet       = hostMethod[ManagedProjectParams, Managed]("projects.managed.get", "projects.managed")
	ProjectsManagedReconcile = hostMethod[ManagedProjectParams, Managed]("projects.managed.reconcile", "projects.managed")
	ProjectsManagedReset     = hostMethod[ManagedProjectParams, Managed]("projects.managed.reset", "projects.managed")

	SkillsManagedGet       = hostMethod[ManagedSkillParams, Managed]("skills.managed.get", "skills.managed")
	SkillsManagedReconcile = hostMethod[ManagedSkillParams, Managed]("skills.managed.reconcile", "skills.managed")
	SkillsManagedReset     = hostMethod[ManagedSkillParams, Managed]("skills.managed.reset", "skills.managed")

	RoutinesManagedGet       = hostMethod[ManagedRoutineParams, Managed]("routines.managed.get", "routines.managed")
	RoutinesManagedReconcile = hostMethod[ManagedRoutineParams, Managed]("routines.managed.reconcile", "routines.managed")
	RoutinesManagedReset     = hostMethod[ManagedRoutineParams, Managed]("routines.managed.reset", "routines.managed")
	RoutinesManagedUpdate    = hostMethod[RoutineUpdateParams, Routine]("routines.managed.update", "routines.managed")
	RoutinesManagedRun       = hostMethod[ManagedRoutineParams, RoutineRun]("routines.managed.run", "routines.managed")
)

// ManagedAgentParams name one of the manifest's agents.
type ManagedAgentParams struct {
	CompanyID string `json:"companyId"`
	AgentKey  string `json:"agentKey"`
}

// ManagedProjectParams name one of the manifest's projects.
type ManagedProjectParams struct {
	CompanyID  string `json:"companyId"`
	ProjectKey string `json:"projectKey"`
}

// ManagedSkillParams name one of the manifest's skills.
type ManagedSkillParams struct {
	CompanyID string `json:"companyId"`
	SkillKey  string `json:"skillKey"`
}

// ManagedRoutineParams name one of the manifest's routines. The last two take the place of its references.
type ManagedRoutineParams struct {
	CompanyID       string `json:"companyId"`
	RoutineKey      string `json:"routineKey"`
	AssigneeAgentID string `json:"assigneeAgentId,omitempty"`
	ProjectID       string `json:"projectId,omitempty"`
}

// RoutineUpdateParams change one of the manifest's routines.
type RoutineUpdateParams struct {
	CompanyID  string `json:"companyId"`
	RoutineKey string `json:"routineKey"`
	Status     string `json:"status,omitempty"` // active, paused or archived
}

// Managed is a declaration as a company has it. At most the row of its kind is set.
type Managed struct {
	ResourceRef
	CompanyID    string        `json:"companyId"`
	Status       string        `json:"status"` // missing, missing_refs, resolved, created, relinked or reset
	Agent        *Agent        `json:"agent,omitempty"`
	Project      *Project      `json:"project,omitempty"`
	Routine      *Routine      `json:"routine,omitempty"`
	Skill        *Skill        `json:"skill,omitempty"`
	MissingRefs  []ResourceRef `json:"missingRefs,omitempty"`
	DefaultDrift *Drift        `json:"defaultDrift,omitempty"`
}

// Drift is how an agent's instructions, or a skill, differ from the manifest's.
type Drift struct {
	EntryFile    string   `json:"entryFile,omitempty"`
	ChangedFiles []string `json:"changedFiles"`
}

// A Routine opens the same issue again and again.
type Routine struct {
	Row
	Title              string                `json:"title"`
	Description        *string               `json:"description"`
	Status             string                `json:"status"`
	Priority           string                `json:"priority"`
	ProjectID          *string               `json:"projectId"`
	GoalID             *string               `json:"goalId"`
	ParentIssueID      *string               `json:"parentIssueId"`
	AssigneeAgentID    *string               `json:"assigneeAgentId"`
	ConcurrencyPolicy  string                `json:"concurrencyPolicy"`
	CatchUpPolicy      string                `json:"catchUpPolicy"`
	ActivityGatePolicy string                `json:"activityGatePolicy"`
	ActivityGateScope  string                `json:"activityGateScope"`
	Variables          List[RoutineVariable] `json:"variables"`
	CreatedByAgentID   *string               `json:"createdByAgentId"`
	CreatedByUserID    *string               `json:"createdByUserId"`
	LastTriggeredAt    *time.Time            `json:"lastTriggeredAt"`
	LastEnqueuedAt     *time.Time            `json:"lastEnqueuedAt"`
}

// A RoutineRun is one firing of a routine.
type RoutineRun struct {
	Row
	RoutineID           string     `json:"routineId"`
	Source              string     `json:"source"`
	Status              string     `json:"status"` // issue_created, coalesced or skipped, when it is new
	TriggeredAt         time.Time  `json:"triggeredAt"`
	DispatchFingerprint string     `json:"dispatchFingerprint"`
	LinkedIssueID       *string    `json:"linkedIssueId"`
	CoalescedIntoRunID  *string    `json:"coalescedIntoRunId"`
	FailureReason       *string    `json:"failureReason"`
	CompletedAt         *time.Time `json:"completedAt"`
}
