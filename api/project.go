package api

import (
	"cmp"
	"time"
)

// Methods for projects, which mail calls workspaces.
var (
	ProjectAdd = declare[ProjectParams, Project]("project.add", PermAdmin,
		"Registers an existing folder as a project.")
	ProjectPage = declare[PageParams, []Project]("project.list", PermObserve,
		"Lists a company's projects, in order of name.")
	ProjectShow = declare[RowRef, Project]("project.show", PermObserve,
		"Returns a project.")
	ProjectEdit = declare[EditParams, Project]("project.edit", PermManage,
		"Changes a project. Changing its folder needs the admin permission.")
	ProjectRemove = declare[RowChange, Project]("project.remove", PermManage,
		"Forgets a project that nothing refers to, and leaves its folder as it is.")

	// ProjectList is ProjectPage for the default company.
	ProjectList = Method[Empty, []Project](ProjectPage)
)

// EventProjectAdded has a Project as its data.
const EventProjectAdded = "project.added"

// A Project is a registered folder.
type Project struct {
	ID          string    `json:"id"`
	CompanyID   string    `json:"companyId"`
	Name        string    `json:"name"`
	Dir         string    `json:"dir"` // "" in a plugin's project, until the owner gives it one
	Description *string   `json:"description"`
	Status      string    `json:"status"` // backlog, planned, in_progress, completed or cancelled
	GoalID      *string   `json:"goalId"`
	LeadAgentID *string   `json:"leadAgentId"`
	Color       *string   `json:"color"`
	CreatedAt   time.Time `json:"createdAt"`
	UpdatedAt   time.Time `json:"updatedAt"`
}

// ProjectParams is a folder to register. Its name is by default the folder's.
type ProjectParams struct {
	Op
	In
	Name        string `json:"name,omitempty"`
	Dir         string `json:"dir"`
	Description string `json:"description,omitempty"`
	Status      string `json:"status,omitempty"`
	GoalID      string `json:"goalId,omitempty"`
	LeadAgentID string `json:"leadAgentId,omitempty"`
	Color       string `json:"color,omitempty"`
}

// Validate reports the first bad parameter.
func (p ProjectParams) Validate() error { return cmp.Or(checkTitle(p.Name), checkFolder(p.Dir)) }
