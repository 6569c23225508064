package api

import (
	"encoding/json"
	"time"
)

// The permissions on a company's board.
const (
	PermWork   Permission = "work"   // add, change and comment on issues and goals
	PermManage Permission = "manage" // pause agents, and change projects, routines and skills
)

// Limits on the board.
const (
	MaxBoardLine   = 500       // characters in a title or a name
	MaxBoardText   = 256 << 10 // bytes in a description, a comment or instructions
	MaxBoardObject = 64 << 10  // bytes in a field that takes any JSON object
	MaxBoardList   = 256       // entries in a field that takes a list
	MaxBoardPage   = 1000      // rows in one answer
)

// In is embedded in the parameters of each method of the board.
type In struct {
	// Company is an id or a name. By default it is the caller's own, or else the default one.
	Company string `json:"company,omitempty"`
}

// Tenant returns the company that the parameters name.
func (i In) Tenant() string { return i.Company }

// A Row is what everything on the board has.
type Row struct {
	ID        string    `json:"id"`
	CompanyID string    `json:"companyId"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// RowRef names a row by its id, or by its name, title or identifier.
type RowRef struct {
	In
	ID string `json:"id"`
}

// RowChange names a row to act on.
type RowChange struct {
	Op
	In
	ID string `json:"id"`
}

// EditParams sets some fields of a row: any of those that adding one takes. null clears a field.
type EditParams struct {
	Op
	In
	ID    string                     `json:"id"`
	Patch map[string]json.RawMessage `json:"patch"`
}

// PageParams selects a part of a list.
type PageParams struct {
	In
	Limit  int `json:"limit,omitempty"` // 1,000 at most, and by default
	Offset int `json:"offset,omitempty"`
}

// Validate reports the first bad parameter.
func (p PageParams) Validate() error {
	if p.Offset < 0 {
		return invalid("offset is 0 or more, not %d", p.Offset)
	}
	return within("limit", p.Limit, 0, MaxBoardPage)
}

// Page returns p, also from parameters that embed it.
func (p PageParams) Page() PageParams { return p }

// The types of actor.
const (
	ActorUser   = "user"
	ActorAgent  = "agent"
	ActorPlugin = "plugin"
	ActorSystem = "system"
)

// An Actor is who makes a change on the board. A plugin may act for an agent, a run or a person.
type Actor struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	AgentID string `json:"agentId,omitempty"`
	RunID   string `json:"runId,omitempty"`
	UserID  string `json:"userId,omitempty"`
}
