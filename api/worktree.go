package api

import (
	"strings"
	"unicode/utf8"
)

// Methods for a session's git worktree.
var (
	WorktreeDiff = declare[DiffParams, Diff]("worktree.diff", PermObserve,
		"Compares a session's worktree with its merge base: committed, uncommitted and untracked files.")
	WorktreeMerge = declare[MergeParams, Merge]("worktree.merge", PermControl,
		"Merges the commits of a session's branch into its base, or changes nothing and fails with merge_conflict.")
)

// EventWorktreeMerged tells that a merge moved a branch. Its data is a Merge.
const EventWorktreeMerged = "worktree.merged"

// CodeMergeConflict says that nothing was merged. Its details are Conflicts.
const CodeMergeConflict = "merge_conflict"

// Limits on worktrees.
const (
	MaxRef        = 1024    // bytes in a branch's name, or in a base
	MaxPatch      = 1 << 20 // bytes of patch in a reply; a stream has no limit
	MaxDiffFiles  = 20000   // files that a Diff lists
	MaxMergeFiles = 1000    // files that a Merge or Conflicts lists
)

// CheckRef reports whether ref can be given to git, which has the last word on it.
func CheckRef(ref string) error {
	if len(ref) > MaxRef || strings.ContainsAny(ref, "\x00\n") {
		return invalid("bad branch or base %.80q: it is one line of at most %d bytes", ref, MaxRef)
	}
	return nil
}

// DiffParams says what to compare, and how the patch is to come.
type DiffParams struct {
	Session string `json:"session"`
	// Stat leaves the patch out.
	Stat bool `json:"stat,omitempty"`
	// NoBinary leaves the content of binary files out of the patch.
	NoBinary bool `json:"noBinary,omitempty"`
	// Stream sends the patch as a wire stream, which needs a handshake.
	Stream bool `json:"stream,omitempty"`
	// Inherit is the environment for git. By default it has the PATH and HOME of the session's launch.
	Inherit *Inherit `json:"inherit,omitempty"`
}

// A Diff is how a worktree differs from MergeBase.
type Diff struct {
	Branch      string       `json:"branch"`
	Base        string       `json:"base"`
	MergeBase   string       `json:"mergeBase"`
	Files       []FileChange `json:"files"`
	MoreFiles   int          `json:"moreFiles,omitempty"` // those beyond MaxDiffFiles
	Patch       string       `json:"patch,omitempty"`
	PatchBase64 []byte       `json:"patchBase64,omitempty"` // in place of a Patch that is not UTF-8
	Stream      uint32       `json:"stream,omitempty"`
}

// SetPatch puts a patch in the field that keeps its bytes exact.
func (d *Diff) SetPatch(patch []byte) {
	if utf8.Valid(patch) {
		d.Patch = string(patch)
	} else {
		d.PatchBase64 = patch
	}
}

// A FileChange is one file of a Diff.
type FileChange struct {
	Path    string `json:"path"`
	From    string `json:"from,omitempty"` // its path before a rename
	Status  string `json:"status"`         // added, modified, deleted or renamed
	Added   int    `json:"added"`          // lines
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// MergeParams says how to merge a session's branch.
type MergeParams struct {
	Op
	Session string `json:"session"`
	Squash  bool   `json:"squash,omitempty"`
	Into    string `json:"into,omitempty"`    // a local branch; by default the base
	Message string `json:"message,omitempty"` // for the commit, if one is made
	// Inherit is as in DiffParams. It decides who commits.
	Inherit *Inherit `json:"inherit,omitempty"`
}

// Validate reports the first bad parameter.
func (p MergeParams) Validate() error {
	if strings.Contains(p.Message, "\x00") || p.Message != "" && strings.TrimSpace(p.Message) == "" {
		return invalid("a commit's message cannot be blank, or hold a NUL")
	}
	return CheckRef(p.Into)
}

// MergeHow says what a merge did.
type MergeHow string

// What a merge can do.
const (
	MergeNothing     MergeHow = "up-to-date"
	MergeFastForward MergeHow = "fast-forward"
	MergeCommit      MergeHow = "merge"
	MergeSquash      MergeHow = "squash"
)

// A Merge is what became of merging Branch.
type Merge struct {
	Branch  string   `json:"branch"`
	Into    string   `json:"into"`
	How     MergeHow `json:"how"`
	Commit  string   `json:"commit"`  // where Into is afterwards
	Commits int      `json:"commits"` // how many it gained from Branch
	// Uncommitted names the files whose changes were not merged. They stay in the worktree.
	Uncommitted []string `json:"uncommitted,omitempty"`
}

// Conflicts names the files that stop a merge.
type Conflicts struct {
	Files []string `json:"files"`
}
