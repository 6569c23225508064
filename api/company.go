package api

import (
	"strings"
	"time"
	"unicode/utf8"
)

// Methods for companies, which keep one group's data apart from another's.
var (
	CompanyAdd = declare[CompanyAddParams, Company]("company.add", PermAdmin,
		"Adds a company. No plugin is enabled for it yet.")
	CompanyList = declare[Empty, []Company]("company.list", PermObserve,
		"Lists the companies, oldest first. The first is the default one, which always exists.")
	CompanyShow = declare[RowRef, Company]("company.show", PermObserve,
		"Returns a company: the one that id names, or else the caller's.")
	CompanyEdit = declare[EditParams, Company]("company.edit", PermManage,
		"Changes a company's name, description or status. No run starts in one that is paused or archived.")
)

// EventCompanyCreated has a CompanyEvent as its data.
const EventCompanyCreated = "company.created"

// Limits on companies.
const (
	MaxCompanies          = 256
	MaxCompanyDescription = 4096 // characters
)

// A Company has Paperclip's field names.
type Company struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	Description *string   `json:"description"`
	Status      string    `json:"status"`      // active, paused or archived
	IssuePrefix string    `json:"issuePrefix"` // starts the identifiers of its issues
	Default     bool      `json:"default"`
	CreatedAt   time.Time `json:"createdAt"`
	UpdatedAt   time.Time `json:"updatedAt"`
}

// A CompanyEvent is something that happened in a company, in the shape in which plugins get it.
type CompanyEvent struct {
	CompanyID  string         `json:"companyId"`
	EntityType string         `json:"entityType"`
	EntityID   string         `json:"entityId"`
	ActorType  string         `json:"actorType"` // user, agent, system or plugin
	ActorID    string         `json:"actorId"`
	Payload    map[string]any `json:"payload"`
}

// CompanyAddParams is a company to add.
type CompanyAddParams struct {
	Op
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Validate reports the first bad parameter.
func (p CompanyAddParams) Validate() error {
	if p.Name == "" || p.Name != strings.TrimSpace(p.Name) || strings.ContainsAny(p.Name, "\r\n\x00") || utf8.RuneCountInString(p.Name) > MaxName {
		return invalid("a company's name is one line of 1 to %d characters, with no space at either end", MaxName)
	}
	return within("the length of a description", utf8.RuneCountInString(p.Description), 0, MaxCompanyDescription)
}
