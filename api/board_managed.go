package api

// Methods for the agents, projects, routines and skills that a plugin's manifest declares.
var (
	ManagedList = declare[ManagedListParams, []Managed]("managed.list", PermObserve,
		"Lists what a plugin declares, and the company's row for each.")
	ManagedGet = declare[ManagedRef, Managed]("managed.get", PermObserve,
		"Returns the row for one of a plugin's declarations, if there is one.")
	ManagedReconcile = declare[ManagedParams, Managed]("managed.reconcile", PermManage,
		"Adds the row for one of a plugin's declarations, unless there is one. Only the owner and that plugin may, as with managed.reset.")
	ManagedReset = declare[ManagedParams, Managed]("managed.reset", PermManage,
		"Gives that row the manifest's values again. It changes no command, sandbox, secret or folder.")
	ManagedBind = declare[ManagedBindParams, Managed]("managed.bind", PermAdmin,
		"Says which local agent stands for a plugin's: whose command, sandbox and secrets its runs have.")
)

// Managed is one declaration of a plugin, as a company has it.
type Managed struct {
	PluginKey    string `json:"pluginKey"`
	ResourceKind string `json:"resourceKind"` // agent, project, routine or skill
	ResourceKey  string `json:"resourceKey"`
	CompanyID    string `json:"companyId"`
	Status       string `json:"status"` // missing, missing_refs, resolved, created, relinked or reset
	// At most the one of its kind is set.
	Agent   *Agent   `json:"agent,omitempty"`
	Project *Project `json:"project,omitempty"`
	Routine *Routine `json:"routine,omitempty"`
	Skill   *Skill   `json:"skill,omitempty"`

	MissingRefs  []ManagedKey `json:"missingRefs,omitempty"`  // what a routine needs reconciled first
	ChangedFiles []string     `json:"changedFiles,omitempty"` // of an agent's instructions or a skill, that differ from the manifest's
}

// A ManagedKey names a declaration.
type ManagedKey struct {
	PluginKey    string `json:"pluginKey"`
	ResourceKind string `json:"resourceKind"`
	ResourceKey  string `json:"resourceKey"`
}

// ManagedListParams names a plugin.
type ManagedListParams struct {
	In
	PluginKey string `json:"pluginKey"`
}

// ManagedRef names a declaration in a company.
type ManagedRef struct {
	In
	ManagedKey
}

// ManagedParams names a declaration. The last two take the place of a routine's references.
type ManagedParams struct {
	Op
	In
	ManagedKey
	AssigneeAgentID string `json:"assigneeAgentId,omitempty"`
	ProjectID       string `json:"projectId,omitempty"`
}

// ManagedBindParams names a plugin's agent, and a local one or "" for none.
type ManagedBindParams struct {
	Op
	In
	PluginKey string `json:"pluginKey"`
	AgentKey  string `json:"agentKey"`
	AgentID   string `json:"agentId"`
}
