package api

// Methods for skills.
var (
	SkillAdd    = declare[SkillParams, Skill]("skill.add", PermManage, "Adds a skill.")
	SkillList   = declare[PageParams, []Skill]("skill.list", PermObserve, "Lists a company's skills, oldest first.")
	SkillShow   = declare[RowRef, Skill]("skill.show", PermObserve, "Returns a skill.")
	SkillEdit   = declare[EditParams, Skill]("skill.edit", PermManage, "Changes a skill, for later runs.")
	SkillRemove = declare[RowChange, Skill]("skill.remove", PermManage, "Deletes a skill that no agent has.")
)

// MaxSkillFiles is the most bytes in all the further files of a skill.
const MaxSkillFiles = 1 << 20

// A Skill is know-how that an agent is handed at launch.
type Skill struct {
	Row
	Slug        string            `json:"slug"` // its folder's name
	Name        string            `json:"name"`
	Description *string           `json:"description"`
	Markdown    string            `json:"markdown"` // its SKILL.md
	Files       map[string]string `json:"files"`    // further files, by relative path
}

// SkillParams is a skill to add. Its name is by default its slug.
type SkillParams struct {
	Op
	In
	Slug        string            `json:"slug"`
	Name        string            `json:"name,omitempty"`
	Description string            `json:"description,omitempty"`
	Markdown    string            `json:"markdown"`
	Files       map[string]string `json:"files,omitempty"`
}
