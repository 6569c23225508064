package api

import "time"

// Methods that copy a sandbox's files: out to the host, into a template, or into another sandbox.
var (
	SandboxDiff = declare[SandboxDiffParams, SandboxChanges]("sandbox.diff", PermObserve,
		"Compares a sandbox's copy of its working folder with what that was at its creation, or at the last apply.")
	SandboxApply = declare[SandboxApplyParams, Applied]("sandbox.apply", PermControl,
		"Makes the changes of sandbox.diff in the host's folder, or changes nothing and fails with apply_conflict.")
	SandboxSnapshot = declare[SandboxCopyParams, Template]("sandbox.snapshot", PermControl,
		"Makes a template of a sandbox's files. The sandbox is paused while they are copied.")
	SandboxFork = declare[SandboxCopyParams, Sandbox]("sandbox.fork", PermControl,
		"Makes and starts a sandbox with the files and grants of another, but not its processes or ports.")
	TemplateList = declare[Empty, []Template]("template.list", PermObserve,
		"Lists the templates, oldest first.")
	TemplateRemove = declare[TemplateRemoveParams, Template]("template.remove", PermControl,
		"Deletes a template. Sandboxes that were made from it keep their files.")
)

// Events of copies.
const (
	EventSandboxApplied  = "sandbox.applied"  // its data is an Applied
	EventTemplateCreated = "template.created" // its data is a Template
	EventTemplateRemoved = "template.removed" // its data is a Template
)

// CodeApplyConflict says that the host changed files that a sandbox changed too. Its details are Conflicts.
const CodeApplyConflict = "apply_conflict"

// A Template is the files of a sandbox at one moment. It never changes.
type Template struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	Sandbox   string    `json:"sandbox"` // the name of the one that it was taken from
	// Dir, Home and Empty are that sandbox's, and pass to those made from the template.
	Dir   string `json:"dir"`
	Home  string `json:"home"`
	Empty bool   `json:"empty,omitempty"`
	// UsedBy names the sandboxes that were made from it, and their forks. Only template.list gives it.
	UsedBy []string `json:"usedBy,omitempty"`
}

// SandboxCopyParams names a sandbox, and the template or sandbox to make of it.
type SandboxCopyParams struct {
	Op
	Sandbox string `json:"sandbox"`
	Name    string `json:"name"`
}

// Validate reports a bad name.
func (p SandboxCopyParams) Validate() error { return CheckName(p.Name) }

// TemplateRemoveParams names a template by its name or its id.
type TemplateRemoveParams struct {
	Op
	Template string `json:"template"`
}

// SandboxDiffParams names a sandbox that has a copy of its working folder. The rest is as in DiffParams.
type SandboxDiffParams struct {
	Sandbox  string `json:"sandbox"`
	Stat     bool   `json:"stat,omitempty"`
	NoBinary bool   `json:"noBinary,omitempty"`
	Stream   bool   `json:"stream,omitempty"`
}

// SandboxChanges are what sandbox.apply would bring out.
type SandboxChanges struct {
	Dir string `json:"dir"` // the host's folder
	// Files has no renames. An empty folder is listed, with a slash at its end, but is not in the patch.
	Files     []FileChange `json:"files"`
	MoreFiles int          `json:"moreFiles,omitempty"` // those beyond MaxDiffFiles
	// Skipped are the changed .git entries, but for a checkout's own, which are never brought out; at most MaxMergeFiles.
	Skipped     []string `json:"skipped,omitempty"`
	Patch       string   `json:"patch,omitempty"`
	PatchBase64 []byte   `json:"patchBase64,omitempty"` // in place of a Patch that is not UTF-8
	Stream      uint32   `json:"stream,omitempty"`
}

// SetPatch puts a patch in the field that keeps its bytes exact.
func (c *SandboxChanges) SetPatch(patch []byte) {
	var d Diff
	d.SetPatch(patch)
	c.Patch, c.PatchBase64 = d.Patch, d.PatchBase64
}

// SandboxApplyParams names a sandbox that has a copy of its working folder.
type SandboxApplyParams struct {
	Op
	Sandbox string `json:"sandbox"`
}

// Applied is what an apply changed on the host.
type Applied struct {
	Sandbox   string   `json:"sandbox"` // its id
	Dir       string   `json:"dir"`
	Files     []string `json:"files"`               // written or deleted
	MoreFiles int      `json:"moreFiles,omitempty"` // those beyond MaxMergeFiles
	Skipped   []string `json:"skipped,omitempty"`   // as in SandboxChanges
}
