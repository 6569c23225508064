package plugin

// What a manifest asks the host to keep on its work board.

// A ManagedAgent is an agent that the host creates for the plugin.
type ManagedAgent struct {
	AgentKey           string             `json:"agentKey"`
	DisplayName        string             `json:"displayName"`
	Role               string             `json:"role,omitempty"`
	Title              string             `json:"title,omitempty"`
	Icon               string             `json:"icon,omitempty"`
	Capabilities       string             `json:"capabilities,omitempty"` // prose
	AdapterType        string             `json:"adapterType,omitempty"`
	AdapterPreference  []string           `json:"adapterPreference,omitempty"`
	AdapterConfig      Object             `json:"adapterConfig,omitempty"`
	RuntimeConfig      Object             `json:"runtimeConfig,omitempty"`
	Permissions        Object             `json:"permissions,omitempty"`
	Status             string             `json:"status,omitempty"` // idle or paused
	BudgetMonthlyCents int64              `json:"budgetMonthlyCents,omitempty"`
	Instructions       *AgentInstructions `json:"instructions,omitempty"`
}

// AgentInstructions are a managed agent's standing orders.
type AgentInstructions struct {
	EntryFile string  `json:"entryFile,omitempty"`
	Content   string  `json:"content,omitempty"`
	Files     Strings `json:"files,omitempty"` // contents by path
	AssetPath string  `json:"assetPath,omitempty"`
}

// A ManagedProject is a project that the host creates for the plugin.
type ManagedProject struct {
	ProjectKey  string `json:"projectKey"`
	DisplayName string `json:"displayName"`
	Description string `json:"description,omitempty"`
	Status      string `json:"status,omitempty"`
	Color       string `json:"color,omitempty"`
	Settings    Object `json:"settings,omitempty"`
}

// A ManagedRoutine is recurring work that the host creates for the plugin.
type ManagedRoutine struct {
	RoutineKey         string            `json:"routineKey"`
	Title              string            `json:"title"`
	Description        string            `json:"description,omitempty"`
	AssigneeRef        *ResourceRef      `json:"assigneeRef,omitempty"`
	ProjectRef         *ResourceRef      `json:"projectRef,omitempty"`
	GoalID             string            `json:"goalId,omitempty"`
	Status             string            `json:"status,omitempty"`
	Priority           string            `json:"priority,omitempty"`
	ConcurrencyPolicy  string            `json:"concurrencyPolicy,omitempty"`
	CatchUpPolicy      string            `json:"catchUpPolicy,omitempty"`
	ActivityGatePolicy string            `json:"activityGatePolicy,omitempty"`
	ActivityGateScope  string            `json:"activityGateScope,omitempty"`
	Variables          []RoutineVariable `json:"variables,omitempty"`
	Triggers           []RoutineTrigger  `json:"triggers,omitempty"`
	IssueTemplate      *IssueTemplate    `json:"issueTemplate,omitempty"`
}

// A ResourceRef points to something that a plugin manages.
type ResourceRef struct {
	PluginKey    string `json:"pluginKey,omitempty"`
	ResourceKind string `json:"resourceKind"` // agent, project, routine or skill
	ResourceKey  string `json:"resourceKey"`
}

// A RoutineVariable is an input of a routine.
type RoutineVariable struct {
	Name         string       `json:"name"`
	Label        *string      `json:"label"`
	Type         string       `json:"type,omitempty"`
	DefaultValue any          `json:"defaultValue"` // a string, number, boolean or nil
	Required     *bool        `json:"required,omitempty"`
	Options      List[string] `json:"options"`
}

// A RoutineTrigger starts a routine.
type RoutineTrigger struct {
	Kind            string  `json:"kind"`
	Label           *string `json:"label"`
	Enabled         *bool   `json:"enabled,omitempty"`
	CronExpression  *string `json:"cronExpression"`
	Timezone        *string `json:"timezone"`
	SigningMode     *string `json:"signingMode"`
	ReplayWindowSec *int    `json:"replayWindowSec"`
}

// An IssueTemplate shapes the issues that a routine opens.
type IssueTemplate struct {
	SurfaceVisibility string `json:"surfaceVisibility,omitempty"`
	OriginID          string `json:"originId,omitempty"`
	BillingCode       string `json:"billingCode,omitempty"`
}

// A ManagedSkill is a skill that the host creates for the plugin.
type ManagedSkill struct {
	SkillKey    string      `json:"skillKey"`
	DisplayName string      `json:"displayName"`
	Slug        string      `json:"slug,omitempty"`
	Description string      `json:"description,omitempty"`
	Markdown    string      `json:"markdown,omitempty"`
	Files       []SkillFile `json:"files,omitempty"`
}

// A SkillFile is a further file of a skill.
type SkillFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}
