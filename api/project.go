package api

import (
	"cmp"
	"time"
)

// Methods for projects, which mail calls workspaces.
var (
	ProjectAdd = declare[ProjectParams, Project]("project.add", PermAdmin,
		"Registers an existing folder as a project.")
	ProjectList = declare[Empty, []Project]("project.list", PermObserve,
		"Lists the projects, in order of name.")
)

// EventProjectAdded has a Project as its data.
const EventProjectAdded = "project.added"

// A Project is a registered folder.
type Project struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Dir       string    `json:"dir"`
	CreatedAt time.Time `json:"createdAt"`
}

// ProjectParams is a folder to register. Its name is by default the folder's.
type ProjectParams struct {
	Op
	Name string `json:"name,omitempty"`
	Dir  string `json:"dir"`
}

// Validate reports the first bad parameter.
func (p ProjectParams) Validate() error { return cmp.Or(checkTitle(p.Name), checkFolder(p.Dir)) }
