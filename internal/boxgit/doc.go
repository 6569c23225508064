// Package boxgit gives a sandbox a git folder of its own, which borrows the
// host's objects, and brings its commits back as a bundle.
//
// The host's git folders are never writable inside. No git on the host runs on
// the private folder or on the checkout's files, and what comes back is checked
// before the repository sees it. A repository that is found here may have been
// planted by an earlier sandbox, so its hooks never run, and its pointers to
// other folders are believed only where those point back.
//
// # What git sees inside
//
// HEAD, the index, branches, tags, remote branches and notes are as they were when
// the sandbox was made. Excludes, attributes, sparse checkout, shallow history,
// upstreams and a few harmless settings are copied, and remotes' URLs without their
// credentials. Stashes, reflogs and a merge or rebase under way are left out. The
// user's name and email are in a read-only ~/.gitconfig.
//
// Where the working folder is a subfolder, the rest of the checkout is shown
// read-only, untracked files too. If that would expose the whole home or the state
// folder, there is no repository inside. A git folder that the host makes after the
// sandbox, or that the search did not reach, is not guarded.
//
// The hard links to the host's objects take space only once the host has repacked,
// and until the sandbox is removed.
//
// # Imports
//
// A worktree's branch is imported even if it was amended or rebased, and the
// sandbox follows commits that the host makes on it. If both sides have new
// commits, nothing moves. Any other sandbox's HEAD goes to berth/NAME, and to a new
// branch once the user has moved that or checked it out.
//
// After a failed import the commits stay inside. They count as unsaved work, as do
// unpushed commits on another branch, a detached HEAD, an added worktree or a
// stash, and in a submodule that was cloned inside.
package boxgit
