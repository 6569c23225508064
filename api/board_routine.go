package api

import "time"

// Methods for routines.
var (
	RoutineAdd    = declare[RoutineParams, Routine]("routine.add", PermManage, "Adds a routine, which opens an issue on a schedule or when it is run.")
	RoutineList   = declare[RoutineListParams, []Routine]("routine.list", PermObserve, "Lists a company's routines, oldest first.")
	RoutineShow   = declare[RowRef, Routine]("routine.show", PermObserve, "Returns a routine.")
	RoutineEdit   = declare[EditParams, Routine]("routine.edit", PermManage, "Changes a routine. A new schedule counts from now.")
	RoutineRemove = declare[RowChange, Routine]("routine.remove", PermManage, "Deletes a routine and the record of its runs. Its issues stay.")
	RoutineFire   = declare[RoutineFireParams, RoutineRun]("routine.run", PermManage,
		"Runs a routine now, even a paused one, under its concurrency policy.")
	RoutineRuns = declare[RoutineRunsParams, []RoutineRun]("routine.runs", PermObserve, "Lists routines' runs, newest first.")
)

// Limits on routines.
const (
	MaxRoutineTriggers = 16
	MaxRoutineCatchUp  = 25   // missed times that are made up for at once
	MaxRoutineRuns     = 1000 // that are kept of one routine, beside those whose issues are under way
)

// A Routine opens the same issue again and again.
type Routine struct {
	Row
	Title           string  `json:"title"` // this and the description are its issues', with each {{variable}} filled in
	Description     *string `json:"description"`
	Status          string  `json:"status"` // active, paused or archived
	Priority        string  `json:"priority"`
	ProjectID       *string `json:"projectId"`
	GoalID          *string `json:"goalId"`
	ParentIssueID   *string `json:"parentIssueId"`
	AssigneeAgentID *string `json:"assigneeAgentId"`

	ConcurrencyPolicy  string            `json:"concurrencyPolicy"`  // coalesce_if_active, skip_if_active or always_enqueue
	CatchUpPolicy      string            `json:"catchUpPolicy"`      // skip_missed or enqueue_missed_with_cap
	ActivityGatePolicy string            `json:"activityGatePolicy"` // always or require_external_activity
	ActivityGateScope  string            `json:"activityGateScope"`  // company or project
	Triggers           []RoutineTrigger  `json:"triggers"`           // with none, it runs only by hand
	Variables          []RoutineVariable `json:"variables"`          // one for each that its title or description has
	IssueTemplate      *IssueTemplate    `json:"issueTemplate"`

	NextRunAt        *time.Time `json:"nextRunAt"`
	LastTriggeredAt  *time.Time `json:"lastTriggeredAt"`
	LastEnqueuedAt   *time.Time `json:"lastEnqueuedAt"` // when it last opened an issue
	CreatedByAgentID *string    `json:"createdByAgentId"`
	CreatedByUserID  *string    `json:"createdByUserId"`
}

// A RoutineTrigger is a schedule.
type RoutineTrigger struct {
	CronExpression string `json:"cronExpression"`     // five numeric fields
	Timezone       string `json:"timezone,omitempty"` // UTC by default
	Label          string `json:"label,omitempty"`
	Enabled        *bool  `json:"enabled,omitempty"` // true by default
}

// A RoutineVariable is an input of a routine.
type RoutineVariable struct {
	Name         string   `json:"name"`
	Label        *string  `json:"label,omitempty"`
	Type         string   `json:"type,omitempty"` // text (the default), textarea, number, boolean, select or date
	DefaultValue any      `json:"defaultValue,omitempty"`
	Required     *bool    `json:"required,omitempty"` // true by default
	Options      []string `json:"options,omitempty"`  // of a select
}

// An IssueTemplate is further fields of a routine's issues.
type IssueTemplate struct {
	SurfaceVisibility string `json:"surfaceVisibility,omitempty"`
	OriginID          string `json:"originId,omitempty"` // by default the routine's id
	BillingCode       string `json:"billingCode,omitempty"`
}

// RoutineParams is a routine to add.
type RoutineParams struct {
	Op
	In
	Title              string            `json:"title"`
	Description        string            `json:"description,omitempty"`
	Status             string            `json:"status,omitempty"`
	Priority           string            `json:"priority,omitempty"`
	ProjectID          string            `json:"projectId,omitempty"`
	GoalID             string            `json:"goalId,omitempty"`
	ParentIssueID      string            `json:"parentIssueId,omitempty"`
	AssigneeAgentID    string            `json:"assigneeAgentId,omitempty"`
	ConcurrencyPolicy  string            `json:"concurrencyPolicy,omitempty"`
	CatchUpPolicy      string            `json:"catchUpPolicy,omitempty"`
	ActivityGatePolicy string            `json:"activityGatePolicy,omitempty"`
	ActivityGateScope  string            `json:"activityGateScope,omitempty"`
	Triggers           []RoutineTrigger  `json:"triggers,omitempty"`
	Variables          []RoutineVariable `json:"variables,omitempty"`
	IssueTemplate      *IssueTemplate    `json:"issueTemplate,omitempty"`
}

// RoutineListParams selects routines.
type RoutineListParams struct {
	PageParams
	Status string `json:"status,omitempty"`
}

// RoutineFireParams names a routine, and what differs for this one run.
type RoutineFireParams struct {
	Op
	In
	ID              string         `json:"id"`
	Variables       map[string]any `json:"variables,omitempty"`
	AssigneeAgentID string         `json:"assigneeAgentId,omitempty"`
	ProjectID       string         `json:"projectId,omitempty"`
}

// RoutineRunsParams selects routines' runs.
type RoutineRunsParams struct {
	PageParams
	RoutineID string `json:"routineId,omitempty"`
}

// A RoutineRun is one firing of a routine.
type RoutineRun struct {
	Row
	RoutineID   string    `json:"routineId"`
	Source      string    `json:"source"`      // schedule or manual
	Status      string    `json:"status"`      // issue_created, and then completed or failed; or coalesced, or skipped
	TriggeredAt time.Time `json:"triggeredAt"` // the time that it stands for
	// DispatchFingerprint is equal for runs with the same variables, assignee and project. Only those hold each other back.
	DispatchFingerprint string            `json:"dispatchFingerprint"`
	Variables           map[string]string `json:"variables"`
	LinkedIssueID       *string           `json:"linkedIssueId"`
	CoalescedIntoRunID  *string           `json:"coalescedIntoRunId"`
	FailureReason       *string           `json:"failureReason"` // also why it was skipped
	CompletedAt         *time.Time        `json:"completedAt"`
}
